"""What a site that takes uploads has done by processes apart from its server."""

import time
from contextlib import suppress

from referee.analysis.hands.faults import Incident
from referee.errors import BadInput, CannotContinue
from referee.jobs.context import Context, Watcher
from referee.jobs.update import Request, update
from referee.site.checker import require_sandboxed
from referee.store.files import InUse
from referee.store.inbox import Inbox
from referee.store.reader import open_results
from referee.workers.quickest_first import QuickestFirst

_LOOK_SECONDS = 0.25
_RETRY_SECONDS = 30
_PLAY_PER_SETUP = 3  # a round plays at least this many times as long as it took to open


def keep_playing(context: Context) -> None:
    """Plays a round whenever an upload is accepted. It holds the lock only while it does."""
    with open_results(context.path) as results:
        require_sandboxed(results)
        steward = _Steward(context.watcher, Inbox(results))
        retry = 0.0 if not results.complete else float("inf")
    context = context._replace(watcher=steward, order=QuickestFirst().play)
    while True:
        if steward.has_news() or time.monotonic() > retry:
            steward.begin()
            try:
                update(context, Request(unattended=True))
                retry = float("inf")
            except (_CutShort, InUse):
                retry = 0.0
            except (BadInput, CannotContinue) as error:
                steward.notice(f"Cannot play, and will try again in {_RETRY_SECONDS} s: {error}")
                retry = time.monotonic() + _RETRY_SECONDS
            steward.stage("", None)
        steward.tick()
        time.sleep(_LOOK_SECONDS)


class _CutShort(Exception):
    """Whole observations stay, and the next round plays what is missing."""


class _Steward:
    """Watches a round, and stops it when there is a newer upload to take in."""

    def __init__(self, watcher: Watcher, inbox: Inbox) -> None:
        self._watcher, self._inbox = watcher, inbox
        self._taken: list[int] = []
        self._began, self._next_look = 0.0, float("inf")

    def has_news(self) -> bool:
        return [one.id for one in self._inbox.playing()] != self._taken

    def begin(self) -> None:
        self._taken, self._began = [one.id for one in self._inbox.playing()], time.monotonic()

    def stage(self, label: str, total: int | None, done: int = 0) -> None:
        now = time.monotonic()
        earliest = now + _PLAY_PER_SETUP * (now - self._began)
        self._next_look = earliest if label == "Playing" else float("inf")

    def advance(self, status: str = "") -> None:
        pass

    def tick(self) -> None:
        self._watcher.tick()
        if time.monotonic() > self._next_look:
            self._next_look = time.monotonic() + _LOOK_SECONDS
            with suppress(CannotContinue):  # the round is worth finishing even so
                if self.has_news():
                    raise _CutShort

    def notice(self, text: str) -> None:
        self._watcher.notice(text)

    def first_fault(self, incident: Incident) -> None:
        pass
