"""Student's t distribution, without the half second that importing scipy costs."""

from functools import cache
from math import exp, lgamma, log, log1p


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
    low, high = 0.0, 2.0
    while two_tails(high, freedom) > chance:
        low, high = high, high * 2
    for _ in range(32):
        middle = (low + high) / 2
        low, high = (middle, high) if two_tails(middle, freedom) > chance else (low, middle)
    return high


def _fraction(a: float, b: float, x: float) -> float:
    """1 + d1/(1 + d2/(1 + …)), worked back from a term too deep to matter."""
    value = 1.0
    for m in range(60, 0, -1):
        step = a + 2 * m
        value = 1 + m * (b - m) * x / ((step - 1) * step) / value
        value = 1 - (a + m - 1) * (a + b + m - 1) * x / ((step - 2) * (step - 1)) / value
    return value
