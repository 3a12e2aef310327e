"""What is being played, and what is wrong on the organiser's side, at this moment."""

import sys
import time
from collections.abc import Iterable
from typing import Literal, NamedTuple

from msgspec import Struct

from referee.display.text import plain
from referee.store.inbox import Submission

PlayerState = Literal["idle", "opening", "playing"]


class PlayerStatus(Struct, frozen=True):
    """A line of the player's stdout."""

    state: PlayerState = "idle"
    under_way: list[list[str]] = []  # the entries of each match
    left: dict[str, int] = {}  # matches by entry, counting those under way
    queue: list[str] = []  # the entries that wait for a rank, next first
    trouble: str = ""  # why nothing can be played
    settings_trouble: str = ""  # why the tournament file is not being followed


class Trouble(NamedTuple):
    what: str  # it may name files and entrants, so it is for the staff alone
    since: float


class Health:
    def __init__(self) -> None:
        self.player = PlayerStatus()
        self._troubles: dict[str, Trouble] = {}  # by source

    def troubles(self) -> list[Trouble]:
        """Oldest first."""
        return list(self._troubles.values())

    def report(self, source: str, what: str) -> None:
        """A source has one trouble at a time, and "" ends it. Only its beginning is printed."""
        if not what:
            self._troubles.pop(source, None)
        elif known := self._troubles.get(source):
            self._troubles[source] = known._replace(what=plain(what))
        else:
            self._troubles[source] = Trouble(plain(what), time.time())
            print(f"referee: {plain(what)}", file=sys.stderr)

    def report_upload(self, number: int, what: str) -> None:
        self.report(f"upload {number}", what)

    def report_player(self, status: PlayerStatus) -> None:
        self.player = status
        self.report("play", status.trouble)
        self.report("settings", status.settings_trouble)

    def delayed(self, uploads: Iterable[Submission]) -> list[int]:
        """The ids of those whose next step is held up by a trouble."""
        sources = self._troubles.keys()
        stalled = bool(sources & {"play", "play process"})
        return [
            one.id
            for one in uploads
            if f"upload {one.id}" in sources or (stalled and one.state == "accepted")
        ]
