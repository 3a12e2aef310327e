"""The links that sign-up has just given, for a browser whose answer never reached its user."""

import time
from typing import NamedTuple

import trio

from referee.bots.names import folded

KEPT_MINUTES = 10


class RecentLink(NamedTuple):
    name: str
    token: str


class RecentLinks:
    """They are in memory alone, since no token is ever stored. A `browser` is its secret."""

    def __init__(self) -> None:
        self.signing_up = trio.Lock()  # so that a second click waits for what the first is given
        self._recent: list[tuple[float, str, RecentLink]] = []

    def add(self, browser: str, link: RecentLink) -> None:
        if browser:
            self._recent.insert(0, (time.monotonic(), browser, link))

    def of(self, browser: str) -> list[RecentLink]:
        """Newest first."""
        since = time.monotonic() - KEPT_MINUTES * 60
        self._recent = [one for one in self._recent if one[0] > since]
        return [link for _, own, link in self._recent if own == browser]

    def named(self, browser: str, given: str) -> RecentLink | None:
        return next((one for one in self.of(browser) if folded(one.name) == folded(given)), None)
