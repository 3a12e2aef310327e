"""Plays a site's league, in a process of its own. It opens a round whenever the inbox has news.

Any byte on its stdin means that the inbox has changed, and the end of its stdin means stop.
Each line of its stdout is a `PlayerStatus`. One that falls silent is taken to have hung.
"""

import os
import select
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from time import monotonic
from typing import Any

import msgspec
from msgspec.structs import replace

from referee.display.text import plain
from referee.errors import BadInput, CannotContinue
from referee.league.context import Context, Watcher
from referee.league.current_entries import UnusableSettings
from referee.league.fair_share import FairShare
from referee.league.match import MatchJob
from referee.league.newcomers import newcomers
from referee.league.update import Request, update
from referee.results.hands.faults import Incident
from referee.site.checker import require_sandboxed
from referee.site.health import PlayerStatus
from referee.site.people.forgetting import finish_erasing
from referee.site.staff_rounds import apply_approved, play_final
from referee.store.files import InUse
from referee.store.inbox import Inbox
from referee.store.reader import open_results
from referee.store.records import PlayedMatch

_RETRY_SECONDS = 10
_STATUS_SECONDS = 3
_PLAY_PER_OPENING = 3  # a round plays at least this many times as long as it took to open
_Wanted = tuple[list[int], list[str], str | None]  # the uploads, who is out, the staff's request


def keep_playing(context: Context) -> None:
    """It holds the lock on the results only while it plays."""
    with open_results(context.path) as results:
        require_sandboxed(results)
        inbox, wait = Inbox(results), None if results.complete else 0.0
    with context.pool(tick=lambda: news.tick()) as pool:
        workers = FairShare(pool, context.workers)
        status = _Status(workers)
        news = _News(context.watcher, inbox, status)
        context = context._replace(watcher=news)
        while True:
            news.wait(wait)
            status.change(state="opening")
            trouble = ""
            try:
                if inbox.erasures():
                    workers.stop_all()  # or a match could store a log of what is being erased
                    finish_erasing(context.path, inbox, status.change)
                wait = None if _play(context, inbox, workers, status) else _RETRY_SECONDS
            except _NewRound:
                wait = 0
                continue  # with the matches that are under way
            except InUse:
                wait = 0  # taking the lock waits a moment
            except (BadInput, CannotContinue, OSError) as error:
                trouble = f"nothing can be played, and the site will keep trying: {plain(error)}"
                wait = _RETRY_SECONDS
            workers.stop_all()
            status.change(state="idle", trouble=trouble)


def _play(context: Context, inbox: Inbox, workers: FairShare, status: "_Status") -> bool:
    """Says whether the tournament file could be followed."""

    def play(runs: Iterable[list[MatchJob]]) -> Iterator[PlayedMatch]:
        with open_results(context.path) as results:
            first = newcomers(results, {one.name: one.id for one in inbox.playing()})
        return workers.play(runs, first)

    applied = apply_approved(context, inbox, play)
    if applied:
        status.change(settings_trouble="")
    if play_final(context, inbox, play) or applied:
        return True
    try:
        update(context, Request(unattended=True), play)
    except UnusableSettings as error:
        status.change(settings_trouble=f"play goes on under the stored settings: {plain(error)}")
    else:
        status.change(settings_trouble="")
        return True
    update(context, Request(unattended=True, stored_settings=True), play)
    return False


class _Status:
    """Tells the server what the player is doing."""

    def __init__(self, workers: FairShare) -> None:
        self.now, self._workers, self._due = PlayerStatus(), workers, 0.0

    def change(self, **fields: Any) -> None:
        was, self.now = self.now, replace(self.now, queue=self._workers.queue(), **fields)
        if self.now != was or monotonic() >= self._due:
            self._due = monotonic() + _STATUS_SECONDS
            under_way, left = self._workers.under_way(), self._workers.left()
            line = msgspec.json.encode(replace(self.now, under_way=under_way, left=left))
            try:
                sys.stdout.buffer.write(line + b"\n")
                sys.stdout.buffer.flush()
            except BrokenPipeError:  # the server has gone
                raise KeyboardInterrupt from None


class _NewRound(Exception):
    """There is a newer upload, or a change by the staff, to take in."""


class _News:
    """Watches a round, and says when it is time for the next."""

    def __init__(self, watcher: Watcher, inbox: Inbox, status: _Status) -> None:
        self._watcher, self._inbox, self._status = watcher, inbox, status
        self._said: set[str] = set()  # since the last news, so that a retry repeats nothing
        self._taken: _Wanted = [], [], None
        self._woken = True
        self._began, self._earliest = 0.0, float("inf")

    def wait(self, seconds: float | None) -> None:
        """Until there is news, or for this long. The next round is then taken to begin."""
        until = monotonic() + (float("inf") if seconds is None else seconds)
        while not self._has_news() and monotonic() < until:
            self._listen(min(_STATUS_SECONDS, max(0, until - monotonic())))
        with suppress(CannotContinue):
            if (wanted := self._wanted()) != self._taken:
                self._said.clear()
            self._taken = wanted
        self._began, self._earliest = monotonic(), float("inf")

    def stage(self, label: str, total: int | None, done: int = 0) -> None:
        if label == "Playing":
            self._status.change(state="playing", trouble="")
            self._earliest = monotonic() + _PLAY_PER_OPENING * (monotonic() - self._began)

    def advance(self, status: str = "") -> None:
        pass

    def tick(self) -> None:
        self._listen(0)
        if monotonic() > self._earliest and self._has_news():
            raise _NewRound

    def notice(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._watcher.notice(text)

    def first_fault(self, incident: Incident) -> None:
        pass

    def _listen(self, seconds: float) -> None:
        self._status.change()
        if select.select([sys.stdin], [], [], seconds)[0]:
            if not os.read(sys.stdin.fileno(), 4096):
                raise KeyboardInterrupt
            self._woken = True

    def _has_news(self) -> bool:
        woken, self._woken = self._woken, False
        try:
            return woken and (self._wanted() != self._taken or bool(self._inbox.erasures()))
        except CannotContinue:  # opening a round will say why, and try again later
            return True

    def _wanted(self) -> _Wanted:
        inbox = self._inbox
        return [one.id for one in inbox.playing()], [*inbox.statuses()], inbox.round_request()
