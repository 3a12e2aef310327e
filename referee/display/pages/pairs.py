"""Head to head: the heat map of every pair, and one bot's list of opponents."""

from collections.abc import Iterable
from itertools import combinations
from math import ceil
from typing import Any, NamedTuple

from referee.display.pages.charts import Axis
from referee.display.text import count, plain
from referee.results.findings import Findings
from referee.results.findings.duel import DuelFindings
from referee.results.standings import Pair, Standing

MAPPED_BOTS = 80
_SHADES = 4


class Cell(NamedTuple):
    shade: str
    gap: str
    told: str


class HeatMap(NamedTuple):
    bots: list[Standing]
    cells: dict[tuple[int, int], Cell]  # by the entries of the row's bot and the column's


def heat_map(findings: Findings, axis: Axis) -> HeatMap:
    """A duel has no cells, since its one gap is its verdict."""
    measure, bots = findings.measure, findings.standings[:MAPPED_BOTS]
    if isinstance(findings, DuelFindings):
        return HeatMap(bots, {})
    usual = axis.entries
    met = (findings.compared.pair(one.entry, other.entry) for one, other in combinations(bots, 2))
    pairs = [way for pair in met if pair for way in (pair, pair.swapped())]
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


def opponents(findings: Findings, axis: Axis, bots: Iterable[Standing]) -> dict[str, Any] | None:
    """What opponents.js lists for each of these bots, unless none of them has any."""
    met = {bot.entry: findings.opponents_of(bot.entry) for bot in bots}
    if not any(met.values()):
        return None
    measure, usual = findings.measure, axis.entries
    named = dict.fromkeys([*met, *(pair.other.entry for own in met.values() for pair in own)])
    place = {entry: place for place, entry in enumerate(named)}

    def label(entry: int) -> list[Any]:
        bot = findings.standing_of(entry)
        return [entry, bot.rank if bot else "-", plain(findings.names[entry])]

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
        "bots": [label(entry) for entry in named],
        "met": {entry: rows(own) for entry, own in met.items()},
    }


def _lean(pair: Pair) -> str:
    side = "ahead" if pair.advantage > 0 else "behind" if pair.advantage < 0 else "level"
    return side if pair.settled else f"{side} unclear"


def _ends(pair: Pair) -> list[float]:
    return [pair.advantage if end is None else end for end in (pair.low, pair.advantage, pair.high)]
