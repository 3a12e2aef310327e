"""Starts, restarts and stops every child process of the server.

A child ends when its stdin does, so none outlives a server that is killed.
"""

import sys
from collections.abc import Awaitable, Callable
from math import inf
from pathlib import Path
from subprocess import PIPE
from typing import Literal, NamedTuple, NoReturn

import trio

from referee.site.health import Health

Task = Literal["pages", "check", "trial", "play", "resume"]
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 1, 30
_HEALTHY_SECONDS = 10  # a child that lasted this long is restarted after the shortest pause
_STOP_SECONDS = 10
_LAST_WORDS_SECONDS = 0.5  # for reading what a child wrote just before it ended


class ChildPipes(NamedTuple):
    stdin: trio.abc.SendStream
    stdout: trio.abc.ReceiveStream


# The server's side of the exchange with one child. To have the child killed as stuck, it raises
# `trio.TooSlowError`, so put each wait under `trio.fail_after`.
Talk = Callable[[ChildPipes], Awaitable[None]]


async def _discard_output(child: ChildPipes) -> None:
    async for _ in child.stdout:
        pass


class Supervisor:
    def __init__(self, results: Path) -> None:
        self._results = results
        self.health = Health()

    async def run(
        self, task: Task, *options: str, talk: Talk = _discard_output, seconds: float = inf
    ) -> str | None:
        """Runs one child to its end. Returns what went wrong, if anything did."""
        # With -P, no entry in this folder is taken for one of Python's modules.
        command = [sys.executable, "-P", "-m", "referee", "serve-child", task, *options]
        try:
            process = await trio.lowlevel.open_process(
                [*command, "--", str(self._results)],
                stdin=PIPE,
                stdout=PIPE,
                start_new_session=True,
            )
        except OSError as error:
            return f"could not start ({error.strerror})"
        assert process.stdin
        assert process.stdout
        stuck = False
        try:
            with trio.fail_after(seconds):
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(
                        _until_closed, talk, ChildPipes(process.stdin, process.stdout)
                    )
                    await process.wait()
                    nursery.cancel_scope.relative_deadline = _LAST_WORDS_SECONDS
        except* trio.TooSlowError:
            stuck = True
            process.kill()
        finally:
            await _stop(process)
        if stuck:
            return "took too long"
        return f"ended with status {process.returncode}" if process.returncode else None

    async def keep_running(self, task: Task, *options: str, talk: Talk) -> NoReturn:
        pause, source = _FIRST_PAUSE_SECONDS, f"{task} process"

        async def note_recovery() -> None:
            nonlocal pause
            await trio.sleep(_HEALTHY_SECONDS)
            pause = _FIRST_PAUSE_SECONDS
            self.health.report(source, "")

        while True:
            async with trio.open_nursery() as tasks:
                tasks.start_soon(note_recovery)
                failure = await self.run(task, *options, talk=talk) or "ended"
                tasks.cancel_scope.cancel()
            self.health.report(source, f"the {source} {failure}, and will be restarted")
            await trio.sleep(pause)
            pause = min(_LONGEST_PAUSE_SECONDS, 2 * pause)


async def _until_closed(talk: Talk, child: ChildPipes) -> None:
    try:
        await talk(child)
    except* (trio.BrokenResourceError, EOFError):
        # A child that has closed its pipes is ending, or else it is of no more use.
        with trio.fail_after(_STOP_SECONDS):
            await trio.sleep_forever()


async def _stop(process: trio.Process) -> None:
    assert process.stdio
    with trio.CancelScope(shield=True):
        process.terminate()
        await process.stdio.send_eof()
        with trio.move_on_after(_STOP_SECONDS):
            await process.wait()
        process.kill()
        await process.stdio.aclose()
