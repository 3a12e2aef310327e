"""A league at one moment: its state, its entries, and the plan that its standings rest on.

`State` and `Entry` are stored as JSON, so a field that is added later needs a default.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cached_property
from math import comb
from typing import Literal

from msgspec import Struct

from referee.bots.manifest import Excluded
from referee.game.rules import Rules
from referee.host.limits import Limits
from referee.schedule.designs import Design
from referee.schedule.matches import Block, MatchRecord, Table, blocks_after, matches_of
from referee.schedule.measures import Measure
from referee.schedule.settings import Settings

SETTLING_HANDS = 100_000
BASELINE_TIMES = 3  # as much play as the others have in a final, since every `vs` rests on them

Status = Literal["playing", "withdrawn", "disqualified"]
FinalState = Literal["none", "playing", "played"]
Origin = Literal["named", "matched", "upload"]  # by a reference, by a pattern, or on the site


class Late(Struct, frozen=True):
    """A version that came after the final. It is kept out of the standings."""

    version: int
    seated: bool = False  # against the final's field, which it is once it can upload no more


class Entry(Struct, frozen=True, omit_defaults=True):
    """How one name stands in the league. Only `status` takes it out."""

    status: Status = "playing"
    version: int | None = None  # None while it has no bot that can play
    origin: Origin | None = None  # of that bot
    upload: int | None = None  # the id of the upload that the bot came from
    refusal: Excluded | None = None  # of its latest files; with a version, an earlier one plays on
    extension: datetime | None = None
    late: Late | None = None  # `version` is then the one that played the final, if any did
    provisional: bool = False  # it had no rank yet when the round opened
    changed: bool = False  # its files changed while a run was unfinished

    @property
    def plays(self) -> bool:
        return self.status == "playing" and self.version is not None

    @property
    def plays_late(self) -> bool:
        return self.status == "playing" and bool(self.late and self.late.seated)

    @property
    def latest(self) -> int | None:
        """The version that its files or its upload became."""
        return self.late.version if self.late else self.version


class Settling(Struct, frozen=True):
    """A wish to play on until the first places are told apart or equal."""

    places: int
    margin: float
    max_hands: int
    round: int | None = None  # the latest round that it has played in
    first_match: int | None = None  # the first that it added, from which its hands are counted
    began_with: dict[int, int] = {}  # by entry in the play-off, the series that it had before

    @property
    def wish(self) -> tuple[int, float, int]:
        return self.places, self.margin, self.max_hands


class Final(Struct, frozen=True):
    places: int
    played: bool = False
    most_hands: int = 0  # that it can take, which is worked out as it starts


class State(Struct, frozen=True, omit_defaults=True):
    """All that an event decides, apart from the settings, the entries and the tables."""

    since: int = 1  # the round in which everybody last started afresh
    settling: Settling | None = None
    deciding: bool = False  # the results so far may still call for more matches, or for fewer
    deadline: datetime | None = None
    freeze: int | None = None  # the event at which the public standings stopped
    final: Final | None = None
    # A site applies settings at once, and its runner then gives these bots the start-up check.
    unchecked: Literal["", "organiser's", "all"] = ""
    hosted: bool = False  # its private folder holds people, links or uploads

    def deadline_of(self, entry: Entry | None) -> datetime | None:
        """An extension never leaves an entry less time than the others have."""
        extension = entry.extension if entry else None
        return self.deadline and max(self.deadline, extension or self.deadline)


class Plan(Struct, frozen=True, kw_only=True, dict=True):
    """Who plays and which tables count, in one round."""

    settings: Settings
    seed: str
    lineup: dict[int, int]  # the version in which each entry plays
    tables: list[Table]
    round: int = 1
    since: int = 1
    settling: Settling | None = None
    final: Final | None = None
    late: dict[int, int] = {}  # the late version of each entry that has one and is not out
    late_tables: list[Table] = []  # each seats one of those, and counts for that one alone
    hosted: bool = False
    provisional: frozenset[int] | None = None  # the entries that may still be, if not all
    excluded: list[Excluded] = []
    turned_away: list[Excluded] = []  # an earlier version plays on
    out: list[str] = []
    changed: list[str] = []
    previous_ranks: dict[int, int] = {}

    @property
    def rules(self) -> Rules:
        return self.settings.rules

    @property
    def limits(self) -> Limits:
        return self.settings.limits

    @property
    def design(self) -> Design:
        return self.settings.design

    @property
    def measure(self) -> Measure:
        return self.settings.measure

    @property
    def final_state(self) -> FinalState:
        """A final is nothing while so many entries are out that it has no table."""
        if not (self.final and self.tables):
            return "none"
        return "played" if self.final.played else "playing"

    @cached_property
    def table_numbered(self) -> dict[int, Table]:
        """With the late tables."""
        return {table.number: table for table in (*self.tables, *self.late_tables)}

    @cached_property
    def estimates(self) -> bool:
        """Whether the standings estimate a full round robin from a sample of its tables."""
        return is_sample(self.settings, len(self.lineup), len(self.tables))

    def matches_sharing(self, deals: int) -> int:
        """How many matches play each block of these deals."""
        return self.rules.players * self._tables_sharing[deals]

    def matches(self) -> Iterator[MatchRecord]:
        """Those of a first round, for play that is not stored."""
        settings = self.settings
        blocks = list(blocks_after([], settings.series, settings.series_per_match))
        wanted = [(table, block) for table in self.tables for block in blocks]
        return matches_of(in_order(wanted, self.design), self.seed)

    @cached_property
    def _tables_sharing(self) -> Counter[int]:
        return Counter(table.deals for table in self.tables)


def is_sample(settings: Settings, entries: int, tables: int) -> bool:
    """Whether so many tables are only some of a round robin's."""
    size = settings.rules.players
    may_sample = settings.opponents is not None or size > 2  # `max_tables` leaves pairs alone
    return may_sample and not settings.design.shares_deals and tables < comb(entries, size)


def in_order(blocks: list[tuple[Table, Block]], design: Design) -> list[tuple[Table, Block]]:
    """As their matches are numbered. They are given table by table."""
    return sorted(blocks, key=lambda one: one[1].number) if design.ends_early else blocks


def first_round(settings: Settings, entries: Sequence[int], seed: str) -> Plan:
    """For play that is not stored."""
    meetings = settings.design.meetings([], entries, settings.sizes, seed)
    tables = [
        Table(number, number if deals is None else deals, company, (1,) * len(company))
        for number, (company, deals) in enumerate(meetings)
    ]
    return Plan(settings=settings, seed=seed, lineup=dict.fromkeys(entries, 1), tables=tables)
