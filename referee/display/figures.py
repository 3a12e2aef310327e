"""How a run's means and gaps are written."""

from referee.tournament.plan import Plan


def mean(plan: Plan, value: float | None, *, signed: bool = False) -> str:
    """A score a hand, or a share of series as a percentage."""
    if value is None:
        return "-"
    sign = "+" if signed else ""
    if plan.ranked_by == "series":
        return f"{value:{sign}z.1%}"
    small = plan.rules.scoring == "wins" or plan.rules.countdown
    return f"{value:{sign}z.{3 if small else 2}f}"


def span(plan: Plan, low: float | None, high: float | None) -> str:
    if low is None:
        return "-"
    return f"{mean(plan, low, signed=True)} to {mean(plan, high, signed=True)}"


def measure(plan: Plan) -> str:
    """What a gap between two bots is counted in."""
    if plan.ranked_by == "series":
        return "of series"
    return "wins a hand" if plan.rules.scoring == "wins" else "points a hand"
