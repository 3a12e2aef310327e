"""What only some pages ask for: a bot's opponents and neighbours, its rates and its profile."""

from collections.abc import Iterable
from typing import NamedTuple

from referee.game.faults import charged
from referee.results.findings.records import Findings
from referee.results.gauntlet import FieldGaps
from referee.results.standings import League, Pair, Standing, Tally
from referee.schedule.plan import Plan
from referee.store.reader import Results
from referee.store.records import Summary

_NEIGHBOURS = 3  # on either side
_FEW = 10  # bots, among which anyone finds their place at a glance


class OpponentGaps:
    """Each bot's gap to those that it really played. A duel has none, but for its verdict."""

    def __init__(self, findings: Findings, summaries: Iterable[Summary]) -> None:
        """The summaries are those of `findings.compared`. Only a gauntlet reads them."""
        self._findings = findings
        self._to_field = findings.gauntlet and FieldGaps(
            findings.compared, summaries, [*findings.gauntlet.field]
        )

    def of(self, entry: int) -> list[Pair]:
        findings = self._findings
        if self._to_field:
            return self._to_field.of(entry)
        pairs = findings.compared.pairs_of(entry) if findings.round_robin else []
        return sorted(pairs, key=lambda pair: findings.rows[pair.other.entry])


def neighbours_of(findings: Findings, entry: int) -> list[Standing]:
    """It and the bots around it in the standings, unless the league is small."""
    if len(findings.standings) <= _FEW:
        return []
    return [bot for bot in _around(findings, entry, _NEIGHBOURS) if bot.mean is not None]


def at_odds_with_rank(findings: Findings, entry: int) -> list[Pair]:
    """Its pairs with the bots next to it, where a pair alone is judged unlike the ranks."""
    league, found = findings.league, []
    for other in (bot.entry for bot in _around(findings, entry, 1) if bot.entry != entry):
        by_rank = ((entry, other) in league.apart) - ((other, entry) in league.apart)
        pair = league.pair(entry, other)
        if pair and pair.low is not None and pair.sign != by_rank:
            found.append(pair)
    return found


def _around(findings: Findings, entry: int, reach: int) -> list[Standing]:
    row = findings.rows[entry]
    return findings.standings[max(0, row - reach) : row + reach + 1]


class Rates(NamedTuple):
    """The figures that make up a mean. The two of points leave out the penalties for faults."""

    points_a_win: float
    points_a_loss: float
    hands_with_a_fault: float
    series_won: float


def rates_of(plan: Plan, bot: Standing) -> Rates:
    """For a bot that has played."""
    earned = without_faults(plan, bot)
    return Rates(
        earned / max(1, bot.hands_won),
        earned / max(1, bot.hands - bot.hands_won),
        bot.faults / bot.hands,
        bot.series["won"] / sum(bot.series.values()),
    )


def without_faults(plan: Plan, bot: Standing) -> int:
    """Its total, less the penalties for its faults."""
    return charged(bot.total, -bot.faults, plan.rules, plan.limits.fault_penalty)


class Profile:
    """A bot's thinking time, and its results by seat."""

    def __init__(self, plan: Plan) -> None:
        self.decisions = 0
        self.seconds = self.slowest = 0.0
        self.points = [0] * plan.rules.players
        self.series = [0] * plan.rules.players
        self._unit = plan.measure.unit

    @property
    def usual(self) -> float | None:
        """Seconds a decision."""
        return self.seconds / self.decisions if self.decisions else None

    @property
    def by_seat(self) -> list[float | None]:
        """Its plain mean from each seat alone, with no allowance for its opponents."""
        return [
            points / (series * self._unit) if series else None
            for points, series in zip(self.points, self.series, strict=True)
        ]


def profiles(plan: Plan, summaries: Iterable[Summary]) -> dict[int, Profile]:
    """By entry."""
    bots = {entry: Profile(plan) for entry in plan.lineup}
    points_in = plan.measure.points
    for summary in summaries:
        points = [*map(points_in, summary.series)]
        for seat, record in enumerate(summary.seats):
            bot = bots[record.bot]
            bot.decisions += record.decisions
            bot.seconds += record.seconds
            bot.slowest = max(bot.slowest, record.slowest)
            for earned in points:
                bot.points[seat] += earned[seat]
            bot.series[seat] += len(points)
    return bots


_TABLES_FITTED = 250_000  # each moment of an estimate is a whole fit, so a large league has fewer


class MeansSoFar(NamedTuple):
    hands: int
    means: dict[int, float | None]  # by entry; None until it has a whole observation


def history(
    results: Results, league: League, summaries: Iterable[Summary], most: int
) -> list[MeansSoFar]:
    """At evenly spaced matches, in the order in which they finished, ending with the last.

    The summaries are those that count, and `league` is what they come to.
    """
    tally, matches = Tally(results.plan, results.names), results.counted(as_finished=True)
    if results.plan.estimates:
        most = min(most, max(2, _TABLES_FITTED // len(results.plan.tables)))
    stops = {-(-len(matches) * step // most) for step in range(1, most + 1)} - {len(matches)}
    by_id, moments, hands = {one.match.id: one for one in summaries}, [], 0
    for done, match in enumerate(matches[: max(stops, default=0)], 1):
        tally.observe(by_id[match])
        hands += sum([series.hands for series in by_id[match].series])
        if done in stops:
            moments.append(MeansSoFar(hands, {b.entry: tally.mean_of(b.entry) for b in tally.bots}))
    if matches:
        moments.append(MeansSoFar(league.hands, {bot.entry: bot.mean for bot in league.bots}))
    return moments
