"""Pairs whose gap is far from what their results against other bots predict."""

from collections import defaultdict
from collections.abc import Iterable
from math import sqrt
from statistics import fmean, median, median_high, median_low
from typing import NamedTuple

from referee.analysis.stats.bounds import DOUBT, AnytimeBounds, Bounds
from referee.analysis.stats.observations import observe, whole_blocks
from referee.analysis.stats.spread import Error, Spread
from referee.game.faults import charged
from referee.game.match import SeriesTotals
from referee.schedule.measures import Score
from referee.schedule.plan import Plan
from referee.store.records import Summary

LEAST_WITNESSES = 2  # with one, any of the three pairs could be the odd one
_LEAST_MARGINS = 5
_STYLE_MARGINS = 2  # the samples' honest gaps miss their predictions by nearly this much
_MEDIAN_VARIANCE = 1.57  # as a multiple of a mean's
_FINENESS = 2520  # so that a series' score a hand can be a whole number


class PlayScore(Score):
    """Score a hand without fault penalties, even for series that run to a target.

    Shares of series stop at 100%, so their gaps are far from adding up.
    """

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan.rules)
        self.unit, self.step = _FINENESS, -(-_FINENESS // plan.rules.hands)
        self.least_surprise = _LEAST_MARGINS * self.margin
        self.sure_surprise = _STYLE_MARGINS * self.margin
        self._terms = plan.rules, plan.limits.fault_penalty

    def points(self, series: SeriesTotals) -> list[int]:
        return [
            round(charged(total, -faults, *self._terms) * self.unit / series.hands)
            for total, faults in zip(series.totals, series.faults, strict=True)
        ]


class Lopsided(NamedTuple):
    """`bot` did better against `other` than expected."""

    bot: int
    other: int
    advantage: float
    expected: float


class Balance(NamedTuple):
    judged: int  # pairs
    lopsided: list[Lopsided]  # the most surprising first


def weigh_pairs(plan: Plan, summaries: Iterable[Summary]) -> Balance:
    """Each witness, a third bot that met both, predicts a pair's gap from its own two."""
    measure = PlayScore(plan)
    unit = measure.unit * plan.rules.players
    bounds = AnytimeBounds(measure.guard * unit) if plan.sequential else Bounds()
    gaps = _gaps(plan, measure, summaries)
    pairs = [
        (one, other, witnesses)
        for one in gaps
        for other in gaps[one]
        if one < other and len(witnesses := gaps[one].keys() & gaps[other]) >= LEAST_WITNESSES
    ]
    found = []
    for one, other, witnesses in pairs:
        gap, error = gaps[one][other]
        seen = [(gaps[one][third], gaps[other][third]) for third in witnesses]
        predicted = [first - second for (first, _), (second, _) in seen]
        # A median, since one of the two may have an arrangement with a witness. For the same
        # reason, of two middle witnesses the kinder is believed.
        surprise = max(gap - median_high(predicted), median_low(predicted) - gap)
        if surprise < measure.least_surprise * unit:
            continue
        noise = fmean(first.size**2 + second.size**2 for (_, first), (_, second) in seen)
        size = sqrt(error.size**2 + _MEDIAN_VARIANCE * noise / len(seen))
        radius = bounds.radius(error._replace(size=size), DOUBT / len(pairs))
        if surprise - radius > measure.sure_surprise * unit:
            advantage, expected = gap / unit, median(predicted) / unit
            if advantage > expected:
                found.append(Lopsided(one, other, advantage, expected))
            else:
                found.append(Lopsided(other, one, 0 - advantage, 0 - expected))
    return Balance(len(pairs), sorted(found, key=lambda pair: pair.expected - pair.advantage))


def _gaps(
    plan: Plan, measure: PlayScore, summaries: Iterable[Summary]
) -> dict[int, dict[int, tuple[float, Error]]]:
    """Each bot's advantage over each that it has met, in points."""
    spread = Spread(measure.step)
    for block in whole_blocks(plan, summaries):
        for table in {summary.match.table for summary in block}:
            for seen in observe(measure, [one for one in block if one.match.table == table]):
                spread.add(table, seen)
    gaps: dict[int, dict[int, tuple[float, Error]]] = defaultdict(dict)
    for one, other in spread.pairs():
        _, gap, error = spread.shared_gap(one, other)
        if error:
            gaps[one][other] = measure.sign * gap, error
            gaps[other][one] = -measure.sign * gap, error
    return gaps
