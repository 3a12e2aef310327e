"""Whether one bot beats another, by a rule that may be checked after every block.

It is the asymptotic confidence sequence of Waudby-Smith and others. A plain 95% interval,
looked at as often, would name a winner between equal bots about a quarter of the time.
"""

from collections.abc import Iterable
from dataclasses import replace
from math import sqrt
from typing import Literal

from referee.game.faults import charged
from referee.game.match import SeriesTotals
from referee.results.stats import observations
from referee.results.stats.bounds import DOUBT, anytime_deviations, critical
from referee.schedule.designs import Duel
from referee.schedule.measures import Measure, within
from referee.schedule.plan import Plan
from referee.store.records import PlayedMatch, Summary

Finding = Literal["better", "worse", "equal", "undecided"]

LEAST_SERIES = 30


class RunningInterval:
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
    def radius(self) -> float | None:
        return None if self.count < LEAST_SERIES else self._error * anytime_deviations(self.count)

    @property
    def fixed_radius(self) -> float | None:
        """Student's, which holds only if the gaps had no say in how many there are."""
        return self.radius_at(DOUBT)

    def radius_at(self, chance: float) -> float | None:
        return None if self.count < 2 else self._error * critical(chance, self.count - 1)

    @property
    def _error(self) -> float:
        return sqrt(self._squares / (self.count - 1) / self.count)

    def verdict(self, margin: float) -> Finding:
        if (radius := self.radius) is None:
            return "undecided"
        low, high = self.mean - radius, self.mean + radius
        if -margin <= low and high <= margin:
            return "equal"
        return "better" if low > 0 else "worse" if high < 0 else "undecided"


class DuelJudge:
    """Takes whole blocks in schedule order, so that `--jobs` cannot sway the verdict."""

    def __init__(
        self,
        plan: Plan,
        duel: Duel,
        stored: Iterable[Summary] = (),
        measure: Measure | None = None,
        first_match: int = 0,
    ) -> None:
        self.measure, self.margin = measure or plan.measure, duel.margin
        self.rivals = list(plan.lineup)[:2]
        self.hands = 0
        self.faults = dict.fromkeys(self.rivals, 0)
        self._plan, self._max_hands = plan, duel.max_hands
        self._gaps = RunningInterval(plan.measure.guard)
        self._unpunished = RunningInterval(0)
        self._next = first_match
        self._early: dict[int, PlayedMatch] = {}
        for block in observations.whole_blocks(plan, stored):
            self.add(block)

    def take(self, played: PlayedMatch) -> list[PlayedMatch]:
        """Nothing past the block that decides the duel is kept."""
        match = played.summary.match
        self._early[match.id] = played
        size, kept = self._plan.matches_sharing(match.deals), []
        while not self.over and {*range(self._next, self._next + size)} <= self._early.keys():
            kept += [self._early.pop(self._next + place) for place in range(size)]
            self.add([one.summary for one in kept[-size:]])
        return kept

    def add(self, block: list[Summary]) -> None:
        measure, (first, second) = self.measure, self.rivals
        scale = measure.sign / (measure.unit * self._plan.rules.players)
        forgiven = [one._replace(series=[*map(self._forgive, one.series)]) for one in block]
        for gaps, summaries in ((self._gaps, block), (self._unpunished, forgiven)):
            for observation in observations.observe(measure, summaries):
                gaps.add((observation.get(first, 0) - observation.get(second, 0)) * scale)
        self._next += len(block)
        for summary in block:
            for series in summary.series:
                self.hands += series.hands
                for entry, count in zip(summary.match.entries, series.faults, strict=True):
                    if entry in self.faults:
                        self.faults[entry] += count

    @property
    def series(self) -> int:
        return self._gaps.count

    @property
    def so_far(self) -> str:
        interval = f" ({self.measure.span(*self.interval)})" if self.interval else ""
        gap = self.measure.write(self.advantage, signed=True)
        return f"{gap}{interval} after {self.hands:,} hands"

    @property
    def advantage(self) -> float:
        return self._gaps.mean

    @property
    def advantage_without_faults(self) -> float:
        return self._unpunished.mean

    @property
    def interval(self) -> tuple[float, float] | None:
        return self._around(self._gaps.radius)

    @property
    def fixed_interval(self) -> tuple[float, float] | None:
        """Only for a duel that used up its budget before its gap could have stopped it."""
        short = self.over and self._gaps.count < LEAST_SERIES
        return self._around(self._gaps.fixed_radius) if short else None

    def interval_at(self, chance: float) -> tuple[float, float] | None:
        """For one look, whose time the gap had no say in. It misses with this chance."""
        return self._around(self._gaps.radius_at(chance))

    def _around(self, radius: float | None) -> tuple[float, float] | None:
        return None if radius is None else within(self.measure.gap_range, self.advantage, radius)

    @property
    def verdict(self) -> Finding:
        return self._gaps.verdict(self.margin)

    @property
    def over(self) -> bool:
        used_up = self.hands >= self._max_hands or self._gaps.count >= self._plan.settings.series
        return used_up or self.verdict != "undecided"

    @property
    def decided_by_faults(self) -> bool:
        """Whether their penalties make up half of the gap or more, or made the bots equal."""
        if self.verdict == "equal":
            return abs(self.advantage_without_faults) > self.margin
        return bool(self.advantage) and self.advantage_without_faults / self.advantage <= 0.5

    def _forgive(self, series: SeriesTotals) -> SeriesTotals:
        rules, penalty = self._plan.rules, self._plan.limits.fault_penalty
        both = zip(series.totals, series.faults, strict=True)
        totals = [charged(total, -faults, rules, penalty) for total, faults in both]
        return replace(series, totals=totals, faults=[0] * len(totals))
