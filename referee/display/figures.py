"""How the figures of a standing are written, in the terminal and on the pages alike."""

from collections.abc import Sequence
from math import ceil, floor, isclose

from referee.results.gauntlet import Estimate
from referee.results.standings import Pair, Standing
from referee.schedule.measures import Measure
from referee.schedule.plan import Plan


def wins_as_share(bot: Standing) -> str:
    return f"{bot.hands_won / bot.hands:.1%}" if bot.hands else "-"


def series_played(plan: Plan, pair: Pair) -> int:
    """As the standings count them. A pair's own count is of those from each seat."""
    return pair.series * plan.rules.players


def movement(bot: Standing) -> str:
    """Places gained since the last round."""
    if bot.moved is None:
        return "new"
    return f"{bot.moved:+}" if bot.moved else "="


def rank_range(bot: Standing) -> str:
    best, worst = bot.best_rank, bot.worst_rank
    return str(best) if best == worst else f"{best}-{worst}"


def interval_column(measure: Measure, estimates: Sequence[Estimate]) -> tuple[str, list[str]]:
    """Its heading and cells. A share's interval stops at its limit, and then ± would mislead."""
    if measure.percent and any(map(_is_cut_off, estimates)):
        return "95%\nrange", [_range(one) for one in estimates]
    return "95%\n±", [measure.write(_radius(one)) for one in estimates]


def _radius(estimate: Estimate) -> float | None:
    middle, low, high = estimate
    if middle is None or low is None or high is None:
        return None
    return max(middle - low, high - middle)


def _is_cut_off(estimate: Estimate) -> bool:
    middle, low, high = estimate
    if middle is None or low is None or high is None:
        return False
    return high - low >= 1 or not isclose(middle - low, high - middle, abs_tol=1e-9)


def _range(estimate: Estimate) -> str:
    _, low, high = estimate
    return "-" if low is None or high is None else f"{floor(100 * low)} to {ceil(100 * high)}%"
