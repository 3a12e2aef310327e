"""The web process's side of the runner. It starts the runner, hears from it and restarts it.

Each line of the runner's stdout is a `RunnerStatus` or an `AuditEnded`. Each byte on its stdin is
`AUDIT` or `LOOK`. It ends when its stdin does, so that it never outlives a killed server.
A game is begun by passing it one end of a new socket, through a socket called the door.
"""

import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import PIPE
from typing import Any, NamedTuple

import msgspec
import trio
from msgspec import Struct

from referee.host import cores
from referee.site.health import PROCESS, Health, RunnerStatus

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 1, 30
_HEALTHY_SECONDS = 10  # a runner that lasted this long is restarted after the shortest pause
_SILENT_SECONDS = 300  # it says nothing while it waits for another program to let go of a file
_STOP_SECONDS = 10
AUDIT, LOOK = b"a", b"l"


class AuditEnded(Struct, tag=True):
    found: dict[str, Any] | None = None
    failure: str = ""


class AuditState(NamedTuple):
    began: float | None = None
    running: bool = False
    found: dict[str, Any] | None = None  # what `referee audit --format json` prints
    failure: str = ""
    of_final: bool = False  # it began after the end of the final that now stands


class Audits:
    """An audit outlives the request for it, which a proxy would cut off after a minute."""

    def __init__(self) -> None:
        self.latest = AuditState()
        self.asked = trio.Event()
        self._final: object = None  # as it stood when it was last audited

    def start(self) -> None:
        """Does nothing while one runs."""
        if not self.latest.running:
            self.latest = AuditState(time.time(), running=True, of_final=self._final is not None)
            self.asked.set()

    def follow(self, final: object) -> None:
        """Audits a played final once for each way that it stands, which is None if there is none.

        Call it often, since an audit that began earlier must end first.
        """
        if final == self._final:
            return
        self._final, self.latest = None, self.latest._replace(of_final=False)
        if final is not None and not self.latest.running:
            self._final = final
            self.start()

    def end(self, ended: AuditEnded) -> None:
        self.latest = self.latest._replace(running=False, found=ended.found, failure=ended.failure)


class Runner:
    def __init__(self, path: Path, jobs: int | None, takes_uploads: bool, plays: bool) -> None:
        """With `plays`, even a site that takes no uploads plays what its round lacks."""
        self.health, self.audits = Health(), Audits()
        self.workers = jobs or cores.available()
        self._path, self._jobs = path, jobs
        self._takes_uploads, self._plays = takes_uploads, plays or takes_uploads
        self._pause = _FIRST_PAUSE_SECONDS
        self._woken = trio.Event()
        self._door: socket.socket | None = None

    def connect_game(self, folder: str) -> trio.SocketStream | None:
        """To a new worker, which may make a folder of this name. None if there is no runner."""
        if not self._door:
            return None
        ours, theirs = socket.socketpair()
        with ours, theirs, suppress(BlockingIOError, ConnectionError):
            socket.send_fds(self._door, [folder.encode()], [theirs.fileno()])
            return trio.SocketStream(trio.socket.socket(fileno=ours.detach()))
        return None

    def wake(self) -> None:
        """Has it look for new work now, and not at its next poll."""
        self._woken.set()

    async def run(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        """There is a process only while there may be something for it to do."""
        task_status.started()
        while True:
            if not self._plays:
                await self.audits.asked.wait()
            failure = await self._run_process()
            self.health.report_runner(RunnerStatus())
            if failure and self.audits.latest.running:
                self.audits.asked = trio.Event()
                self.audits.end(AuditEnded(failure=f"the runner {failure}"))
            if failure and self._plays:
                self.health.report(PROCESS, f"the runner {failure}, and will be restarted")
                await trio.sleep(self._pause)
                self._pause = min(_LONGEST_PAUSE_SECONDS, 2 * self._pause)
            else:
                self.health.report(PROCESS, "")

    async def _run_process(self) -> str | None:
        """Returns what went wrong, if anything did."""
        # With -P, no entry in this folder is taken for one of Python's modules.
        command = [sys.executable, "-P", "-m", "referee", "serve-runner"]
        command += ["--jobs", str(self._jobs)] if self._jobs else []
        command += ["--uploads"] * self._takes_uploads + ["--play"] * self._plays
        try:
            with self._new_door() as doors:
                command += [*(f"--door={door}" for door in doors), "--", str(self._path)]
                process = await trio.lowlevel.open_process(
                    command, stdin=PIPE, stdout=PIPE, start_new_session=True, pass_fds=doors
                )
        except OSError as error:
            return f"could not start ({error.strerror})"
        assert process.stdio
        try:
            async with trio.open_nursery() as tasks:
                turn = trio.Lock()  # since a stream takes one sender at a time
                tasks.start_soon(self._ask_for_audits, process.stdio, turn)
                tasks.start_soon(self._ask_to_look, process.stdio, turn)
                tasks.start_soon(self._note_recovery)
                tasks.start_soon(self._listen, process, tasks.cancel_scope)
                # Its workers share its stdout, so the end of that could come much later.
                status = await process.wait()
                tasks.cancel_scope.cancel()
                return f"ended with status {status}"
        except* trio.TooSlowError:
            process.kill()
            failure: str | None = "took too long"
        else:
            failure = None
        finally:
            await _stop(process)
        return failure

    @contextmanager
    def _new_door(self) -> Iterator[list[int]]:
        """Gives the runner's end, if there are to be games. Any that wait in it end with it."""
        if not self._takes_uploads:
            yield []
            return
        if self._door:
            self._door.close()
        self._door, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._door.setblocking(False)
        with theirs:
            yield [theirs.fileno()]

    async def _listen(self, process: trio.Process, needed: trio.CancelScope) -> None:
        assert process.stdout
        decoder, begun = msgspec.json.Decoder(RunnerStatus | AuditEnded), b""
        with trio.fail_after(_SILENT_SECONDS) as silence:
            async for more in process.stdout:
                *lines, begun = (begun + more).split(b"\n")
                for message in map(decoder.decode, lines):
                    if isinstance(message, AuditEnded):
                        self.audits.end(message)
                    else:
                        self.health.report_runner(message)
                        self._plays = message.plays
                if not (self._plays or self.audits.latest.running):
                    needed.cancel()
                silence.relative_deadline = _SILENT_SECONDS
            await trio.sleep_forever()

    async def _ask_for_audits(self, runner: trio.abc.SendStream, turn: trio.Lock) -> None:
        with suppress(trio.BrokenResourceError):
            while True:
                await self.audits.asked.wait()
                async with turn:
                    await trio.lowlevel.checkpoint_if_cancelled()  # the next process must be asked
                    self.audits.asked = trio.Event()
                    await runner.send_all(AUDIT)

    async def _ask_to_look(self, runner: trio.abc.SendStream, turn: trio.Lock) -> None:
        with suppress(trio.BrokenResourceError):
            while True:
                await self._woken.wait()
                self._woken = trio.Event()
                async with turn:
                    await runner.send_all(LOOK)

    async def _note_recovery(self) -> None:
        await trio.sleep(_HEALTHY_SECONDS)
        self._pause = _FIRST_PAUSE_SECONDS
        self.health.report(PROCESS, "")


async def _stop(process: trio.Process) -> None:
    assert process.stdio
    with trio.CancelScope(shield=True):
        await process.stdio.aclose()
        with trio.move_on_after(_STOP_SECONDS):
            await process.wait()
        process.kill()
