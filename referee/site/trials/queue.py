"""Decides which trials run when, and clears old ones away."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import NoReturn

import trio

from referee.errors import CannotContinue
from referee.site.supervisor import ChildPipes, Supervisor
from referee.store.inbox import Inbox
from referee.store.inbox.trials import Trial

_CROWD = 4  # other entrants waiting. More than this, and than twice the places, shortens trials
_BUILDING_SECONDS = 30  # a trial that takes longer is in a build, and another may start beside it
_TRIAL_SECONDS = 3600  # a build and a start-up have their own limits, so this is for a hang of ours
_CLEARING_SECONDS = 600
_PAUSE_SECONDS = 5


@dataclass
class _Running:
    trial: Trial
    place: int
    began: float
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)


class TrialQueue:
    """One at a time for each entrant, and as many in all as the league has workers.

    A trial that the server's end cuts short is still waiting, and so runs again after a restart.
    """

    def __init__(
        self, supervisor: Supervisor, inbox: Inbox, places: int, ended: Callable[[], None]
    ) -> None:
        self._supervisor, self._inbox, self._places, self._ended = supervisor, inbox, places, ended
        self._running: dict[str, _Running] = {}  # by entrant

    async def start_due(self, tasks: trio.Nursery) -> bool:
        """Says whether anything waits, which may become due with no change to the inbox."""
        busy = dict(self._running)  # before reading, or one that ends meanwhile would run again
        try:
            waiting = await trio.to_thread.run_sync(self._inbox.waiting_trials)
        except CannotContinue:  # which the queue of checks reports
            return True
        for one in busy.values():
            if one.trial not in waiting:  # its entrant has been forgotten
                one.scope.cancel()
        firsts = {one.name: one for one in reversed(waiting)}
        due = [one for one in waiting if firsts[one.name] is one and one.name not in busy]
        for started, trial in enumerate(due, 1):
            now, running = trio.current_time(), self._running.values()
            playing = sum(now - one.began < _BUILDING_SECONDS for one in running)
            if playing >= self._places or len(running) >= 2 * self._places:
                break
            place = next(n for n in count() if n not in {one.place for one in running})
            self._running[trial.name] = _Running(trial, place, now)
            crowded = len(due) - started > max(_CROWD, 2 * self._places)
            tasks.start_soon(self._run, self._running[trial.name], crowded)
        return bool(waiting)

    async def keep_clearing(self) -> NoReturn:
        while True:
            with suppress(CannotContinue, OSError):
                await trio.to_thread.run_sync(self._inbox.clear_old_trials, time.time())
            await trio.sleep(_CLEARING_SECONDS)

    async def _run(self, running: _Running, crowded: bool) -> None:
        trial, said, crash = running.trial, bytearray(), None

        async def listen(child: ChildPipes) -> None:
            async for more in child.stdout:
                said.extend(more)

        options = ["--trial", str(trial.id), "--place", str(running.place)]
        options += ["--crowded"] * crowded
        with running.scope:
            crash = await self._supervisor.run(
                "trial", *options, talk=listen, seconds=_TRIAL_SECONDS
            )
        why = said.decode(errors="replace").strip() or (crash and f"its process {crash}")
        health = self._supervisor.health
        if not running.scope.cancel_called:
            health.report("trials", f"trial {trial.id} could not be run: {why}" if why else "")
        try:
            await trio.to_thread.run_sync(
                self._inbox.end_trial, trial, "broken" if why else "answered"
            )
        except (CannotContinue, OSError) as error:
            health.report("trials", f"trial {trial.id} waits, and will be run again: {error}")
            await trio.sleep(_PAUSE_SECONDS)
        del self._running[trial.name]
        self._ended()
