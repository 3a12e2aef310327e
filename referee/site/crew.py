"""The processes that check uploads and play rounds for the server.

Each ends when its stdin does, so none outlives a server that is killed.
"""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import trio

from referee.entries import folders
from referee.errors import CannotContinue
from referee.host import cores
from referee.store.inbox import Inbox, Submission

_LOOK_SECONDS = 0.2
_PAUSE_SECONDS = 1
_TRIES = 3
_LEAST_CHECKERS = 4
_GAVE_UP = "it could not be checked; hand it in again, and tell the organiser if this goes on"


async def keep_player(path: Path, jobs: int | None) -> None:
    pause = _PAUSE_SECONDS
    while True:
        began = trio.current_time()
        status = await _run(path, *(["--jobs", str(jobs)] if jobs else []))
        print(f"referee: the player ended ({status}), and will be started again", file=sys.stderr)
        await trio.sleep(pause)
        pause = min(30, 2 * pause) if trio.current_time() - began < 10 else _PAUSE_SECONDS


async def check_uploads(path: Path, inbox: Inbox) -> None:
    """One at a time for each entrant, oldest first, so that a slow build holds up only its own."""
    busy, checkers = set[str](), trio.CapacityLimiter(max(_LEAST_CHECKERS, cores.available()))

    async def check(submission: Submission) -> None:
        for _ in range(_TRIES):
            async with checkers:
                if await _run(path, "--check", str(submission.id)) == 0:
                    break
            await trio.sleep(_PAUSE_SECONDS)
        else:
            with suppress(CannotContinue):
                await trio.to_thread.run_sync(inbox.reject, submission, _GAVE_UP)
        busy.remove(submission.name)

    await trio.to_thread.run_sync(folders.remove, inbox.folder / "checks")
    async with trio.open_nursery() as nursery:
        while True:
            with suppress(CannotContinue):
                for submission in await trio.to_thread.run_sync(inbox.waiting):
                    if submission.name not in busy:
                        busy.add(submission.name)
                        nursery.start_soon(check, submission)
            await trio.sleep(_LOOK_SECONDS)


def backstage(path: Path, *words: str) -> list[str]:
    # With -P, no entry in this folder is taken for one of Python's modules.
    return [sys.executable, "-P", "-m", "referee", "backstage", *words, "--", str(path)]


async def _run(path: Path, *words: str) -> int | OSError:
    command = backstage(path, *words)
    try:
        process = await trio.lowlevel.open_process(
            command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True
        )
    except OSError as error:
        return error
    assert process.stdin
    try:
        return await process.wait()
    finally:
        with trio.CancelScope(shield=True):
            process.terminate()
            await process.stdin.aclose()
            with trio.move_on_after(10):
                await process.wait()
            process.kill()
