"""Whether one bot beats another, by a rule that may be checked after every block.

It is the asymptotic confidence sequence of Waudby-Smith and others. A plain 95% interval,
looked at as often, would name a winner between equal bots about a quarter of the time.
"""

from collections.abc import Iterable
from math import log, sqrt
from typing import Self

from referee.game.presets import resolve
from referee.game.rules import Rules
from referee.results import observations
from referee.tournament.plan import Plan
from referee.tournament.record import SeriesTotals, Summary

LEAST_SERIES = 30
_RHO_SQUARED = 0.0794
_DOUBT = 0.05


def default_margin(rules: Rules) -> float:
    return 0.05 if rules.target else 0.02 if rules.scoring == "wins" else round(_point(rules), 1)


def guard(rules: Rules) -> float:
    """The size of one imagined outlier, for versions that differ only in a rare choice."""
    if rules.target:
        return 1.0
    return (0.35 if rules.scoring == "wins" else 10 * _point(rules)) * sqrt(10 / rules.hands)


def _point(rules: Rules) -> float:
    """What one point of `classic` comes to under these rules."""
    if rules.countdown:
        return 0.1
    usual = resolve().card_values
    values = rules.card_values
    times = sum(values.values()) / len(values) / (sum(usual.values()) / len(usual))
    return 1.0 if 0.5 < times < 2 else max(0.1, times)


class Sequence:
    """An interval for the mean of some gaps that holds however often it is looked at."""

    def __init__(self, guard: float) -> None:
        self.count = 0
        self.mean = 0.0
        self._squares = guard**2

    def add(self, gap: float) -> None:
        self.count += 1
        before = gap - self.mean
        self.mean += before / self.count
        self._squares += before * (gap - self.mean)

    @property
    def interval(self) -> tuple[float, float] | None:
        n = self.count
        if n < LEAST_SERIES:
            return None
        grown = n * _RHO_SQUARED + 1
        width = 2 * grown / (n * n * _RHO_SQUARED) * log(sqrt(grown) / _DOUBT)
        radius = sqrt(self._squares / (n - 1) * width)
        return self.mean - radius, self.mean + radius

    def verdict(self, margin: float) -> str:
        low, high = self.interval or (-float("inf"), float("inf"))
        if -margin <= low and high <= margin:
            return "equal"
        return "better" if low > 0 else "worse" if high < 0 else "undecided"


class Judge:
    """Takes a duel's whole blocks in schedule order, so `--jobs` cannot sway the verdict."""

    def __init__(self, plan: Plan) -> None:
        assert plan.duel
        self.plan = plan
        self.margin = plan.duel.margin
        self.hands = 0
        self.faults = [0, 0]
        self._max_hands = plan.duel.max_hands
        self._gaps = Sequence(guard(plan.rules))
        self._unpunished = Sequence(0)

    @classmethod
    def of(cls, plan: Plan, summaries: Iterable[Summary]) -> Self:
        judge = cls(plan)
        for block in observations.whole_blocks(plan, summaries):
            judge.add(block)
        return judge

    def add(self, block: list[Summary]) -> None:
        plan = self.plan
        scale = observations.sign(plan) / (observations.unit(plan) * plan.rules.players)
        forgiven = [Summary(s.id, s.seats, [*map(self._forgive, s.series)]) for s in block]
        for gaps, summaries in ((self._gaps, block), (self._unpunished, forgiven)):
            for observation in observations.observe(plan, summaries):
                gaps.add((observation.get(0, 0) - observation.get(1, 0)) * scale)
        for summary in block:
            for series in summary.series:
                self.hands += series.hands
                for seat, count in zip(summary.seats, series.faults, strict=True):
                    if seat.bot < 2:
                        self.faults[seat.bot] += count

    @property
    def advantage(self) -> float:
        return self._gaps.mean

    @property
    def advantage_without_faults(self) -> float:
        return self._unpunished.mean

    @property
    def interval(self) -> tuple[float, float] | None:
        interval = self._gaps.interval
        if interval and self.plan.ranked_by == "series":
            return max(-1.0, interval[0]), min(1.0, interval[1])
        return interval

    @property
    def verdict(self) -> str:
        return self._gaps.verdict(self.margin)

    @property
    def over(self) -> bool:
        used_up = self.hands >= self._max_hands or self._gaps.count >= self.plan.series
        return used_up or self.verdict != "undecided"

    @property
    def decided_by_faults(self) -> bool:
        """Whether what faults cost makes up half of a winning gap, or more."""
        won = self.verdict in ("better", "worse")
        return won and self.advantage_without_faults / self.advantage <= 0.5

    def _forgive(self, series: SeriesTotals) -> SeriesTotals:
        cost = self.plan.rules.sign * self.plan.limits.fault_penalty
        totals = [t + cost * n for t, n in zip(series.totals, series.faults, strict=True)]
        return SeriesTotals(series.hands, totals, series.won, [0] * len(totals))
