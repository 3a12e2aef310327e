"""Bots that are kept, suspended, between matches. No process is ever shown a deal twice."""

import os
import sys
from collections.abc import Hashable
from functools import cache
from typing import NamedTuple

import trio

from referee.host.player import EXIT_SECONDS
from referee.host.process import Transport, drain

MOST_KEPT = 32  # by one worker
_MOST_SEEN = 100_000  # series, so that remembering them stays cheap
_SMALL = 256 * 1024 * 1024


class Kept(NamedTuple):
    bot: Hashable  # all that it was started with
    process: Transport
    seen: set[Hashable]  # deals
    size: int


class IdleBots(trio.abc.AsyncResource):
    """It outlasts any one `trio.run`, since a suspended bot needs no task."""

    def __init__(self) -> None:
        self._kept: list[Kept] = []  # the longest idle first

    def __len__(self) -> int:
        return len(self._kept)

    def take(self, bot: Hashable, deals: set[Hashable]) -> Kept | None:
        for place in reversed(range(len(self._kept))):
            if self._kept[place].bot == bot and self._kept[place].seen.isdisjoint(deals):
                return self._kept.pop(place)
        return None

    async def put(self, bot: Hashable, process: Transport, seen: set[Hashable]) -> None:
        self._kept.append(Kept(bot, process, seen, process.tree.resident()))
        if len(seen) > _MOST_SEEN:
            await _dismiss(self._kept.pop().process)
        while len(self._kept) > most_kept() or self._too_large():
            await _dismiss(self._kept.pop(0).process)

    async def aclose(self) -> None:
        async with trio.open_nursery() as nursery:
            while self._kept:
                nursery.start_soon(_dismiss, self._kept.pop().process)

    def _too_large(self) -> bool:
        held = sum(one.size for one in self._kept)
        return held > _SMALL and held > _share_of_memory()


@cache
def most_kept() -> int:
    """Each holds up to four of our open files, and a full table must still fit."""
    if sys.platform == "win32":
        return 0  # a pipe is tied for good to the first `trio.run` that uses it
    import resource

    files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return MOST_KEPT if files < 0 else max(0, min(MOST_KEPT, (files - 64) // 4))


@cache
def _share_of_memory() -> int:
    import psutil

    return min(2 * 1024**3, psutil.virtual_memory().total // 4 // (os.cpu_count() or 1))


async def _dismiss(process: Transport) -> None:
    """Ends its input, and gives it the usual moment to exit. It is in no match, so has no log."""
    try:
        process.tree.suspend(False)
        await process.stdin.aclose()
        with trio.move_on_after(EXIT_SECONDS):
            async with trio.open_nursery() as nursery:
                nursery.start_soon(drain, process.stderr, lambda _: None)
                nursery.start_soon(drain, process.stdout, lambda _: None)
    finally:
        await process.aclose()
