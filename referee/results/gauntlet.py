"""How each candidate of a gauntlet did: against the first one named, and against the field."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, SupportsFloat

from referee.results.standings import League, Pair, Standing
from referee.results.stats.observations import Observation, observe
from referee.results.stats.spread import Error, Spread
from referee.schedule.measures import within
from referee.store.records import Summary


class Estimate(NamedTuple):
    """Positive when the candidate is better."""

    value: float | None = None
    low: float | None = None
    high: float | None = None

    @property
    def sign(self) -> int:
        """0 unless it is surely one or the other."""
        return ((self.low or 0) > 0) - ((self.high or 0) < 0)

    @property
    def verdict(self) -> Literal["better", "worse", "unsure", "early"]:
        if self.low is None:
            return "early"
        return "better" if self.sign > 0 else "worse" if self.sign < 0 else "unsure"


class Mark(NamedTuple):
    gap: Estimate
    advantage: Estimate


class FieldGaps:
    """Each candidate against each bot of the field, at the candidate's own tables."""

    def __init__(self, league: League, summaries: Iterable[Summary], field: list[int]) -> None:
        self._league, self._field, self._spread = league, field, Spread(league.measure.step)
        for table, seen in _by_table(league, summaries):
            self._spread.add(table, seen)

    def of(self, candidate: int) -> list[Pair]:
        league = self._league
        unit = league.measure.unit * league.plan.rules.players
        pairs = (league.pair_in(self._spread, unit, candidate, other) for other in self._field)
        return [pair for pair in pairs if pair]


def marks(league: League, summaries: Iterable[Summary]) -> dict[int, Mark]:
    """By entry."""
    leads, size = _leads(league, summaries), league.plan.rules.players
    unit = league.measure.unit * size * (size - 1)
    return {
        bot.entry: Mark(
            _gap(league, bot, league.bots[0]),
            _estimate(league, leads.mean(bot.entry), leads.of_mean(bot.entry), unit),
        )
        for bot in league.bots
    }


def _gap(league: League, bot: Standing, first: Standing) -> Estimate:
    """They had the same cards against the same field, so most of the chance cancels."""
    if bot.mean is None or first.mean is None:
        return Estimate()
    if bot is first:
        return Estimate(0.0, 0.0, 0.0)
    _, error = league.gap(bot, first) or (0, None)
    return _estimate(league, (bot.mean - first.mean) * league.unit, error, league.unit)


def _leads(league: League, summaries: Iterable[Summary]) -> Spread:
    """Each candidate's points over each other seat's at its own tables, summed."""
    size, leads = league.plan.rules.players, Spread(league.measure.step)
    candidates = {bot.entry for bot in league.bots}
    for table, seen in _by_table(league, summaries):
        for entry in candidates.intersection(seen):
            leads.add(table, {entry: size * seen[entry] - sum(seen.values())})
    return leads


def _by_table(league: League, summaries: Iterable[Summary]) -> Iterator[tuple[int, Observation]]:
    """The league's own observations join the tables that share deals. These keep them apart."""
    waiting: dict[tuple[int, int], list[Summary]] = defaultdict(list)
    for summary in summaries:
        match = summary.match
        block = waiting[match.table, match.block]
        block.append(summary)
        if len(block) == league.plan.rules.players:
            for seen in observe(league.measure, waiting.pop((match.table, match.block))):
                yield match.table, seen


def _estimate(
    league: League, points: SupportsFloat | None, error: Error | None, unit: int
) -> Estimate:
    if points is None:
        return Estimate()
    value = league.measure.sign * float(points) / unit + 0.0  # adding turns -0.0 into 0.0
    if error is None:
        return Estimate(value)
    radius = league.bounds.radius(error) / unit
    return Estimate(value, *within(league.measure.gap_range, value, radius))
