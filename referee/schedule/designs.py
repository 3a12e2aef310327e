"""The designs: who meets whom, and in which order. One is chosen for a run, and passed on."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from hashlib import sha256
from itertools import combinations, pairwise
from math import comb
from typing import ClassVar, Self

from msgspec import Struct
from msgspec.structs import replace

from referee.errors import BadInput
from referee.schedule.matches import Block, Fixture, Reached, Table
from referee.schedule.next_tables import extend_sample
from referee.schedule.opponents import draw, plays_every_table
from referee.schedule.settings import Settings
from referee.schedule.tables import Company, choose_tables, table_count

Origins = Iterable[tuple[str, int]]  # each name, with the place of its reference


class _Design(Struct, frozen=True):
    """What most designs do."""

    cannot_go_on: ClassVar[str] = ""  # why it can have no second round
    table_by_table: ClassVar[bool] = True  # numbered so, its matches may be played in any order
    shares_deals: ClassVar[bool] = False  # between tables
    keeps_deals: ClassVar[bool] = False  # from round to round, so that its seed stays in use

    @property
    def needs_luck(self) -> bool:
        """Whether each match's luck must be known as soon as it is played."""
        return False

    def among(self, origins: Origins, entries: Mapping[str, int], series: int) -> Self:
        """As it stands for a round with these entries, by name, and so many series."""
        return self

    def afresh(self) -> Self:
        return self

    def ranked(self, lineup: Iterable[int]) -> list[int]:
        return list(lineup)

    def order(self, fixtures: list[Fixture], per_match: int) -> Iterator[tuple[Fixture, Block]]:
        return ((fixture, block) for fixture in fixtures for block in fixture.blocks(per_match))

    def lacking(self, table: int, done: Reached, settings: Settings) -> list[Fixture]:
        """What a table must still play."""
        more = settings.series - done.series
        return [Fixture(table, more, done.next_series, done.next_block)] if more > 0 else []

    def matches_due(self, planned: int, stored: int, complete: bool) -> int:
        """How many of a round's first matches must be in the file."""
        return planned if complete else 0

    def cannot_do_without(self, name: str) -> str:
        """Why the run cannot go on once this bot is excluded, or "" if it can."""
        return ""


class RoundRobin(_Design, frozen=True, tag="league"):
    """Every combination of entries, or a balanced sample, each with deals of its own."""

    def tables(self, entries: Sequence[int], settings: Settings) -> list[Table]:
        size, count, opponents = settings.rules.players, len(entries), settings.opponents
        if count < size:
            return []
        if opponents and not plays_every_table(count, size, opponents):
            chosen = draw([], range(count), size, opponents, settings.seed)
        else:
            most = comb(count, size) if opponents else settings.max_tables
            chosen = choose_tables(count, size, most, settings.seed)
        return [
            Table(number, number, tuple(entries[place] for place in places), (1,) * size)
            for number, places in enumerate(chosen)
        ]

    def next_tables(
        self, before: list[Table], entries: Sequence[int], settings: Settings
    ) -> list[tuple[Company, int | None]]:
        """Who meets in a later round, and on which deals if not on their own."""
        size, most = settings.rules.players, settings.max_tables
        kept = [table.entries for table in before]
        if opponents := settings.opponents:
            if not plays_every_table(len(entries), size, opponents):
                return [(one, None) for one in draw(kept, entries, size, opponents, settings.seed)]
        elif before and table_count(len(entries), size, most) < comb(len(entries), size):
            earlier = sorted({entry for company in kept for entry in company})
            if len(kept) == comb(len(earlier), size):  # whose order is not stored
                every = choose_tables(len(earlier), size, len(kept), settings.seed)
                kept = [tuple(earlier[place] for place in places) for places in every]
            return [(one, None) for one in extend_sample(kept, entries, size, most, settings.seed)]
        return [(table.entries, None) for table in self.tables(entries, settings)]

    def possible_tables(self, entries: int, size: int) -> int:
        return comb(entries, size)


