"""One started program, with its pipes and everything that it goes on to start."""

import errno
import os
import secrets
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Protocol, TypeAlias

import trio

from referee.errors import CannotContinue
from referee.host.launch import Launch, why_not_run
from referee.host.process_tree import KILL_SECONDS, TAG, ProcessTree
from referee.host.sandbox import handing_over

Child: TypeAlias = "subprocess.Popen[bytes] | trio.Process"

# The machine has run out of something, which is no fault of the program's.
_SHORTAGES = {errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EAGAIN, errno.ENOSPC}


class CannotRun(Exception):
    """The program is missing or is no program. The message says what to do."""


class Transport(Protocol):
    """All that hosting knows of a running program, so that a script can stand in for one."""

    launch: Launch
    tree: ProcessTree
    stdin: trio.abc.SendStream
    stdout: trio.abc.ReceiveStream
    stderr: trio.abc.ReceiveStream

    @property
    def status(self) -> int | None: ...

    async def stop(self) -> None: ...

    async def aclose(self) -> None: ...


class Process(trio.abc.AsyncResource):
    def __init__(self, process: Child, tree: ProcessTree, launch: Launch) -> None:
        self._process = process
        self._stopped = False
        self.tree, self.launch = tree, launch
        self.stdin: trio.abc.SendStream = _stream(process.stdin)
        self.stdout: trio.abc.ReceiveStream = _stream(process.stdout)
        self.stderr: trio.abc.ReceiveStream = _stream(process.stderr)

    @classmethod
    async def start(cls, launch: Launch) -> "Process":
        tag = secrets.token_hex(12)
        options: dict[str, Any] = {"cwd": launch.folder, "env": launch.env | {TAG: tag}}
        options |= dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        try:
            process, tree = await _open(launch, tag, options)
        except UnicodeEncodeError:
            raise CannotRun("its command needs a UTF-8 locale") from None
        except OSError as error:
            if error.errno in _SHORTAGES:
                raise CannotContinue(f"could not start a bot: {error.strerror}") from None
            raise CannotRun(why_not_run(launch, str(error.strerror))) from None
        return cls(process, tree, launch)

    @property
    def status(self) -> int | None:
        """The exit status, negative for a signal, or None while it runs."""
        return self._process.poll()

    async def stop(self) -> None:
        """Kills whatever is left. Its output can still be read, until it is closed."""
        if self._stopped:
            return
        with trio.move_on_after(KILL_SECONDS, shield=True):
            while self.tree.strike():
                await trio.sleep(0.0005)
            self._process.kill()
            while self.status is None:
                await trio.sleep(0.001)
        _release(self.tree)
        self._stopped = True

    async def aclose(self) -> None:
        with trio.CancelScope(shield=True):
            await self.stop()
            for stream in (self.stdin, self.stdout, self.stderr):
                await stream.aclose()


async def drain(stream: trio.abc.ReceiveStream, sink: Callable[[bytes], None]) -> None:
    with suppress(trio.ClosedResourceError, trio.BrokenResourceError):
        async for output in stream:
            sink(bytes(output))


def describe_exit(status: int, *, confined: bool) -> str:
    # bubblewrap reports a signal as a shell does.
    number = status - 128 if confined and status > 128 else -status
    if number in signal.Signals.__members__.values():
        name = signal.Signals(number).name
        if confined and name == "SIGSYS":
            return "was killed by SIGSYS, as the sandbox allows only 64-bit system calls"
        return f"was killed by {name}"
    if status >= 0xC0000000:  # Windows' codes for a crash are known in this form
        return f"exited with status 0x{status:X}"
    return f"exited with status {status}"


if sys.platform == "win32":
    from referee.host.windows_command import for_windows
    from referee.host.windows_job import Job

    async def _open(launch: Launch, tag: str, options: dict[str, Any]) -> tuple[Child, ProcessTree]:
        job = Job(tag)
        return await job.start(for_windows(launch.argv, launch.folder, launch.env), **options), job

    def _release(tree: ProcessTree) -> None:
        assert isinstance(tree, Job)
        tree.close()

    def _stream(pipe: Any) -> Any:
        return pipe

else:
    from referee.host import watchdog
    from referee.host.process_tree import new_tree

    async def _open(launch: Launch, tag: str, options: dict[str, Any]) -> tuple[Child, ProcessTree]:
        tree = new_tree(tag)
        watchdog.watch(tree)
        try:
            # Not through trio, whose helper thread would not pass on this thread's core.
            with handing_over(launch.argv) as (argv, handed):
                process = subprocess.Popen(argv, pass_fds=handed, start_new_session=True, **options)
        except (OSError, UnicodeEncodeError):
            watchdog.forget(tree)
            raise
        tree.leader, tree.confined = process.pid, launch.confined
        watchdog.watch(tree)
        return process, tree

    def _release(tree: ProcessTree) -> None:
        watchdog.forget(tree)

    def _stream(pipe: Any) -> Any:
        with pipe:
            return trio.lowlevel.FdStream(os.dup(pipe.fileno()))
