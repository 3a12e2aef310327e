"""The figures behind the charts: the means, the run's course, the top two, and the pairs."""

from collections.abc import Callable, Iterable
from itertools import combinations
from math import ceil, floor, log10
from typing import Any, NamedTuple

from referee.display import figures
from referee.display.text import plain
from referee.results.findings import Findings
from referee.results.findings.details import MeansSoFar, OpponentGaps, rates_of
from referee.results.standings import Pair, Standing

MAPPED_BOTS = 80
_SHADES = 4


class Bar(NamedTuple):
    bot: Standing
    text: str
    length: float  # from 0 to 1


class Cell(NamedTuple):
    shade: str
    gap: str
    told: str


class HeatMap(NamedTuple):
    bots: list[Standing]
    cells: dict[tuple[int, int], Cell]  # by the entries of the row's bot and the column's


class Axis:
    """Spans the bots' intervals. A bot whose faults put it far from the rest is left off it."""

    def __init__(self, findings: Findings) -> None:
        self._percent = findings.measure.percent
        played = [bot for bot in findings.standings if bot.mean is not None]
        clean = [bot for bot in played if not bot.faults]
        low, high = _extent(clean if len(clean) > 1 else played)
        room = high - low
        self.bots = [bot for bot in played if low - room <= (bot.mean or 0) <= high + room]
        self.entries = {bot.entry for bot in self.bots}
        low, high = _extent(self.bots)
        margin = (high - low) * 0.06 or 0.5
        self.low, self.high = low - margin, high + margin

    def at(self, value: float) -> str:
        """How far along it a value lies."""
        return f"{(value - self.low) / (self.high - self.low):.1%}"

    def ticks(self, most: int) -> list[tuple[str, str]]:
        """Round values, as (how far along, label)."""
        rough = (self.high - self.low) / most
        power = 10.0 ** floor(log10(rough))
        step = next(power * times for times in (1, 2, 5, 10) if power * times >= rough)
        values = [n * step for n in range(ceil(self.low / step), floor(self.high / step) + 1)]
        return [(self.at(x), f"{x * 100:g}%" if self._percent else f"{x:g}") for x in values]


def course(findings: Findings, axis: Axis, moments: list[MeansSoFar]) -> dict[str, Any]:
    """What history.js draws. The bots are in the order of the standings."""
    plan = findings.plan
    return {
        "measure": plan.measure.name,
        "sign": plan.measure.sign,
        "percent": plan.measure.percent,
        "hands": [moment.hands for moment in moments],
        "bots": [
            {
                "name": plain(bot.bot),
                "onScale": bot.entry in axis.entries,
                "means": [_rounded(moment.means[bot.entry]) for moment in moments],
            }
            for bot in findings.standings
        ],
    }


def comparison(findings: Findings) -> dict[str, list[Bar]]:
    """The top two side by side. The mean that the headline goes by comes first."""
    measure, bots = findings.measure, findings.contenders[:2]
    if not bots or any(bot.mean is None for bot in bots):
        return {}

    def bars(values: list[float], write: Callable[[float], str]) -> list[Bar]:
        most = max(map(abs, values)) or 1
        return [Bar(bot, write(x), abs(x) / most) for bot, x in zip(bots, values, strict=True)]

    rates, scoring = [rates_of(findings.plan, bot) for bot in bots], findings.plan.rules.scoring
    percent, points = "{:.1%}".format, "{:z.2f}".format
    adjusted = findings.judged_without_luck
    judged = [findings.compared_standings[bot.entry] if adjusted else bot for bot in bots]
    suffix = ", without luck" * adjusted
    rows = {measure.name + suffix: bars([bot.mean or 0 for bot in judged], measure.write)}
    if findings.gauntlet:
        leads = [findings.gauntlet.marks[bot.entry].advantage.value or 0 for bot in bots]
        shown = bars(leads, lambda lead: measure.write(lead, signed=True))
        # A long bar would make the bigger loss look like the bigger lead.
        rows["Lead over the field" + suffix] = [
            bar._replace(length=bar.length * (lead > 0))
            for bar, lead in zip(shown, leads, strict=True)
        ]
    rows["Hands won"] = bars([bot.hands_won / bot.hands for bot in bots], percent)
    if any(bot.faults for bot in bots):
        # The figures below would count the points of the referee's play as the bot's.
        return rows | {"Hands with a fault": bars([r.hands_with_a_fault for r in rates], percent)}
    if scoring == "penalty":
        rows["Penalty when it does not win"] = bars([one.points_a_loss for one in rates], points)
    elif scoring == "winner":
        rows["Score when it wins"] = bars([one.points_a_win for one in rates], points)
    if not measure.percent and not findings.gauntlet:
        rows["Series won"] = bars([one.series_won for one in rates], percent)
    return rows


def heat_map(findings: Findings, axis: Axis) -> HeatMap:
    """A duel has no cells, since its one gap is its verdict."""
    measure, bots = findings.measure, findings.standings[:MAPPED_BOTS]
    if findings.duel:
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
        told = f"{gap}{span} over {figures.series_played(findings.plan, pair):,} series"
        return Cell(f"{_lean(pair)} d{depth}", gap, told)

    return HeatMap(bots, {(pair.bot.entry, pair.other.entry): cell(pair) for pair in pairs})


def opponents(
    findings: Findings, gaps: OpponentGaps, axis: Axis, bots: Iterable[Standing]
) -> dict[str, Any] | None:
    """What opponents.js lists for each of these bots, unless none of them has any."""
    met = {bot.entry: gaps.of(bot.entry) for bot in bots}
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
                figures.series_played(findings.plan, pair),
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


def _rounded(mean: float | None) -> float | None:
    return None if mean is None else round(mean, 5)


def _extent(bots: list[Standing]) -> tuple[float, float]:
    ends = [end for bot in bots for end in (bot.low, bot.mean, bot.high) if end is not None]
    return min(ends, default=0), max(ends, default=0)
