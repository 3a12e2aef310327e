"""How much bots' results vary, alone and together, and the standard errors that follow.

Who plays whom is fixed by the schedule, so only the variation within a table is chance.
While some table has a single observation, the variation over all tables stands in for it.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import combinations_with_replacement
from math import sqrt
from typing import NamedTuple

from referee.analysis.t_distribution import critical


class Error(NamedTuple):
    """The standard error of a mean observation, with its degrees of freedom."""

    size: float
    freedom: int

    def radius(self, chance: float = 0.05) -> float:
        return self.size * critical(chance, self.freedom)


class _Sums:
    """Over the observations that two bots, x and y, share. A bot is also paired with itself."""

    __slots__ = ("gap", "n", "tables", "within", "within_gap", "x", "xy", "y")

    def __init__(self) -> None:
        self.n = self.tables = self.x = self.y = self.xy = 0
        self.gap = 0  # the sum of (x - y)²
        self.within = 0.0  # each table's covariance of x and y, times its observations
        self.within_gap = 0.0  # likewise the variance of x - y


class Spread:
    def __init__(self, step: float) -> None:
        """`step` is the least by which two observations could well differ."""
        self._step = step
        self._sums: dict[tuple[int, int], _Sums] = defaultdict(_Sums)
        self._by_table = True

    def add_table(self, observations: Iterable[Mapping[int, int]]) -> None:
        n = 0
        totals: dict[int, int] = defaultdict(int)
        products: dict[tuple[int, int], int] = defaultdict(int)
        for observation in observations:
            n += 1
            seen = sorted(observation.items())
            for bot, x in seen:
                totals[bot] += x
            for (one, x), (other, y) in combinations_with_replacement(seen, 2):
                products[one, other] += x * y
        self._by_table &= n != 1
        for (one, other), xy in products.items():
            x, y = totals[one], totals[other]
            gap = products[one, one] - 2 * xy + products[other, other]
            sums = self._sums[one, other]
            sums.n, sums.tables = sums.n + n, sums.tables + 1
            sums.x, sums.y, sums.xy, sums.gap = sums.x + x, sums.y + y, sums.xy + xy, sums.gap + gap
            sums.within += (n * xy - x * y) / max(1, n - 1)
            sums.within_gap += (n * gap - (x - y) ** 2) / max(1, n - 1)

    def pairs(self) -> list[tuple[int, int]]:
        return sorted(pair for pair in self._sums if pair[0] != pair[1])

    def of_mean(self, bot: int) -> Error | None:
        sums = self._sums.get((bot, bot))
        if not sums or sums.n < 2:
            return None
        return self._error(self._covariance(bot, bot), sums)

    def of_league_gap(self, one: int, other: int) -> Error:
        """Of the gap between two bots' means over all their tables. Both must have `of_mean`."""
        variance = self._covariance(one, one) + self._covariance(other, other)
        variance -= 2 * self._covariance(one, other)
        return self._error(
            variance, min(self._sums[one, one], self._sums[other, other], key=self._freedom)
        )

    def shared_gap(self, one: int, other: int) -> tuple[int, float, Error | None]:
        """For one of `pairs`: how often they met, and the mean of `one` less `other` there."""
        sums = self._sums[one, other]
        n, total = sums.n, sums.x - sums.y
        if n < 2:
            return n, total / n, None
        squares = sums.within_gap if self._by_table else (n * sums.gap - total**2) / (n - 1)
        return n, total / n, self._error(squares / n**2, sums)

    def _covariance(self, one: int, other: int) -> float:
        """Of two bots' means."""
        one, other = min(one, other), max(one, other)
        shared = self._sums.get((one, other))
        if not shared:
            return 0.0
        first, second = self._sums[one, one], self._sums[other, other]
        counts = first.n * second.n
        if self._by_table:
            return shared.within / counts
        about_means = (
            counts * shared.xy
            - first.n * second.x * shared.x
            - second.n * first.x * shared.y
            + shared.n * first.x * second.x
        ) / counts
        return about_means / sqrt(counts * (first.n - 1) * (second.n - 1))

    def _freedom(self, sums: _Sums) -> int:
        return sums.n - (sums.tables if self._by_table else 1)

    def _error(self, variance: float, sums: _Sums) -> Error:
        # No variation so far is no proof of none: about 3 observations in n could still differ.
        size = sqrt(variance) if variance > 1e-18 else 1.5 * self._step / sums.n
        return Error(size, self._freedom(sums))
