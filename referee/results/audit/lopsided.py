"""Pairs whose gap is far from what their results against other bots predict.

A pair's own few series say too little about its noise. With four, and 500 pairs to judge, only a
gap of nearly 30 standard errors would be sure. So its noise is pooled with that of the other gaps
of the same two bots. It is not pooled over the league, since some bots are noisier than the rest.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations
from math import sqrt
from statistics import fmean, harmonic_mean, median, median_high, median_low
from typing import NamedTuple

from referee.game.faults import charged
from referee.game.match import SeriesTotals
from referee.results.stats.bounds import DOUBT, Bounds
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
# The most degrees of freedom that other gaps count for, since a pair's noise may be its own. With
# many more, one freak series in four could list a pair.
_MOST_BORROWED = 30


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


class _Gap(NamedTuple):
    """One bot's advantage over another, in points."""

    advantage: float
    error: Error
    series: float  # at tables of one length, this many would give the same error


_Gaps = dict[int, dict[int, _Gap]]


class _Noise(NamedTuple):
    """How much a gap varies from one series to the next, whatever the length of its tables."""

    squares: float
    freedom: float

    @classmethod
    def of(cls, *gaps: _Gap) -> "_Noise":
        squares = sum(gap.error.size**2 * gap.series * gap.error.freedom for gap in gaps)
        return cls(squares, sum(gap.error.freedom for gap in gaps))

    @property
    def variance(self) -> float:
        return self.squares / self.freedom

    def without(self, part: "_Noise") -> "_Noise":
        return _Noise(max(0, self.squares - part.squares), self.freedom - part.freedom)


class _Prediction(NamedTuple):
    """Of the gap between two bots."""

    low: float
    high: float
    variance: float


class _Level(NamedTuple):
    """A bot's advantage over a middling one."""

    advantage: float
    variance: float


def weigh_pairs(plan: Plan, summaries: Iterable[Summary]) -> Balance:
    measure = PlayScore(plan)
    unit = measure.unit * plan.rules.players
    gaps, met = _gaps(plan, measure, summaries)
    predictions, found = dict(_predictions(gaps)), []
    noises = {bot: _Noise.of(*own.values()) for bot, own in gaps.items()}
    usual = fmean(noise.variance for noise in noises.values()) if noises else 0
    for (one, other), (low, high, variance) in predictions.items():
        gap = gaps[one][other].advantage
        surprise = max(gap - high, low - gap)
        if surprise < measure.least_surprise * unit:
            continue
        error = _pooled(gaps[one][other], noises[one], noises[other], usual)
        error = error._replace(size=sqrt(error.size**2 + variance))
        # Settling plays on by the bots' means, and never by a pair's surprise, so these hold.
        radius = Bounds().radius(error, DOUBT / len(predictions))
        if surprise - radius > measure.sure_surprise * unit:
            advantage, expected = gap / unit, (low + high) / 2 / unit
            if advantage > expected:
                found.append(Lopsided(one, other, advantage, expected))
            else:
                found.append(Lopsided(other, one, 0 - advantage, 0 - expected))
    found.sort(key=lambda pair: pair.expected - pair.advantage)
    return Balance(len(predictions), found, met - len(predictions))


def _pooled(gap: _Gap, one: _Noise, other: _Noise, usual: float) -> Error:
    """The error of a gap, given the noise of each of its bots and the variance of a usual one.

    Two noisy bots are noisier together than either is with others. Two calm ones get no such
    credit, since they may be calm only against bots that play as they do.
    """
    own = _Noise.of(gap)
    one, other = one.without(own), other.without(own)
    elsewhere = max(one.variance, other.variance, one.variance + other.variance - usual)
    borrowed = min(one.freedom, other.freedom, _MOST_BORROWED)
    pooled = _Noise(own.squares + elsewhere * borrowed, own.freedom + borrowed)
    return gap.error._replace(size=sqrt(pooled.variance / gap.series), freedom=pooled.freedom)


def _predictions(gaps: _Gaps) -> Iterator[tuple[tuple[int, int], _Prediction]]:
    """By witnesses, third bots that met both, unless the two met mostly different opponents."""
    levels: dict[int, _Level] = {}
    for one, other in ((low, high) for low in gaps for high in gaps[low] if low < high):
        witnesses = gaps[one].keys() & gaps[other]
        opponents = min(len(gaps[one]), len(gaps[other]))
        if opponents >= LEAST_OPPONENTS and 2 * len(witnesses) < opponents:
            levels = levels or _levels(gaps)
            yield (one, other), _by_levels(levels[one], levels[other])
        elif len(witnesses) >= LEAST_WITNESSES:
            yield (one, other), _by_witnesses(gaps, one, other, witnesses)


def _by_witnesses(gaps: _Gaps, one: int, other: int, witnesses: set[int]) -> _Prediction:
    """A median, since one of the two may have an arrangement with a witness.

    For the same reason, of two middle witnesses the kinder is believed.
    """
    seen = [(gaps[one][third], gaps[other][third]) for third in witnesses]
    predicted = [first.advantage - second.advantage for first, second in seen]
    noise = fmean(first.error.size**2 + second.error.size**2 for first, second in seen)
    variance = _MEDIAN_VARIANCE * noise / len(seen)
    return _Prediction(median_low(predicted), median_high(predicted), variance)


def _by_levels(one: _Level, other: _Level) -> _Prediction:
    gap = one.advantage - other.advantage
    return _Prediction(gap, gap, one.variance + other.variance)


def _levels(gaps: _Gaps) -> dict[int, _Level]:
    """Each is the median of what a bot's gaps and its opponents' levels make it."""
    level = dict.fromkeys(gaps, 0.0)
    for _ in range(_SWEEPS):
        for bot, own in gaps.items():
            level[bot] = median(gap.advantage + level[other] for other, gap in own.items())
    noise = {bot: fmean(gap.error.size**2 for gap in own.values()) for bot, own in gaps.items()}
    return {bot: _Level(level[bot], _MEDIAN_VARIANCE * noise[bot] / len(gaps[bot])) for bot in gaps}


def _gaps(plan: Plan, measure: PlayScore, summaries: Iterable[Summary]) -> tuple[_Gaps, int]:
    """Each bot's advantage over each that it has met, in points, and how many pairs have met."""
    spread = Spread(measure.step)
    for block in whole_blocks(plan, summaries):
        for table in {summary.match.table for summary in block}:
            for seen in observe(measure, [one for one in block if one.match.table == table]):
                spread.add(table, seen)
    depths = defaultdict(list)
    for sums in spread.tables():
        for two in combinations(sorted(sums.totals), 2):
            depths[two].append(sums.n)
    gaps: _Gaps = defaultdict(dict)
    for one, other in (pairs := spread.pairs()):
        _, gap, error = spread.shared_gap(one, other)
        if error:
            series = len(depths[one, other]) * harmonic_mean(depths[one, other])
            gaps[one][other] = _Gap(measure.sign * gap, error, series)
            gaps[other][one] = _Gap(-measure.sign * gap, error, series)
    return gaps, len(pairs)