class Duel(_Design, frozen=True, tag="duel"):
    """The first entry against the second. At a larger table each has its own, on the same deals."""

    cannot_go_on: ClassVar[str] = "a duel has one round; for another, use `referee duel`"
    table_by_table: ClassVar[bool] = False
    shares_deals: ClassVar[bool] = True
    margin: float
    max_hands: int
    luck: bool = False  # whether it stops by the adjusted scores

    @property
    def needs_luck(self) -> bool:
        return self.luck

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


class Gauntlet(_Design, frozen=True, tag="gauntlet"):
    """Each candidate joins each table of the field, on that table's deals. They never meet."""

    shares_deals: ClassVar[bool] = True
    keeps_deals: ClassVar[bool] = True
    against: tuple[int, int]  # the field's range in the list of references
    field: tuple[int, ...] = ()
    field_names: tuple[str, ...] = ()  # with any that were excluded
    # How many series there were each time that was raised. A latecomer's matches must end at the
    # same series as the others' did, for a bot's seed and bank go by the match.
    stages: tuple[int, ...] = ()

    def among(self, origins: Origins, entries: Mapping[str, int], series: int) -> Self:
        names = tuple(name for name, place in origins if place in range(*self.against))
        field = tuple(sorted(entries[name] for name in names if name in entries))
        more = (series,) if series > max(self.stages, default=0) else ()
        return replace(self, field=field, field_names=names, stages=self.stages + more)

    def afresh(self) -> Self:
        return replace(self, stages=())

    def ranked(self, lineup: Iterable[int]) -> list[int]:
        return [entry for entry in lineup if entry not in self.field]

    def tables(self, entries: Sequence[int], settings: Settings) -> list[Table]:
        return [
            Table(number, deals, seated, (1,) * len(seated))
            for number, (seated, deals) in enumerate(self.next_tables([], entries, settings))
        ]

    def next_tables(
        self, before: list[Table], entries: Sequence[int], settings: Settings
    ) -> list[tuple[Company, int]]:
        candidates, size = self.ranked(entries), settings.rules.players - 1
        if not candidates or len(self.field) < size:
            raise BadInput(
                f"too few bots: a gauntlet needs a candidate and a field of {size}, and "
                f"{len(candidates)} and {len(self.field)} can play"
            )
        kept = [table.entries[1:] for table in before]
        if table_count(len(self.field), size, settings.max_tables) == comb(len(self.field), size):
            companies = list(combinations(self.field, size))
        else:
            companies = extend_sample(
                dict.fromkeys(kept), self.field, size, settings.max_tables, settings.seed
            )
        # Named by who is at them, deals come back with a field's bot that was away for a round.
        return [((one, *some), _deals_of(some)) for some in companies for one in candidates]

    def possible_tables(self, entries: int, size: int) -> int:
        return (entries - len(self.field)) * comb(len(self.field), size - 1)

    def lacking(self, table: int, done: Reached, settings: Settings) -> list[Fixture]:
        fixtures, first_block, per_match = [], 0, settings.series_per_match
        for start, end in pairwise((0, *self.stages)):
            stage = Fixture(table, end - start, start, first_block)
            first_block += stage.block_count(per_match)
            if done.whole.isdisjoint(range(stage.first_block, first_block)):
                fixtures.append(stage)
                continue
            for block in stage.blocks(per_match):
                if block.number not in done.whole:
                    fixtures.append(Fixture(table, block.series, block.first_series, block.number))
        return fixtures


class Casual(RoundRobin, frozen=True, tag="play"):
    """One series with a person in seat 0. Only the first seating is played."""

    cannot_go_on: ClassVar[str] = "it holds one series from `referee play`, and has no more rounds"
    left_after: int | None = None  # how many hands were played, if the person left early

    def matches_due(self, planned: int, stored: int, complete: bool) -> int:
        return 1


def _deals_of(company: Company) -> int:
    return int.from_bytes(sha256(repr(company).encode()).digest()[:6])


Design = RoundRobin | Duel | Gauntlet | Casual
