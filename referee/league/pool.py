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
from itertools import count, islice
from multiprocessing.connection import wait
from typing import Any, NamedTuple, Self, TypeVar

from referee.errors import BadInput, CannotContinue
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
    tries: int
    tries_left: int


class Done(NamedTuple):
    ticket: int
    result: Any = None
    error: Exception | None = None

    def value(self) -> Any:
        if self.error:
            raise self.error
        return self.result


class WorkerDied(CannotContinue):
    """At every try of one job."""


class Pool:
    def __init__(self, size: int, tick: Callable[[], None] = lambda: None) -> None:
        # Windows can wait on only so many pipes at once.
        self.size = min(size, 60) if sys.platform == "win32" else size
        self._tick = tick  # called now and then while waiting
        self._processes: dict[Connection, multiprocessing.Process] = {}
        self._idle: list[Connection] = []
        self._busy: dict[Connection, _Task] = {}
        self._leaving: list[Connection] = []
        self._tickets = count()
        self.started: set[int] = set()  # tickets of the jobs under way that have reported it

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        while self._leaving:
            self._retire(self._leaving.pop())
        for process in self._processes.values():
            process.terminate()
        for pipe in list(self._processes):
            self._retire(pipe)
        self._idle.clear()
        self._busy.clear()

    def map(self, work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
        """Results come as they finish, in any order."""
        for task in list(self._busy.values()):  # left by a call that was not read to its end
            self.stop(task.ticket)
        waiting = iter(jobs)
        for job in islice(waiting, self.size):
            self.start(work, job)
        while self._busy:
            for done in self.finished():
                result = done.value()
                for job in islice(waiting, 1):  # first, so that the worker is not kept waiting
                    self.start(work, job)
                yield result

    def retire_idle(self, last_work: Callable[[None], object]) -> None:
        """Each idle worker does this and then ends. Only `close` waits for that."""
        self._reap()
        while self._idle:
            self._leaving.append(pipe := self._idle.pop())
            with suppress(OSError):
                pipe.send((last_work, None))
                pipe.send((None, None))

    def start(self, work: Callable[[Job], object], job: Job, tries: int = _TRIES) -> int:
        """On the worker that finished last, or on a new one. Returns a ticket for the job."""
        self._assign(task := _Task(next(self._tickets), work, job, tries, tries))
        return task.ticket

    def stop(self, ticket: int) -> None:
        for pipe in [pipe for pipe, task in self._busy.items() if task.ticket == ticket]:
            del self._busy[pipe]
            self.started.discard(ticket)
            self._processes[pipe].terminate()
            self._retire(pipe)

    def finished(self, seconds: float = TICK_SECONDS, also: Iterable[int] = ()) -> Iterator[Done]:
        """Waits a moment, and gives each job that is done.

        The wait also ends when one of the descriptors in `also` can be read.
        """
        for pipe in wait([*self._busy, *also], seconds):
            if not isinstance(pipe, Connection):
                continue
            if not (task := self._busy.pop(pipe, None)):  # it was stopped in this very loop
                continue
            try:
                message = pipe.recv()
            except (EOFError, OSError):
                self._retire(pipe)
                self.started.discard(task.ticket)
                if task.tries_left > 1:
                    self._assign(task._replace(tries_left=task.tries_left - 1))
                    continue
                times = f" {task.tries} times running" if task.tries > 1 else ""
                yield Done(task.ticket, error=WorkerDied(f"a worker was killed{times}"))
                continue
            if message is None:
                self._busy[pipe] = task
                self.started.add(task.ticket)
                continue
            self.started.discard(task.ticket)
            self._idle.append(pipe)
            error, result = message
            yield Done(task.ticket, result, error)
        self._reap()
        self._tick()

    def _reap(self) -> None:
        for pipe in [one for one in self._leaving if not self._processes[one].is_alive()]:
            self._leaving.remove(pipe)
            self._retire(pipe)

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
            if not work:
                _quit()
            pipe.send(_attempt(work, job))


def _attempt(work: Callable[[Job], Result], job: Job) -> tuple[Exception | None, Result | None]:
    try:
        return None, work(job)
    except (BadInput, CannotContinue) as error:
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
