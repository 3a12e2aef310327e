"""Pairs whose gap is far from what their results against other bots predict."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from math import sqrt
from statistics import fmean, median, median_high, median_low
from typing import NamedTuple

from referee.game.faults import charged
from referee.game.match import SeriesTotals
from referee.results.stats.bounds import DOUBT, AnytimeBounds, Bounds
from referee.results.stats.observations import observe, whole_blocks
from referee.results.stats.spread import Error, Spread
from referee.schedule.measures import Score
from referee.schedule.plan import Plan
from referee.store.records import Summary

LEAST_WITNESSES = 2  # with one, any of the three pairs could be the odd one
LEAST_OPPONENTS = 4  # for a level
_SWEEPS = 10
_LEAST_MARGINS = 5
_STYLE_MARGINS = 2  # the samples' honest gaps miss their predictions by nearly this much
_MEDIAN_VARIANCE = 1.57  # as a multiple of a mean's
_FINENESS = 2520  # so that a series' score a hand can be a whole number

_Gaps = dict[int, dict[int, tuple[float, Error]]]


class PlayScore(Score):
    """Score a hand without fault penalties, even for series that run to a target.

    Shares of series stop at 100%, so their gaps are far from adding up.
    """

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan.rules)
        self.unit, self.step = _FINENESS, -(-_FINENESS // plan.rules.hands)
        self.least_surprise = _LEAST_MARGINS * self.margin
        self.sure_surprise = _STYLE_MARGINS * self.margin
        self._charging = plan.rules, plan.limits.fault_penalty

    def points(self, series: SeriesTotals) -> list[int]:
        return [
            round(charged(total, -faults, *self._charging) * self.unit / series.hands)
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
    unjudged: int  # pairs that met


class _Prediction(NamedTuple):
    """Of the gap between two bots."""

    low: float
    high: float
    error: Error  # of the real gap's distance from it


class _Level(NamedTuple):
    """A bot's advantage over a middling one, and the noise of its gaps."""

    advantage: float
    variance: float  # of one gap
    gaps: int
    freedom: float


def weigh_pairs(plan: Plan, summaries: Iterable[Summary]) -> Balance:
    measure = PlayScore(plan)
    unit = measure.unit * plan.rules.players
    bounds = AnytimeBounds(measure.guard * unit) if plan.sequential else Bounds()
    gaps, met = _gaps(plan, measure, summaries)
    predictions, found = dict(_predictions(gaps)), []
    for (one, other), (low, high, error) in predictions.items():
        gap = gaps[one][other][0]
        surprise = max(gap - high, low - gap)
        if surprise < measure.least_surprise * unit:
            continue
        if surprise - bounds.radius(error, DOUBT / len(predictions)) > measure.sure_surprise * unit:
            advantage, expected = gap / unit, (low + high) / 2 / unit
            if advantage > expected:
                found.append(Lopsided(one, other, advantage, expected))
            else:
                found.append(Lopsided(other, one, 0 - advantage, 0 - expected))
    found.sort(key=lambda pair: pair.expected - pair.advantage)
    return Balance(len(predictions), found, met - len(predictions))


def _predictions(gaps: _Gaps) -> Iterator[tuple[tuple[int, int], _Prediction]]:
    """By witnesses, third bots that met both, unless the two met mostly different opponents."""
    levels: dict[int, _Level] = {}
    for one, other in ((low, high) for low in gaps for high in gaps[low] if low < high):
        witnesses = gaps[one].keys() & gaps[other]
        opponents = min(len(gaps[one]), len(gaps[other]))
        if opponents >= LEAST_OPPONENTS and 2 * len(witnesses) < opponents:
            levels = levels or _levels(gaps)
            yield (one, other), _by_levels(levels[one], levels[other], gaps[one][other][1])
        elif len(witnesses) >= LEAST_WITNESSES:
            yield (one, other), _by_witnesses(gaps, one, other, witnesses)


def _by_witnesses(gaps: _Gaps, one: int, other: int, witnesses: set[int]) -> _Prediction:
    """A median, since one of the two may have an arrangement with a witness.

    For the same reason, of two middle witnesses the kinder is believed.
    """
    seen, error = (
        [(gaps[one][third], gaps[other][third]) for third in witnesses],
        gaps[one][other][1],
    )
    predicted = [first - second for (first, _), (second, _) in seen]
    noise = fmean(first.size**2 + second.size**2 for (_, first), (_, second) in seen)
    size = sqrt(error.size**2 + _MEDIAN_VARIANCE * noise / len(seen))
    return _Prediction(median_low(predicted), median_high(predicted), error._replace(size=size))


def _by_levels(one: _Level, other: _Level, error: Error) -> _Prediction:
    """A few series tell too little of their own noise for so many pairs, so all the tables do."""
    variance = max(error.size**2, one.variance, other.variance)
    variance += _MEDIAN_VARIANCE * (one.variance / one.gaps + other.variance / other.gaps)
    pooled = error._replace(size=sqrt(variance), freedom=min(one.freedom, other.freedom))
    return _Prediction(one.advantage - other.advantage, one.advantage - other.advantage, pooled)


def _levels(gaps: _Gaps) -> dict[int, _Level]:
    """Each is the median of what a bot's gaps and its opponents' levels make it."""
    level = dict.fromkeys(gaps, 0.0)
    for _ in range(_SWEEPS):
        for bot, own in gaps.items():
            level[bot] = median(gap + level[other] for other, (gap, _) in own.items())
    return {
        bot: _Level(
            level[bot],
            fmean(error.size**2 for _, error in own.values()),
            len(own),
            sum(error.freedom for _, error in own.values()),
        )
        for bot, own in gaps.items()
    }


def _gaps(plan: Plan, measure: PlayScore, summaries: Iterable[Summary]) -> tuple[_Gaps, int]:
    """Each bot's advantage over each that it has met, in points, and how many pairs have met."""
    spread = Spread(measure.step)
    for block in whole_blocks(plan, summaries):
        for table in {summary.match.table for summary in block}:
            for seen in observe(measure, [one for one in block if one.match.table == table]):
                spread.add(table, seen)
    gaps: _Gaps = defaultdict(dict)
    for one, other in (pairs := spread.pairs()):
        _, gap, error = spread.shared_gap(one, other)
        if error:
            gaps[one][other] = measure.sign * gap, error
            gaps[other][one] = -measure.sign * gap, error
    return gaps, len(pairs)
