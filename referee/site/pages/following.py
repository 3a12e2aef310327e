"""Keeps a snapshot of the league up to date, and makes pages from it in threads.

Snapshots cannot be stored, because a site that takes no uploads may write nothing.
"""

import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from weakref import WeakValueDictionary

import trio

from referee.display.text import plain
from referee.errors import BadInput, CannotContinue
from referee.results.past_play import PastPlay
from referee.site.health import PAGES, Health
from referee.site.pages.snapshot import Carried, Front, Page, Snapshot, staff_choices
from referee.store.connection import blaming_the_file, side_files
from referee.store.files import has_writer
from referee.store.moments import Moment
from referee.store.private import PrivateFolder
from referee.store.reader import Results, read_present

T = TypeVar("T")
_LOOK_SECONDS = 0.1
_RETRY_SECONDS = 1
_REST = 4  # times as long as a snapshot took, which leaves most of a core to the bots
_LONG_REST_SECONDS = 4  # past which it rests only as long as it worked, so that ranks come soon
_IN_PLAY_SECONDS = 1  # between snapshots while matches come in; the end of play does not wait
_QUIET_SECONDS = 30  # if one snapshot takes longer than this, the pages count as stale
_PAGE_SECONDS = 60
_PAGES_AT_ONCE = 4  # each more would take a share of Python's lock from the readers


class _Stamp(NamedTuple):
    """It differs whenever the results may have changed."""

    in_play: bool
    files: list[tuple[int, int, int]]


class _Turn:
    """A limiter for trio's threads, which one page holds at a time, and until its thread ends."""

    def __init__(self, shared: trio.CapacityLimiter) -> None:
        self._own, self._shared = trio.CapacityLimiter(1), shared

    async def acquire_on_behalf_of(self, page: object) -> None:
        await self._own.acquire_on_behalf_of(page)
        try:
            await self._shared.acquire_on_behalf_of(page)
        except BaseException:
            self._own.release_on_behalf_of(page)
            raise

    def release_on_behalf_of(self, page: object) -> None:
        self._shared.release_on_behalf_of(page)
        self._own.release_on_behalf_of(page)


