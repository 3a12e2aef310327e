"""Everything that fixes one round, and the match records that follow from it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from math import comb
from typing import NamedTuple

from msgspec import Struct, field
from msgspec.structs import asdict

from referee.bots.manifest import Excluded, Skipped
from referee.game.chance import Seeded
from referee.schedule.designs import Design
from referee.schedule.matches import Block, Fixture, MatchRecord, Table
from referee.schedule.measures import Measure, measure_for
from referee.schedule.settings import Settings


class Settling(Struct, frozen=True):
    """A round that plays on until its first places are told apart or equal."""

    places: int
    margin: float
    max_hands: int


class LastResult(Struct, frozen=True, array_like=True):
    """What a version had in the standings when it was replaced. An estimate is dear to redo."""

    entry: int
    version: int
    mean: float | None
    low: float | None
    high: float | None


class RoundSettings(Settings, frozen=True, kw_only=True, dict=True):
    """All of a round but its schedule. It is enough to deal or judge any of its hands again."""

    design: Design
    round: int = 1
    first_match: int = 0
    excluded: list[Excluded] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)  # bots whose files changed part-way
    turned_away: list[Excluded] = field(default_factory=list)  # an earlier version plays on
    skipped: list[Skipped] = field(default_factory=list)
    since: int = 1  # the first round whose tables may count
    tables_made: int = 0  # in all rounds, if that is more than `tables` shows
    settling: Settling | None = None
    sequential: bool = False  # how long some tables played depended on their results
    extra_tables: int = 0  # that settling added to this round
    provisional: list[int] | None = None  # the entries that were when it opened, if not all
    last_results: list[LastResult] = field(default_factory=list)  # of those gone as it opened
    beside: str = ""  # the results file's folder when the paths in the settings were noted
    public: bool = False  # in a copy that `export --public` made

    @cached_property
    def measure(self) -> Measure:
        return measure_for(self.rules)


class Plan(RoundSettings, frozen=True, kw_only=True, dict=True):
    lineup: dict[int, int]  # the version in which each entry plays
    tables: list[Table]  # whose matches count, from this round or an earlier one
    fixtures: list[Fixture]  # what this round adds to them
    torn: list[int] = field(default_factory=list)  # matches of blocks that a round left unfinished
    previous_ranks: dict[int, int] = field(default_factory=dict)

    @cached_property
    def table_numbered(self) -> dict[int, Table]:
        return {table.number: table for table in self.tables}

    @cached_property
    def estimates(self) -> bool:
        """Whether the standings estimate a full round robin from a sample of its tables."""
        every = comb(len(self.lineup), self.rules.players)
        return self.opponents is not None and len(self.tables) < every

    @cached_property
    def match_count(self) -> int:
        blocks = sum(fixture.block_count(self.series_per_match) for fixture in self.fixtures)
        return blocks * self.rules.players

    @cached_property
    def _tables_sharing(self) -> Counter[int]:
        return Counter(table.deals for table in self.tables)

    @property
    def makes_sense(self) -> bool:
        """Whether a stored plan can be used at all. `verify` asks more."""
        size, entries = self.rules.players, set(self.lineup)
        return (
            min(self.series, self.series_per_match) > 0
            and all(len(entries & {*t.entries}) == len(t.entries) == size for t in self.tables)
            and all(one.table in self.table_numbered and one.series > 0 for one in self.fixtures)
        )

    def matches_sharing(self, deals: int) -> int:
        """How many matches play each block of these deals."""
        return self.rules.players * self._tables_sharing[deals]

    def matches(self) -> Iterator[MatchRecord]:
        """This round's, in order."""
        first = self.first_match
        for fixture, block in self.design.order(self.fixtures, self.series_per_match):
            yield from self.seatings(self.table_numbered[fixture.table], block, first)
            first += self.rules.players

    def seatings(self, table: Table, block: Block, first: int) -> Iterator[MatchRecord]:
        """`first` is the id of the first."""
        place = f"order/{table.deals}/{block.number // 2}"
        order = Seeded(self.seed, place).shuffled(table.entries)
        if block.number % 2:
            order.reverse()
        for seating in range(len(order)):
            entries = (*order[seating:], *order[:seating])
            yield MatchRecord(
                id=first + seating,
                round=self.round,
                table=table.number,
                deals=table.deals,
                block=block.number,
                seating=seating,
                first_series=block.first_series,
                series=block.series,
                entries=entries,
                versions=tuple(self.lineup[entry] for entry in entries),
            )


class Unplayed(NamedTuple):
    """What one round has still to play."""

    plan: Plan  # with only the tables of its own fixtures
    tables: frozenset[int]  # those that still count, and lack a match
    done: frozenset[int]

    def wants(self, match: MatchRecord) -> bool:
        return match.table in self.tables and match.id not in self.done


def first_round(
    settings: Settings, design: Design, entries: Sequence[int], excluded: list[Excluded]
) -> Plan:
    tables = design.tables(entries, settings)
    return Plan(
        **asdict(settings),
        design=design,
        lineup=dict.fromkeys(entries, 1),
        tables=tables,
        fixtures=[Fixture(table.number, settings.series) for table in tables],
        excluded=excluded,
    )
