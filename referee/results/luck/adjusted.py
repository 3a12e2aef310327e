"""Standings with luck taken out. They stand beside the real ones, which alone decide ranks."""

from collections.abc import Iterable
from typing import NamedTuple

from referee.errors import BadInput
from referee.game.rules import Rules
from referee.results.standings import League, Standing
from referee.schedule.measures import Adjusted, LuckyTotals, luck_in
from referee.store.reader import Results
from referee.store.records import Summary


class Fortune(NamedTuple):
    luck: float | None  # a hand, positive when lucky
    adjusted: float | None
    adjusted_low: float | None
    adjusted_high: float | None


class Luck:
    def __init__(self, results: Results, summaries: list[Summary]) -> None:
        """`summaries` are those that count, each `with_luck`."""
        plan = results.plan
        self.summaries = summaries
        self.league = League(plan, results.names, summaries, Adjusted(plan.rules))

    def of(self, real: Standing) -> Fortune:
        bot = self.league.by_entry[real.entry]
        if real.mean is None or bot.mean is None:
            return Fortune(None, None, None, None)
        luck = self.league.measure.sign * (real.mean - bot.mean) + 0.0  # which is never -0.0
        return Fortune(luck, bot.mean, bot.low, bot.high)


def own_luck(results: Results, summaries: Iterable[Summary]) -> Luck | None:
    """What a duel or gauntlet that was played with `--luck` is judged by.

    It is stored with each match. An earlier release's duel has none, so it is worked out again from
    the open file, which cannot be done without numba.
    """
    if not results.plan.design.needs_luck or results.plan.rules.target:
        return None
    known = list(summaries)
    if not all(luck_in(one.series) for one in known):
        try:
            from referee.results.luck.cache import open_cache
            from referee.results.luck.weighing import dealt_in
        except BadInput:
            return None
        with open_cache() as cache:
            known = [
                with_luck(one, luck_in(one.series) or cache.luck_of(dealt_in(results, one.match)))
                for one in known
            ]
    return Luck(results, known)


def with_luck(summary: Summary, luck: list[list[int]]) -> Summary:
    both = zip(summary.series, luck, strict=True)
    return summary._replace(series=[LuckyTotals.of(one, own) for one, own in both])


def require_scores(rules: Rules) -> None:
    if rules.target:
        raise BadInput(
            f"--luck: these rules rank by series won (first to {rules.target:,}), and luck is "
            "measured in points a hand, which cannot be taken off a share of series"
        )
