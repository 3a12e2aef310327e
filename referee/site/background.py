"""Has uploads checked and rounds played whenever the inbox changes."""

import os
import sys
from contextlib import suppress
from math import inf

import trio

from referee.errors import CannotContinue
from referee.host import cores
from referee.site.supervisor import ChildPipes, Supervisor, discard_output
from referee.store.inbox import Inbox, Submission

_PAUSE_SECONDS = 1
_TRIES = 3
_LEAST_CHECKERS = 4
_CHECK_SECONDS = 3600  # a build and a start-up have their own limits, so this is for a hang of ours
_WAKE_SECONDS = 60
_GAVE_UP = "it could not be checked; hand it in again, and tell the organiser if this goes on"


class Background:
    def __init__(self, supervisor: Supervisor, inbox: Inbox, jobs: int | None) -> None:
        self._supervisor, self._inbox, self._jobs = supervisor, inbox, jobs
        self._next_change = trio.Event()  # take it before looking, so that no change is missed
        self._being_checked = set[str]()  # the entrants' names
        self._checkers = trio.CapacityLimiter(max(_LEAST_CHECKERS, cores.available()))

    async def run(self, task_status: trio.TaskStatus[None]) -> None:
        with self._inbox.changes() as pipe:
            async with (
                trio.lowlevel.FdStream(os.dup(pipe)) as changes,
                trio.open_nursery() as tasks,
            ):
                tasks.start_soon(self._keep_playing)
                tasks.start_soon(self._check_uploads)
                task_status.started()
                async for _ in changes:
                    self._announce_change()

    def _announce_change(self) -> None:
        self._next_change.set()
        self._next_change = trio.Event()

    async def _keep_playing(self) -> None:
        options = ["--jobs", str(self._jobs)] if self._jobs else []
        await self._supervisor.keep_running("play", *options, talk=self._talk_to_player)

    async def _talk_to_player(self, player: ChildPipes) -> None:
        """Any byte on the player's stdin tells it to look at the inbox again."""
        async with trio.open_nursery() as tasks:
            tasks.start_soon(discard_output, player)
            while True:
                change = self._next_change
                with trio.fail_after(_WAKE_SECONDS):
                    await player.stdin.send_all(b"\n")
                await change.wait()

    async def _check_uploads(self) -> None:
        """One at a time for each entrant, oldest first, so a slow build holds up only its own."""
        async with trio.open_nursery() as tasks:
            while True:
                change, patience = self._next_change, inf
                try:
                    waiting = await trio.to_thread.run_sync(self._inbox.waiting)
                except CannotContinue:
                    waiting, patience = [], _PAUSE_SECONDS
                for submission in waiting:
                    if submission.name not in self._being_checked:
                        self._being_checked.add(submission.name)
                        tasks.start_soon(self._check, submission)
                with trio.move_on_after(patience):
                    await change.wait()

    async def _check(self, submission: Submission) -> None:
        options = "--upload", str(submission.id)
        for _ in range(_TRIES):
            async with self._checkers:
                failure = await self._supervisor.run("check", *options, seconds=_CHECK_SECONDS)
            if not failure:
                break
            print(f"referee: the check of upload {submission.id} {failure}", file=sys.stderr)
            await trio.sleep(_PAUSE_SECONDS)
        else:
            with suppress(CannotContinue):
                await trio.to_thread.run_sync(self._inbox.reject, submission, _GAVE_UP)
        self._being_checked.remove(submission.name)
        self._announce_change()  # the entrant's next upload may be waiting
