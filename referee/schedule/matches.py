"""Tables, the series that each is to play, and the record of one match."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from referee.game.match import Deals


class Table(Struct, frozen=True, array_like=True):
    """Some entries, each in one version. It keeps its number through all rounds."""

    number: int
    deals: int  # tables with the same number here get the same cards
    entries: tuple[int, ...]
    versions: tuple[int, ...]


class Block(Struct, frozen=True):
    """Some series, which every seating of a table plays as one match."""

    number: int
    first_series: int
    series: int


class Fixture(Struct, frozen=True, array_like=True):
    """The series that one table is to play in one round. Both are counted over all rounds."""

    table: int
    series: int
    first_series: int = 0
    first_block: int = 0

    def block_count(self, series_per_match: int) -> int:
        return -(-self.series // series_per_match)

    def blocks(self, series_per_match: int) -> Iterator[Block]:
        starts = range(0, self.series, series_per_match)
        for number, done in enumerate(starts, self.first_block):
            yield Block(number, self.first_series + done, min(series_per_match, self.series - done))


class MatchRecord(Struct, frozen=True, array_like=True):
    """Who sits where, in which version, with which deals. The seed is that of its round."""

    id: int
    round: int
    table: int
    deals: int
    block: int
    seating: int
    first_series: int
    series: int
    entries: tuple[int, ...]  # by seat
    versions: tuple[int, ...]

    def dealt_by(self, seed: str, duplicate: bool) -> Deals:
        own = "" if duplicate else f"/{self.table}/{self.seating}"
        numbers = range(self.first_series, self.first_series + self.series)
        places = {number: f"{self.deals}/{number}{own}" for number in numbers}
        return Deals(seed, places, f"bot/{self.deals}/{self.block}")


class Reached(NamedTuple):
    """How far one table has got."""

    series: int = 0  # that every seating has played
    next_series: int = 0
    next_block: int = 0
    torn: tuple[int, ...] = ()  # matches of blocks that some seating never played
    whole: frozenset[int] = frozenset()  # the other blocks
