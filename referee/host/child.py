"""One started program, with its pipes and everything that it goes on to start."""

import errno
import os
import secrets
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import trio

from referee.errors import CannotContinue
from referee.host import janitor
from referee.host.family import TAG, Family, new_family
from referee.host.launch import Launch, why_not_run

# The machine has run out of something, which is no fault of the program's.
_SHORTAGES = {errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EAGAIN, errno.ENOSPC}


class CannotRun(Exception):
    """The program is missing or is no program. The message says what to do."""


class Child:
    """Its owner must call `stop`, whatever happens."""

    def __init__(self, process: "subprocess.Popen[bytes] | trio.Process", family: Family) -> None:
        self._process = process
        self.family = family
        self.stdin: trio.abc.SendStream = _stream(process.stdin)
        self.stdout: trio.abc.ReceiveStream = _stream(process.stdout)
        self.stderr: trio.abc.ReceiveStream = _stream(process.stderr)

    @classmethod
    async def start(cls, launch: Launch) -> "Child":
        family = new_family(secrets.token_hex(12))
        janitor.watch(family)
        options: dict[str, Any] = {"cwd": launch.folder, "env": launch.env | {TAG: family.tag}}
        options |= dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        try:
            if sys.platform == "win32":
                process = await trio.lowlevel.open_process(launch.argv, **options)
            else:
                # Not through trio, whose helper thread would not pass on this thread's core.
                process = subprocess.Popen(launch.argv, start_new_session=True, **options)
        except UnicodeEncodeError:
            janitor.forget(family)
            raise CannotRun("its command needs a UTF-8 locale") from None
        except OSError as error:
            janitor.forget(family)
            if error.errno in _SHORTAGES:
                raise CannotContinue(f"could not start a bot: {error.strerror}") from None
            raise CannotRun(why_not_run(launch, str(error.strerror))) from None
        family.leader = process.pid
        janitor.watch(family)
        return cls(process, family)

    @property
    def status(self) -> int | None:
        """The exit status, negative for a signal, or None while it runs."""
        return self._process.poll()

    def kill(self) -> None:
        self.family.kill()
        self._process.kill()

    async def stop(self) -> None:
        """Kills whatever is left. Its output can still be read, until `close`."""
        with trio.CancelScope(shield=True):
            self.kill()
            janitor.forget(self.family)
            with trio.move_on_after(1):
                while self.status is None:
                    await trio.sleep(0.001)

    async def close(self) -> None:
        with trio.CancelScope(shield=True):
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
        return f"was killed by {signal.Signals(number).name}"
    return f"exited with status {status}"


def _stream(pipe: Any) -> Any:
    if sys.platform == "win32":
        return pipe
    with pipe:
        return trio.lowlevel.FdStream(os.dup(pipe.fileno()))
