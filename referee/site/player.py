"""Plays a site's league, in a process of its own. It opens a round whenever the inbox has news.

Any byte on its stdin means that the inbox has changed, and the end of its stdin means stop.
"""

import os
import select
import sys
from contextlib import suppress
from time import monotonic

from referee.analysis.hands.faults import Incident
from referee.errors import BadInput, CannotContinue
from referee.jobs.context import Context, Watcher
from referee.jobs.update import Request, update
from referee.site.checker import require_sandboxed
from referee.store.files import InUse
from referee.store.inbox import Inbox
from referee.store.reader import open_results
from referee.workers.fair_share import FairShare

_RETRY_SECONDS = 30
_PLAY_PER_OPENING = 3  # a round plays at least this many times as long as it took to open


def keep_playing(context: Context) -> None:
    """It holds the lock on the results only while it plays."""
    with open_results(context.path) as results:
        require_sandboxed(results)
        news, unfinished = _News(context.watcher, Inbox(results)), not results.complete
    context, wait = context._replace(watcher=news), 0.0 if unfinished else None
    with context.pool() as pool:
        workers = FairShare(pool, context.workers)
        while True:
            news.wait(wait)
            try:
                update(context, Request(unattended=True), workers.play)
                wait = None
            except _NewRound:
                wait = 0
                continue  # with the matches that are under way
            except InUse:
                wait = 0  # taking the lock waits a moment
            except (BadInput, CannotContinue) as error:
                news.notice(f"Cannot play, and will try again in {_RETRY_SECONDS} s: {error}")
                wait = _RETRY_SECONDS
            workers.stop_all()


class _NewRound(Exception):
    """There is a newer upload to take in."""


class _News:
    """Watches a round, and says when it is time for the next."""

    def __init__(self, watcher: Watcher, inbox: Inbox) -> None:
        self._watcher, self._inbox = watcher, inbox
        self._taken: list[int] = []
        self._woken = True
        self._began, self._earliest = 0.0, float("inf")

    def wait(self, seconds: float | None) -> None:
        """Until there is news, or for this long. The next round is then taken to begin."""
        until = None if seconds is None else monotonic() + seconds
        while not self._has_news() and (until is None or monotonic() < until):
            self._listen(None if until is None else max(0, until - monotonic()))
        with suppress(CannotContinue):
            self._taken = self._playing()
        self._began, self._earliest = monotonic(), float("inf")

    def stage(self, label: str, total: int | None, done: int = 0) -> None:
        if label == "Playing":
            self._earliest = monotonic() + _PLAY_PER_OPENING * (monotonic() - self._began)

    def advance(self, status: str = "") -> None:
        pass

    def tick(self) -> None:
        self._listen(0)
        if monotonic() > self._earliest and self._has_news():
            raise _NewRound

    def notice(self, text: str) -> None:
        self._watcher.notice(text)

    def first_fault(self, incident: Incident) -> None:
        pass

    def _listen(self, seconds: float | None) -> None:
        if select.select([sys.stdin], [], [], seconds)[0]:
            if not os.read(sys.stdin.fileno(), 4096):
                raise KeyboardInterrupt
            self._woken = True

    def _has_news(self) -> bool:
        woken, self._woken = self._woken, False
        try:
            return woken and self._playing() != self._taken
        except CannotContinue:  # opening a round will say why, and try again later
            return True

    def _playing(self) -> list[int]:
        return [one.id for one in self._inbox.playing()]
