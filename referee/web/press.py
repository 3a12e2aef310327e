"""Keeps the latest edition of the site, and makes a new one when the results change."""

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import trio

from referee.display.site.edition import Edition, Terms
from referee.display.text import plain
from referee.errors import BadInput, CannotContinue
from referee.store.connection import side_files

T = TypeVar("T")
_LOOK_SECONDS = 0.2
_REST = 4  # times as long as an edition took, which leaves most of a core to the bots


class Press:
    def __init__(self, path: Path, terms: Terms | None) -> None:
        self._path, self.terms = path, terms
        self._stamp = self._stamp_now()
        self.edition = Edition(path, terms)
        self._one_at_a_time = trio.CapacityLimiter(1)

    async def make(self, page: Callable[..., T], *args: object) -> T:
        """Calls one of an edition's methods, off the event loop."""
        return await trio.to_thread.run_sync(page, *args, limiter=self._one_at_a_time)

    async def follow(self) -> None:
        """Readers never wait for this: until an edition is ready, they get the last."""
        complaint = ""
        while True:
            await trio.sleep(_LOOK_SECONDS)
            if (stamp := self._stamp_now()) == self._stamp and not complaint:
                continue
            began = trio.current_time()
            try:
                self.edition = await trio.to_thread.run_sync(
                    Edition, self._path, self.terms, abandon_on_cancel=True
                )
                self._stamp, complaint = stamp, ""
            except (BadInput, CannotContinue, OSError) as error:
                if complaint != (complaint := str(error)):
                    print(f"referee: the table is out of date: {plain(error)}", file=sys.stderr)
            await trio.sleep(_REST * (trio.current_time() - began))

    def _stamp_now(self) -> list[tuple[int, int, int]]:
        stamp = []
        for file in (self._path, side_files(self._path)[0]):
            with suppress(OSError):
                if (status := file.stat()).st_size:  # any reader makes an empty log
                    stamp.append((status.st_ino, status.st_size, status.st_mtime_ns))
        return stamp