class Pages:
    front: Front  # of the latest snapshot, once `run` has started

    def __init__(self, path: Path, private: PrivateFolder, health: Health, takes_uploads: bool):
        self._path, self._private, self._health = path, private, health
        self._takes_uploads = takes_uploads
        self._snapshot: Snapshot | None = None  # while a new one is being made, this is the last
        self._problem = ""  # why it is out of date, if it is. This may name files
        self._current_at = time.monotonic()
        self._moment = read_present(path)
        self._past, self._carried = PastPlay(), Carried()
        self._renewing = trio.Lock()
        self._turns = WeakValueDictionary[str, _Turn]()
        # These are apart from trio's own threads, so that no upload waits behind a page.
        self._page_threads = trio.CapacityLimiter(_PAGES_AT_ONCE)
        self._snapshot_thread = trio.CapacityLimiter(1)

    def stale_seconds(self) -> int:
        """How long ago the pages were last known to be current, or 0 if they still are."""
        age = time.monotonic() - self._current_at
        return max(1, round(age)) if self._problem or age > _QUIET_SECONDS else 0

    def present(self) -> Moment:
        """How the league stands now, or how it last stood if its file cannot be read.

        So trouble with that file turns no upload away. It reads, so call it in a thread.
        """
        try:
            self._moment = now = read_present(self._path)
        except (BadInput, OSError):
            return self._moment
        return now

    def live_results(self) -> Results | None:
        """Those of the latest snapshot, whatever the freeze. Their file is closed."""
        return self._snapshot.live.results if self._snapshot else None

    def final_held_back(self) -> Page | None:
        """The live table's JSON, if a final has been played and a freeze hides that."""
        shown = self._snapshot
        if shown and shown.freeze and (live := shown.live).results.plan.final_state == "played":
            return live.front.table_json
        return None

    async def make(self, page: Callable[[Snapshot], T], *, turn: str) -> T:
        """The snapshot may be frozen, so a page for the staff uses its `live`.

        Pages with the same `turn` are made one at a time. So each is made only once, and however
        many ask for a slow one, they take one thread. A page about an entry uses its name.
        """

        def work() -> T:
            if not (snapshot := self._snapshot):
                raise CannotContinue(self._problem)
            with blaming_the_file(self._path):
                return page(snapshot)

        limiter: Any = self._turns.setdefault(turn.strip().casefold(), _Turn(self._page_threads))
        with trio.move_on_after(_PAGE_SECONDS):
            return await trio.to_thread.run_sync(work, limiter=limiter, abandon_on_cancel=True)
        raise CannotContinue(f"a page took more than {_PAGE_SECONDS} seconds")

    async def refresh(self) -> None:
        """Returns once the pages show the names and the `StaffChoices` that are stored.

        These do not wait for the rest between snapshots. A failure leaves the pages stale.
        """
        if not await trio.to_thread.run_sync(self._obeys_staff):
            async with self._renewing:
                if not await trio.to_thread.run_sync(self._obeys_staff):
                    await self._renew(keep_last=False)

    async def run(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        """For `nursery.start`, which returns once there is a front page.

        It polls, since a command that writes the results tells nobody.
        """
        seen, seen_at, private_seen = self._stamp(), time.monotonic(), None
        next_try = await self._renew()
        if self._problem:
            raise BadInput(self._problem)
        task_status.started()
        while True:
            await trio.sleep(_LOOK_SECONDS)
            private = await trio.to_thread.run_sync(self._private_stamp, abandon_on_cancel=True)
            taking_part = self.front.taking_part
            if private != private_seen or (self._snapshot and taking_part and taking_part.overdue):
                private_seen = private
                await self.refresh()
            async with self._renewing:
                stamp, now = self._stamp(), time.monotonic()
                too_soon = stamp.in_play and seen.in_play and now < seen_at + _IN_PLAY_SECONDS
                if now >= next_try and not too_soon and (stamp != seen or self._problem):
                    seen, seen_at, next_try = stamp, now, await self._renew()
            if not self._problem:
                self._current_at = time.monotonic()

    async def _renew(self, *, keep_last: bool = True) -> float:
        """Returns the time at which its rest ends."""
        began, known = time.monotonic(), self._problem
        try:
            self._snapshot = await trio.to_thread.run_sync(
                self._new_snapshot, limiter=self._snapshot_thread, abandon_on_cancel=True
            )
            self.front, self._problem = self._snapshot.front, ""
        except (BadInput, CannotContinue, OSError) as error:
            self._problem = plain(error)
        except Exception as error:  # even after a bug of ours, the next try may work
            self._problem = plain(f"a bug in referee: {error!r}")
            if self._problem != known:
                traceback.print_exception(error)
        if self._problem and not keep_last:
            self._snapshot = None  # it could show hands that are now to be hidden
        if hasattr(self, "front"):
            said = self._problem and f"the standings are out of date: {self._problem}"
            self._health.report(PAGES, said)
        now = time.monotonic()
        rest = max(now - began, min(_REST * (now - began), _LONG_REST_SECONDS))
        return now + max(rest, _RETRY_SECONDS if self._problem else 0)

    def _new_snapshot(self) -> Snapshot:
        given = self._path, self._private, self._takes_uploads
        live = Snapshot(
            *given, in_play=has_writer(self._path), past=self._past, carried=self._carried
        )
        if live.choices.freeze is None:
            return live
        if (last := self._snapshot) and last.follows(live.choices, live.results.moment):
            last.live = live
            return last
        return Snapshot(*given, in_play=True, past=self._past, live=live)

    def _obeys_staff(self) -> bool:
        if not (snapshot := self._snapshot):
            return True
        try:
            moment = self.present()
            choices = staff_choices(moment, self._private, self._takes_uploads)
        except (BadInput, CannotContinue, OSError):  # then nobody can change them either
            return True
        return snapshot.follows(choices, moment)

    def _private_stamp(self) -> int | None:
        with suppress(BadInput, CannotContinue, OSError):  # the runner reports that trouble
            return self._private.stamp()
        return None

    def _stamp(self) -> _Stamp:
        stamp = _Stamp(has_writer(self._path), [])
        for file in (self._path, side_files(self._path)[0]):
            with suppress(OSError):
                if (status := file.stat()).st_size:  # any reader makes an empty log
                    stamp.files.append((status.st_ino, status.st_size, status.st_mtime_ns))
        return stamp
