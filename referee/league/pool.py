"""Worker processes on this machine, each doing one job at a time.

A worker that dies is replaced and its job done again, so a half-played match is never reported.
"""

import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import count
from multiprocessing.connection import wait
from typing import Any, NamedTuple, Self, TypeVar

from referee.errors import CannotContinue
from referee.host import watchdog

if sys.platform == "win32":
    from multiprocessing.connection import PipeConnection as Connection
else:
    from multiprocessing.connection import Connection

Job = TypeVar("Job")
Result = TypeVar("Result")

_TRIES = 3
TICK_SECONDS = 0.25
# Forking saves each worker from importing trio again. It is safe since we start no threads.
_CONTEXT: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
_to_parent: "Connection | None" = None  # in a worker


class _Task(NamedTuple):
    ticket: int
    work: Callable[[Any], object]
    job: object
    tries: int = 1


class Pool:
    def __init__(self, size: int, tick: Callable[[], None] = lambda: None) -> None:
        # Windows can wait on only so many pipes at once.
        self.size = min(size, 60) if sys.platform == "win32" else size
        self._tick = tick  # called now and then while waiting
        self._processes: dict[Connection, multiprocessing.Process] = {}
        self._idle: list[Connection] = []
        self._busy: dict[Connection, _Task] = {}
        self._tickets = count()
        self.started: set[int] = set()  # tickets of the jobs under way that have reported it

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for process in self._processes.values():
            process.terminate()
        for pipe in list(self._processes):
            self._retire(pipe)
        self._idle.clear()
        self._busy.clear()

    def map(self, work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
        """Results come as they finish, in any order."""
        return self.map_runs(work, ([job] for job in jobs))

    def each(self, work: Callable[[int], object]) -> None:
        """Has every idle worker do this once."""
        list(self.map(work, range(len(self._idle))))

    def map_runs(
        self, work: Callable[[Job], Result], runs: Iterable[list[Job]]
    ) -> Iterator[Result]:
        """Like `map`, but the jobs of a run go to one worker, until another has nothing to do."""
        for task in list(self._busy.values()):  # left by a call that was not read to its end
            self.stop(task.ticket)
        waiting = (run for run in runs if run)
        rest: dict[int, list[Job]] = {}  # by ticket, what each busy worker is to do next

        def begin(run: list[Job]) -> None:
            rest[self.start(work, run[0])] = run[1:]

        def fill() -> None:
            while len(rest) < self.size and (run := next(waiting, None) or share()):
                begin(run)

        def share() -> list[Job]:
            longest = max(rest.values(), key=len, default=[])
            half = longest[max(0, (len(longest) - 1) // 2) :]
            del longest[len(longest) - len(half) :]
            return half

        fill()
        while rest:
            for ticket, result in self.finished():
                if run := rest.pop(ticket):
                    begin(run)
                fill()  # first, so that the worker plays on while the result is stored
                yield result

    def start(self, work: Callable[[Job], object], job: Job) -> int:
        """On the worker that finished last, or on a new one. Returns a ticket for the job."""
        self._assign(task := _Task(next(self._tickets), work, job))
        return task.ticket

    def stop(self, ticket: int) -> None:
        for pipe in [pipe for pipe, task in self._busy.items() if task.ticket == ticket]:
            del self._busy[pipe]
            self._processes[pipe].terminate()
            self._retire(pipe)

    def finished(self) -> Iterator[tuple[int, Any]]:
        """Waits a moment, and gives the ticket and the result of each job that is done."""
        for pipe in wait(list(self._busy), TICK_SECONDS):
            assert isinstance(pipe, Connection)
            task = self._busy.pop(pipe)
            try:
                message = pipe.recv()
            except (EOFError, OSError):
                self._retire(pipe)
                if task.tries == _TRIES:
                    raise CannotContinue(f"a worker was killed {_TRIES} times running") from None
                self._assign(task._replace(tries=task.tries + 1))
                continue
            if message is None:
                self._busy[pipe] = task
                self.started.add(task.ticket)
                continue
            self.started.discard(task.ticket)
            error, result = message
            if error:
                raise error
            self._idle.append(pipe)
            yield task.ticket, result
        self._tick()

    def _assign(self, task: _Task) -> None:
        pipe = self._idle.pop() if self._idle else self._hire()
        self._busy[pipe] = task
        with suppress(OSError):  # it has died, which reading will show
            pipe.send((task.work, task.job))

    def _hire(self) -> Connection:
        try:
            ours, theirs = _CONTEXT.Pipe()
            process = _CONTEXT.Process(target=_serve, args=(theirs,), daemon=True)
            process.start()
        except OSError as error:
            raise CannotContinue(f"could not start a worker: {error.strerror}") from None
        theirs.close()
        pipe: Connection = ours
        self._processes[pipe] = process
        return pipe

    def _retire(self, pipe: Connection) -> None:
        process = self._processes.pop(pipe)
        process.join(10)
        process.kill()
        pipe.close()


def report_started() -> None:
    """For a job in a pool's process, to say that its start-up is over."""
    assert _to_parent
    _to_parent.send(None)


def _serve(pipe: Connection) -> None:
    global _to_parent
    _to_parent = pipe
    signal.signal(signal.SIGINT, signal.SIG_IGN if sys.platform == "win32" else _carry_on)
    signal.signal(signal.SIGTERM, _quit)
    threading.Thread(target=_follow_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            work, job = pipe.recv()
            pipe.send(_attempt(work, job))


def _attempt(work: Callable[[Job], Result], job: Job) -> tuple[Exception | None, Result | None]:
    try:
        return None, work(job)
    except CannotContinue as error:
        return error, None
    except OSError as error:
        return CannotContinue(f"a worker could not go on: {error}"), None
    except Exception:
        return RuntimeError(f"a bug in a worker:\n{traceback.format_exc()}"), None


def _carry_on(*_: object) -> None:
    """Ctrl-C is the parent's to handle. Bots would inherit an ignored signal, but not a handler."""


def _quit(*_: object) -> None:
    try:
        watchdog.kill_all()
    finally:
        os._exit(1)


def _follow_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
