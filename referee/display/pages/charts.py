"""The figures behind the charts: the axis of the means, and the run's course."""

from math import ceil, floor, log10
from typing import Any

from referee.display.text import plain
from referee.results.findings import Findings
from referee.results.standings import Standing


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


def course(findings: Findings, axis: Axis) -> dict[str, Any]:
    """What history.js draws. The bots are in the order of the standings."""
    plan, moments = findings.plan, findings.history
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


def _rounded(mean: float | None) -> float | None:
    return None if mean is None else round(mean, 5)


def _extent(bots: list[Standing]) -> tuple[float, float]:
    ends = [end for bot in bots for end in (bot.low, bot.mean, bot.high) if end is not None]
    return min(ends, default=0), max(ends, default=0)
