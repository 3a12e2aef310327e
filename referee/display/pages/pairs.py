"""Head to head: the heat map of every pair, and one bot's list of opponents."""

from collections.abc import Iterable
from math import ceil
from typing import Any, NamedTuple

from referee.analysis.standings import League, Pair, Standing
from referee.display.pages.charts import Axis
from referee.display.text import count, plain

MAPPED_BOTS = 80
_SHADES = 4


class Cell(NamedTuple):
    shade: str
    gap: str
    told: str


class HeatMap(NamedTuple):
    bots: list[Standing]
    cells: dict[tuple[int, int], Cell]  # by the entries of the row's bot and the column's


def both_ways(league: League) -> list[Pair]:
    return [way for pair in league.pairs() for way in (pair, pair.swapped())]


def heat_map(league: League, pairs: list[Pair], axis: Axis) -> HeatMap:
    measure, bots = league.plan.measure, league.standings[:MAPPED_BOTS]
    mapped, usual = {bot.entry for bot in bots}, {bot.entry for bot in axis.bots}
    pairs = [pair for pair in pairs if {pair.bot.entry, pair.other.entry} <= mapped]
    scaled = [pair for pair in pairs if {pair.bot.entry, pair.other.entry} <= usual] or pairs
    # Scaled by the very widest gap, a large league would be pale all over.
    gaps = sorted(abs(pair.advantage) for pair in scaled if pair.advantage) or [1]
    wide = gaps[len(gaps) * 9 // 10]

    def cell(pair: Pair) -> Cell:
        depth = min(_SHADES, ceil(_SHADES * abs(pair.advantage) / wide))
        gap = measure.write(pair.advantage, signed=True)
        span = "" if pair.low is None else f" ({measure.span(pair.low, pair.high)})"
        told = f"{gap}{span} over {count(pair.series, 'series', 'series')}"
        return Cell(f"{_lean(pair)} d{depth}", gap, told)

    return HeatMap(bots, {(pair.bot.entry, pair.other.entry): cell(pair) for pair in pairs})


def opponents(
    league: League, pairs: list[Pair], axis: Axis, bots: Iterable[Standing]
) -> dict[str, Any]:
    """What opponents.js lists for each of these bots, in the order of the table."""
    measure, usual = league.plan.measure, {bot.entry for bot in axis.bots}
    place = {bot.entry: place for place, bot in enumerate(league.standings)}
    met: dict[int, list[Pair]] = {bot.entry: [] for bot in bots}
    for pair in sorted(pairs, key=lambda pair: place[pair.other.entry]):
        if pair.bot.entry in met:
            met[pair.bot.entry].append(pair)

    def rows(own: list[Pair]) -> list[list[Any]]:
        scaled = [pair for pair in own if pair.other.entry in usual] or own
        ends = max((abs(end) for pair in scaled for end in _ends(pair)), default=0)
        # After a few series the intervals are so wide that they would hide every gap.
        reach = min(ends, 3 * max((abs(pair.advantage) for pair in scaled), default=0)) or ends or 1
        return [
            [
                place[pair.other.entry],
                _lean(pair),
                measure.write(pair.advantage, signed=True),
                measure.span(pair.low, pair.high),
                pair.series,
                [round(50 + 50 * max(-1, min(1, end / reach))) for end in _ends(pair)],
            ]
            for pair in own
        ]

    return {
        "bots": [[bot.entry, bot.rank, plain(bot.bot)] for bot in league.standings],
        "met": {entry: rows(own) for entry, own in met.items()},
    }


def _lean(pair: Pair) -> str:
    side = "ahead" if pair.advantage > 0 else "behind" if pair.advantage < 0 else "level"
    return side if pair.settled else f"{side} unclear"


def _ends(pair: Pair) -> list[float]:
    return [pair.advantage if end is None else end for end in (pair.low, pair.advantage, pair.high)]
