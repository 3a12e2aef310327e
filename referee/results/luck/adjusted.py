"""Standings with luck taken out. They stand beside the real ones, which alone decide ranks."""

from typing import NamedTuple

from referee.errors import BadInput
from referee.game.rules import Rules
from referee.results.standings import League, Standing
from referee.schedule.measures import Adjusted, LuckyTotals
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


def with_luck(summary: Summary, luck: list[list[int]]) -> Summary:
    both = zip(summary.series, luck, strict=True)
    series = [LuckyTotals(one.hands, one.totals, one.won, one.faults, own) for one, own in both]
    return summary._replace(series=[*series])


def luck_in(summary: Summary) -> list[list[int]]:
    """Nothing, unless it is `with_luck`."""
    return [one.luck for one in summary.series if isinstance(one, LuckyTotals)]


def require_scores(rules: Rules) -> None:
    if rules.target:
        raise BadInput(
            f"--luck: these rules rank by series won (first to {rules.target:,}), and luck is "
            "measured in points a hand, which cannot be taken off a share of series"
        )
