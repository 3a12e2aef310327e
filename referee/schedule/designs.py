"""The designs: who meets whom, and in which order. One is chosen for a run, and passed on."""

from collections.abc import Iterator, Sequence
from math import comb
from typing import ClassVar

from msgspec import Struct

from referee.schedule.matches import Block, Fixture, Table
from referee.schedule.next_tables import extend_sample
from referee.schedule.settings import Settings
from referee.schedule.tables import Company, choose_tables, table_count


class RoundRobin(Struct, frozen=True, tag="league"):
    """Every combination of entries, or a balanced sample, each with deals of its own."""

    cannot_go_on: ClassVar[str] = ""  # why it can have no second round
    table_by_table: ClassVar[bool] = (
        True  # its matches are numbered, but may be played in any order
    )

    def tables(self, entries: Sequence[int], settings: Settings) -> list[Table]:
        size = settings.rules.players
        chosen = choose_tables(len(entries), size, settings.max_tables, settings.seed)
        return [
            Table(number, number, tuple(entries[place] for place in places), (1,) * size)
            for number, places in enumerate(chosen)
        ]

    def next_tables(
        self, before: list[Table], entries: Sequence[int], settings: Settings
    ) -> list[tuple[Company, int | None]]:
        """Who meets in a later round, and on which deals if not on their own."""
        size, most = settings.rules.players, settings.max_tables
        if before and table_count(len(entries), size, most) < comb(len(entries), size):
            kept = [table.entries for table in before]
            return [(one, None) for one in extend_sample(kept, entries, size, most, settings.seed)]
        return [(table.entries, None) for table in self.tables(entries, settings)]

    def possible_tables(self, entries: int, size: int) -> int:
        return comb(entries, size)

    def order(self, fixtures: list[Fixture], per_match: int) -> Iterator[tuple[Fixture, Block]]:
        return ((fixture, block) for fixture in fixtures for block in fixture.blocks(per_match))

    def matches_due(self, planned: int, stored: int, complete: bool) -> int:
        """How many of a round's first matches must be in the file."""
        return planned if complete else 0

    def cannot_do_without(self, name: str) -> str:
        """Why the run cannot go on once this bot is excluded, or "" if it can."""
        return ""


class Duel(Struct, frozen=True, tag="duel"):
    """The first entry against the second. At a larger table each has its own, on the same deals."""

    cannot_go_on: ClassVar[str] = "a duel has one round; for another, use `referee duel`"
    table_by_table: ClassVar[bool] = False
    margin: float
    max_hands: int

    def tables(self, entries: Sequence[int], settings: Settings) -> list[Table]:
        first, second, *company = entries
        seated = [(first, *company), (second, *company)] if company else [(first, second)]
        return [Table(number, 0, some, (1,) * len(some)) for number, some in enumerate(seated)]

    def next_tables(
        self, before: list[Table], entries: Sequence[int], settings: Settings
    ) -> list[tuple[Company, int | None]]:
        return [(table.entries, table.deals) for table in self.tables(entries, settings)]

    def possible_tables(self, entries: int, size: int) -> int:
        return 1 if size == 2 else 2

    def order(self, fixtures: list[Fixture], per_match: int) -> Iterator[tuple[Fixture, Block]]:
        return ((fixture, block) for block in fixtures[0].blocks(per_match) for fixture in fixtures)

    def matches_due(self, planned: int, stored: int, complete: bool) -> int:
        return min(planned, stored)  # it is stored in order, and ends when it is decided

    def cannot_do_without(self, name: str) -> str:
        return f"the duel cannot be played without {name}"


Design = RoundRobin | Duel
