"""Tables, the blocks of series that they play, and the record of one match."""

from collections.abc import Iterable, Iterator
from itertools import count

from msgspec import Struct

from referee.game.chance import Seeded
from referee.game.match import Deals

MAX_MATCHES = 2_000_000  # that one change may plan, since each is a row before it is played


class Table(Struct, frozen=True, array_like=True, gc=False):
    """Some entries, each in one version. It keeps its number through all rounds."""

    number: int
    deals: int  # tables with the same number here get the same cards
    entries: tuple[int, ...]
    versions: tuple[int, ...]

    @property
    def seats(self) -> set[tuple[int, int]]:
        """Each entry with its version."""
        return set(zip(self.entries, self.versions, strict=True))


class Block(Struct, frozen=True, order=True, gc=False):
    """Some series, which every seating of a table plays as one match.

    Blocks and series are counted over all rounds, so a number is never used for other cards.
    """

    number: int
    first_series: int
    series: int


class MatchRecord(Struct, frozen=True, array_like=True, gc=False):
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


def blocks_after(earlier: Iterable[Block], series: int, series_per_match: int) -> Iterator[Block]:
    """The blocks in which to play so many more series."""
    last = max(earlier, default=Block(-1, 0, 0))
    start = last.first_series + last.series
    for number, done in enumerate(range(0, series, series_per_match), last.number + 1):
        yield Block(number, start + done, min(series_per_match, series - done))


def matches_of(
    blocks: Iterable[tuple[Table, Block]], seed: str, round: int = 1, first: int = 0
) -> Iterator[MatchRecord]:
    """Every seating of each block, with ids from `first` on."""
    ids = count(first)
    for table, block in blocks:
        place = f"order/{table.deals}/{block.number // 2}"
        order = Seeded(seed, place).shuffled(list(zip(table.entries, table.versions, strict=True)))
        if block.number % 2:
            order.reverse()
        entries, versions = zip(*order, strict=True)
        for seating in range(len(order)):
            yield MatchRecord(
                id=next(ids),
                round=round,
                table=table.number,
                deals=table.deals,
                block=block.number,
                seating=seating,
                first_series=block.first_series,
                series=block.series,
                entries=entries[seating:] + entries[:seating],
                versions=versions[seating:] + versions[:seating],
            )
