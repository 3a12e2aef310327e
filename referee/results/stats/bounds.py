"""How far chance can carry an estimate, given how its data were gathered."""

from collections.abc import Callable
from functools import cache
from math import erfc, exp, lgamma, log, log1p, sqrt
from statistics import NormalDist

from referee.results.stats.spread import Error

DOUBT = 0.05
_RHO_SQUARED = 0.0794  # makes anytime bounds tightest at about 100 series


class Bounds:
    """Student's, for a number of series that was fixed beforehand.

    A `growth` above 0 says that play could have stopped at any time since it had its planned
    length, and how many times that length it has now. The bound is then Robbins and Siegmund's,
    which holds however often anyone looks from that length on.
    """

    def radius(self, error: Error, chance: float = DOUBT, growth: float = 0) -> float:
        if growth:
            chance = erfc(sqrt((_first_boundary(chance) ** 2 + log(growth)) / 2))
        # Three figures of the degrees of freedom are plenty, and let the answers be cached.
        return error.size * critical(chance, float(f"{error.freedom:.3g}"))

    def chance(self, gap: float, error: Error, growth: float = 0) -> float:
        """Of so large a gap where there is none, or 1 if that is plainly above `DOUBT`."""
        t = abs(gap) / error.size
        if t < 1.9:
            return 1.0
        fixed = 0.0 if t > 12 and error.freedom > 30 else two_tails(t, error.freedom)
        if not (growth and fixed):
            return fixed
        return _ever_crosses(sqrt(max(0, NormalDist().inv_cdf(fixed / 2) ** 2 - log(growth))))


def _ever_crosses(first: float) -> float:
    """The chance that a mean is ever √(first² + ln growth) standard errors from the truth."""
    return erfc(first / sqrt(2)) + 2 * first * NormalDist().pdf(first)


@cache
def _first_boundary(chance: float) -> float:
    return _falls_to(chance, _ever_crosses)


def anytime_deviations(series: float, chance: float = DOUBT) -> float:
    """The radius, in standard errors, of the confidence sequence of Waudby-Smith and others."""
    grown = series * _RHO_SQUARED + 1
    return sqrt(2 * grown / (grown - 1) * log(sqrt(grown) / chance))


def two_tails(t: float, freedom: float) -> float:
    """The chance of a value further from 0 than `t`."""
    if t == 0:
        return 1.0
    a, b = freedom / 2, 0.5
    x = freedom / (freedom + t * t)
    rest = t * t / (freedom + t * t)  # 1 - x, without the cancellation
    log_x = -log1p(t * t / freedom)
    front = exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log_x + b * log(rest))
    # This is the incomplete beta function, whose fraction converges on one side of its mean.
    if x < (a + 1) / (a + b + 2):
        return front / (a * _fraction(a, b, x))
    return 1 - front / (b * _fraction(b, a, rest))


@cache
def critical(chance: float, freedom: float) -> float:
    """The `t` whose two tails hold this chance."""
    return _falls_to(chance, lambda t: two_tails(t, freedom))


def _falls_to(chance: float, tail: Callable[[float], float]) -> float:
    low, high = 0.0, 2.0
    while tail(high) > chance:
        low, high = high, high * 2
    for _ in range(32):
        middle = (low + high) / 2
        low, high = (middle, high) if tail(middle) > chance else (low, middle)
    return high


def _fraction(a: float, b: float, x: float) -> float:
    """1 + d1/(1 + d2/(1 + …)), worked back from a term too deep to matter."""
    value = 1.0
    for m in range(60, 0, -1):
        step = a + 2 * m
        value = 1 + m * (b - m) * x / ((step - 1) * step) / value
        value = 1 - (a + m - 1) * (a + b + m - 1) * x / ((step - 2) * (step - 1)) / value
    return value
