"""The league table and its uncertainty, from match summaries alone."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import combinations, groupby
from math import lcm
from typing import NamedTuple, Self

from referee.analysis import observations
from referee.analysis.spread import Spread
from referee.analysis.t_distribution import critical
from referee.game.series import series_winners
from referee.schedule.measures import within
from referee.schedule.plan import Plan
from referee.store.connection import Damaged
from referee.store.reader import Results
from referee.store.records import Summary

DOUBT = 0.05


@dataclass
class Standing:
    entry: int
    bot: str
    hands: int = 0
    total: int = 0
    hands_won: int = 0
    series: dict[str, int] = field(default_factory=lambda: {"won": 0, "drawn": 0, "lost": 0})
    faults: int = 0
    points: int = 0  # as in `observations`
    mean: float | None = None
    low: float | None = None
    high: float | None = None
    rank: int = 0
    best_rank: int = 0
    worst_rank: int = 0


class Pair(NamedTuple):
    """Two bots at the tables they shared. `advantage` is positive when `bot` is ahead."""

    bot: Standing
    other: Standing
    series: int
    advantage: float
    low: float | None
    high: float | None

    @property
    def settled(self) -> bool:
        return self.low is not None and self.high is not None and self.low * self.high > 0

    def swapped(self) -> "Pair":
        low, high = (None if end is None else 0 - end for end in (self.high, self.low))
        return Pair(self.other, self.bot, self.series, 0 - self.advantage, low, high)


class Tally:
    """Running sums, which take matches in any order."""

    def __init__(self, plan: Plan, names: Mapping[int, str]) -> None:
        self.plan, self.measure = plan, plan.measure
        self.by_entry = {entry: Standing(entry, names[entry]) for entry in plan.lineup}
        self.bots = list(self.by_entry.values())
        self.matches = self.hands = self.decisions = self.no_winner = 0

    def add(self, summary: Summary) -> Summary:
        plan = self.plan
        if not self.by_entry.keys() >= {*summary.match.entries}:
            raise Damaged(f"match {summary.match.id} seats a bot that is not in its round")
        seated = [self.by_entry[entry] for entry in summary.match.entries]
        self.matches += 1
        self.decisions += sum(seat.decisions for seat in summary.seats)
        for series in summary.series:
            self.hands += series.hands
            self.no_winner += series.hands - sum(series.won)
            winners = series_winners(plan.rules, series.totals, series.faults)
            best = "won" if len(winners) == 1 else "drawn"
            for seat, points in enumerate(self.measure.points(series)):
                bot = seated[seat]
                bot.hands += series.hands
                bot.total += series.totals[seat]
                bot.hands_won += series.won[seat]
                bot.faults += series.faults[seat]
                bot.points += points
                bot.series[best if seat in winners else "lost"] += 1
        for bot in seated:
            bot.mean = bot.points / max(1, sum(bot.series.values()) * self.measure.unit)
        return summary


class League(Tally):
    """`standings` is in order of rank."""

    def __init__(self, plan: Plan, names: Mapping[int, str], summaries: Iterable[Summary]) -> None:
        """The summaries must be in order of deals and block."""
        super().__init__(plan, names)
        self._spread = Spread(self.measure.step)
        # Where tables share deals, a bot at several of them plays each series that many times.
        shared = Counter((table.deals, entry) for table in plan.tables for entry in table.entries)
        common = lcm(*shared.values())
        self._weights = {entry: common // times for (_, entry), times in shared.items()}
        self._unit = self.measure.unit * plan.rules.players * common
        blocks = observations.whole_blocks(plan, map(self.add, summaries))
        for _, table in groupby(blocks, key=lambda block: block[0].match.deals):
            self._spread.add_table(self._observe(table))
        self.standings = sorted(self.bots, key=self._order)
        self._set_ranks()
        self._set_intervals()
        self._set_rank_ranges()

    @classmethod
    def of(cls, results: Results) -> Self:
        return cls(results.plan, results.names, results.summaries())

    def pairs(self) -> list[Pair]:
        """Each pair that has met, the higher in the table first, in the table's order."""
        row = {bot.entry: row for row, bot in enumerate(self.standings)}
        pairs = []
        for one, other in self._spread.pairs():
            series, gap, error = self._spread.shared_gap(one, other)
            gap = self.measure.sign * gap / self._unit + 0.0  # adding turns -0.0 into 0.0
            low = high = None
            if error:
                radius = error.radius() / self._unit
                low, high = within(self.measure.gap_range, gap, radius)
            pair = Pair(self.by_entry[one], self.by_entry[other], series, gap, low, high)
            pairs.append(pair if row[one] < row[other] else pair.swapped())
        return sorted(pairs, key=lambda pair: (row[pair.bot.entry], row[pair.other.entry]))

    def _observe(self, blocks: Iterable[list[Summary]]) -> Iterator[observations.Observation]:
        for block in blocks:
            for observation in observations.observe(self.measure, block):
                yield {bot: points * self._weights[bot] for bot, points in observation.items()}

    def _order(self, bot: Standing) -> tuple[bool, float]:
        return bot.mean is None, -self.measure.sign * (bot.mean or 0)

    def _set_ranks(self) -> None:
        rank = 1
        for _, group in groupby(self.standings, key=self._order):
            equals = list(group)
            for bot in equals:
                bot.rank = rank
            rank += len(equals)

    def _set_intervals(self) -> None:
        for bot in self.bots:
            if bot.mean is not None and (error := self._spread.of_mean(bot.entry)):
                radius = error.radius() / self._unit
                bot.low, bot.high = within(self.measure.mean_range, bot.mean, radius)

    def _set_rank_ranges(self) -> None:
        """Holm's method over all pairs, so that every range is right at once 95% of the time."""
        for bot in self.bots:
            bot.best_rank, bot.worst_rank = 1, len(self.bots)
        rated = [bot for bot in self.standings if bot.low is not None]
        doubtful = []
        for ahead, behind in combinations(rated, 2):
            size, freedom = self._spread.of_league_gap(ahead.entry, behind.entry)
            gap = abs((ahead.mean or 0) - (behind.mean or 0)) * self._unit
            doubtful.append((gap / size, freedom, ahead, behind))
        while doubtful:
            chance, before, doubtful = DOUBT / len(doubtful), doubtful, []
            for test in before:
                t, freedom, ahead, behind = test
                if t > critical(chance, freedom):
                    ahead.worst_rank -= 1
                    behind.best_rank += 1
                else:
                    doubtful.append(test)
            if len(doubtful) == len(before):
                return
