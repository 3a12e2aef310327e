"""A column of 95% intervals."""

from collections.abc import Sequence
from math import ceil, floor, isclose

from referee.results.gauntlet import Estimate
from referee.schedule.measures import Measure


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
