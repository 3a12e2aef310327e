"""Has uploads checked, trials run and rounds played whenever the inbox changes."""

import os
from math import inf

import msgspec
import trio

from referee.host import cores
from referee.site.check_queue import CheckQueue
from referee.site.health import PlayerStatus
from referee.site.supervisor import ChildPipes, Supervisor
from referee.site.trials.queue import TrialQueue
from referee.store.inbox import Inbox

_LOOK_SECONDS = 1
_SILENT_SECONDS = 300  # a player says nothing while it reads the entries' files for a round


class Background:
    def __init__(self, supervisor: Supervisor, inbox: Inbox, jobs: int | None) -> None:
        self._supervisor, self._inbox, self._jobs = supervisor, inbox, jobs
        self._next_change = trio.Event()  # take it before looking, so that no change is missed

    async def run(self, task_status: trio.TaskStatus[None]) -> None:
        with self._inbox.changes() as pipe:
            async with (
                trio.lowlevel.FdStream(os.dup(pipe)) as changes,
                trio.open_nursery() as tasks,
            ):
                tasks.start_soon(self._keep_playing)
                checks = CheckQueue(self._supervisor, self._inbox, self._announce_change)
                places = self._jobs or cores.available()
                trials = TrialQueue(self._supervisor, self._inbox, places, self._announce_change)
                tasks.start_soon(self._work_through, checks)
                tasks.start_soon(self._work_through, trials)
                tasks.start_soon(trials.keep_clearing)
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
            tasks.start_soon(self._listen_to_player, player)
            while True:
                change = self._next_change
                await player.stdin.send_all(b"\n")
                await change.wait()

    async def _listen_to_player(self, player: ChildPipes) -> None:
        health, begun = self._supervisor.health, b""
        try:
            with trio.fail_after(_SILENT_SECONDS) as silence:
                async for more in player.stdout:
                    *lines, begun = (begun + more).split(b"\n")
                    for line in lines:
                        health.report_player(msgspec.json.decode(line, type=PlayerStatus))
                    silence.relative_deadline = _SILENT_SECONDS
        finally:
            health.player = PlayerStatus()

    async def _work_through(self, queue: CheckQueue | TrialQueue) -> None:
        async with trio.open_nursery() as tasks:
            while True:
                change = self._next_change
                waiting = await queue.start_due(tasks)
                with trio.move_on_after(_LOOK_SECONDS if waiting else inf):
                    await change.wait()
