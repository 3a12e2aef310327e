"""How the figures of a standing are written, in the terminal and on the pages alike."""

from collections.abc import Sequence
from math import ceil, floor, isclose

from referee.results.gauntlet import Estimate
from referee.results.standings import Standing
from referee.schedule.measures import Measure

WINS_CAVEAT = (
    "The referee finishes a hand for a bot that has a fault, and such a win is not the bot's own. "
    "So ≤ marks the most hands that the bot can have won by itself."
)


def own_wins(bot: Standing) -> int:
    """At most. Its stored count includes the hands that were won for it after a fault."""
    return min(bot.hands_won, max(0, bot.hands - bot.faults))


def wins_in_doubt(bot: Standing) -> bool:
    return bool(bot.faults and own_wins(bot))


def wins_as_count(bot: Standing) -> str:
    return "≤" * wins_in_doubt(bot) + str(own_wins(bot))


def wins_as_share(bot: Standing) -> str:
    return "≤" * wins_in_doubt(bot) + f"{own_wins(bot) / bot.hands:.1%}" if bot.hands else "-"


def movement(bot: Standing) -> str:
    """Places gained since the last round."""
    if bot.previous_rank is None:
        return "new"
    return f"{bot.previous_rank - bot.rank:+}" if bot.previous_rank != bot.rank else "="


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
