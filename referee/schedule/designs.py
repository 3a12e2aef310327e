"""The designs, which say who meets whom. One is chosen for a run, and kept in its settings."""

from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from itertools import combinations
from math import comb
from typing import ClassVar, NamedTuple, Self

from msgspec import Struct
from msgspec.structs import replace

from referee.errors import BadInput
from referee.schedule.next_tables import extend_sample
from referee.schedule.opponents import draw, plays_every_table
from referee.schedule.tables import Company, choose_tables, table_count

Origins = Iterable[tuple[str, int]]  # each name, with the place of its reference
Meetings = list[tuple[Company, int | None]]  # who meets, and on which deals if not on their own
_DUEL_BLOCKS = 500  # a duel is planned this far ahead, since it seldom plays to its limit


class Sizes(NamedTuple):
    """The settings that say how many tables there are."""

    seats: int
    opponents: int | None
    max_tables: int


class _Design(Struct, frozen=True):
    """What most designs do."""

    cannot_go_on: ClassVar[str] = ""  # why it can have no second round
    ends_early: ClassVar[bool] = False  # it stops when it has its answer, so it plays in order
    shares_deals: ClassVar[bool] = False  # between tables
    keeps_deals: ClassVar[bool] = False  # from round to round, so that its seed stays in use

    @property
    def needs_luck(self) -> bool:
        """Whether it is judged with luck taken out, so that each match is stored with its luck."""
        return False

    def named(self, origins: Origins) -> Self:
        """As it stands once its references have led to these names."""
        return self

    def numbered(self, entries: Mapping[str, int]) -> Self:
        """As it stands while these entries play."""
        return self

    def ranked(self, lineup: Iterable[int]) -> list[int]:
        return list(lineup)

    def series_ahead(self, series: int, per_match: int) -> int:
        """How many series are planned for a table at once."""
        return series

    def cannot_do_without(self, name: str) -> str:
        """Why the run cannot go on once this bot is excluded, or "" if it can."""
        return ""


class RoundRobin(_Design, frozen=True, tag="league"):
    """Every combination of entries, or a balanced sample, each with deals of its own."""

    def meetings(
        self, before: list[Company], entries: Sequence[int], sizes: Sizes, seed: str
    ) -> Meetings:
        """A sample keeps what it can of the tables `before`."""
        size, count, opponents = sizes.seats, len(entries), sizes.opponents
        if count < size:
            return []
        most = comb(count, size) if opponents else sizes.max_tables
        if opponents and not plays_every_table(count, size, opponents):
            companies = draw(before, entries, size, opponents, seed)
        elif before and table_count(count, size, most) < comb(count, size):
            companies = extend_sample(before, entries, size, most, seed)
        else:
            chosen = choose_tables(count, size, most, seed)
            companies = [tuple(entries[place] for place in places) for places in chosen]
        return [(company, None) for company in companies]

    def possible_tables(self, entries: int, size: int) -> int:
        return comb(entries, size)


class Duel(_Design, frozen=True, tag="duel"):
    """The first entry against the second. At a larger table each has its own, on the same deals."""

    cannot_go_on: ClassVar[str] = "a duel has one round; for another, use `referee duel`"
    ends_early: ClassVar[bool] = True
    shares_deals: ClassVar[bool] = True

    margin: float
    max_hands: int
    luck: bool = False  # whether it stops by the adjusted scores

    @property
    def needs_luck(self) -> bool:
        return self.luck

    def meetings(
        self, before: list[Company], entries: Sequence[int], sizes: Sizes, seed: str
    ) -> Meetings:
        first, second, *others = entries
        seated = [(first, *others), (second, *others)] if others else [(first, second)]
        return [(company, 0) for company in seated]

    def possible_tables(self, entries: int, size: int) -> int:
        return 1 if size == 2 else 2

    def series_ahead(self, series: int, per_match: int) -> int:
        return min(series, _DUEL_BLOCKS * per_match)

    def cannot_do_without(self, name: str) -> str:
        return f"the duel cannot be played without {name}"


class Gauntlet(_Design, frozen=True, tag="gauntlet"):
    """Each candidate joins each table of the field, on that table's deals. They never meet."""

    shares_deals: ClassVar[bool] = True
    keeps_deals: ClassVar[bool] = True

    against: tuple[int, int]  # the field's range in the list of references
    field: tuple[int, ...] = ()
    field_names: tuple[str, ...] = ()  # with any that were excluded
    luck: bool = False  # whether it is judged by the adjusted scores

    @property
    def needs_luck(self) -> bool:
        return self.luck

    def named(self, origins: Origins) -> Self:
        names = tuple(name for name, place in origins if place in range(*self.against))
        return replace(self, field_names=names)

    def numbered(self, entries: Mapping[str, int]) -> Self:
        field = sorted(entries[name] for name in self.field_names if name in entries)
        return replace(self, field=tuple(field))

    def ranked(self, lineup: Iterable[int]) -> list[int]:
        return [entry for entry in lineup if entry not in self.field]

    def meetings(
        self, before: list[Company], entries: Sequence[int], sizes: Sizes, seed: str
    ) -> Meetings:
        candidates, size = self.ranked(entries), sizes.seats - 1
        if not candidates or len(self.field) < size:
            raise BadInput(
                f"too few bots: a gauntlet needs a candidate and a field of {size}, and "
                f"{len(candidates)} and {len(self.field)} can play"
            )
        if table_count(len(self.field), size, sizes.max_tables) == comb(len(self.field), size):
            companies = list(combinations(self.field, size))
        else:
            kept = dict.fromkeys(company[1:] for company in before)
            companies = extend_sample(kept, self.field, size, sizes.max_tables, seed)
        # Named by who is at them, deals come back with a field's bot that was away for a round.
        return [((one, *some), _deals_of(some)) for some in companies for one in candidates]

    def possible_tables(self, entries: int, size: int) -> int:
        return (entries - len(self.field)) * comb(len(self.field), size - 1)


class Casual(RoundRobin, frozen=True, tag="play"):
    """One series with a person in seat 0. Only the first seating is played."""

    cannot_go_on: ClassVar[str] = "it holds one series from `referee play`, and has no more rounds"
    ends_early: ClassVar[bool] = True

    left_after: int | None = None  # how many hands were played, if the person left early


def _deals_of(company: Company) -> int:
    return int.from_bytes(sha256(repr(company).encode()).digest()[:6])


Design = RoundRobin | Duel | Gauntlet | Casual


def league_name(bots: Sequence[str]) -> str:
    return " v ".join(bots) if 0 < len(bots) <= 4 else f"League of {len(bots)}"


def gauntlet_name(field: Sequence[str]) -> str:
    return f"Gauntlet against {', '.join(field) if len(field) <= 3 else f'{len(field)} bots'}"
