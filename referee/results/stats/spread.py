"""Bots' means, how much their results vary alone and together, and the errors that follow.

A bot's mean is the mean of its tables' means; tables that share deals count as one. Who plays whom
is fixed by the schedule, so only the variation within a table is chance, and each table has its
own. Where that cannot be told, the variation between a bot's tables stands in, which is larger.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import chain, combinations, combinations_with_replacement
from math import fsum, sqrt
from operator import mul
from statistics import fmean
from typing import NamedTuple

Weights = Mapping[int, float]  # of bots, in a sum of their results


class Error(NamedTuple):
    """The standard error of an estimate."""

    size: float
    freedom: float
    observations: int


class Sums:
    """Over one table's observations."""

    __slots__ = ("n", "products", "totals")

    def __init__(self) -> None:
        self.n = 0
        self.totals: dict[int, int] = defaultdict(int)  # in the order of the bots
        self.products: dict[tuple[int, int], int] = defaultdict(int)

    def variance(self, weights: Weights) -> float:
        """Of the mean of a weighted sum. Bots that are not here are left out."""
        here = [bot for bot in weights if bot in self.totals]
        squares = sum(
            weights[one] * weights[other] * self.together(one, other)
            for one in here
            for other in here
        )
        return max(0.0, squares) / (self.n**2 * (self.n - 1))

    def mean(self, weights: Weights) -> float:
        return sum(weight * self.totals.get(bot, 0) for bot, weight in weights.items()) / self.n

    def together(self, one: int, other: int) -> int:
        product = self.products[min(one, other), max(one, other)]
        return self.n * product - self.totals[one] * self.totals[other]


class _Parts(NamedTuple):
    """Sums over tables, from which an `Error` follows by Welch and Satterthwaite."""

    variance: float = 0.0
    squares: float = 0.0  # each variance squared, over its degrees of freedom
    observations: int = 0
    tables: int = 0
    shallowness: float = 0.0

    @classmethod
    def of(cls, tables: Iterable[Sums], weights: Weights) -> "_Parts":
        parts = cls()
        for table in tables:
            variance = table.variance(weights)
            parts = parts.plus(cls(variance, variance**2 / (table.n - 1), table.n, 1, 1 / table.n))
        return parts

    def plus(self, other: "_Parts", times: int = 1) -> "_Parts":
        return _Parts(*(a + times * b for a, b in zip(self, other, strict=True)))  # type: ignore[arg-type]


class Spread:
    def __init__(self, step: float) -> None:
        """`step` is the least by which two observations could well differ."""
        self._step = step
        self._tables: dict[int, Sums] = {}
        self._tables_of: dict[int, list[Sums]] = defaultdict(list)
        self._shared: dict[tuple[int, int], list[Sums]] = defaultdict(list)
        self._own: dict[int, _Parts | None] = {}
        self._between: dict[int, tuple[float, Error | None]] = {}

    def add(self, deals: int, observation: Mapping[int, int]) -> None:
        self.extend(deals, {bot: (x,) for bot, x in observation.items()})

    def extend(self, deals: int, observations: Mapping[int, Sequence[int]]) -> None:
        """Adds several at once: each bot's points in each of them."""
        seen = sorted(observations.items())
        if not seen or not seen[0][1]:
            return
        if (sums := self._tables.get(deals)) is None:
            sums = Sums()
            sums.totals.update(dict.fromkeys(sorted(observations), 0))
            self.adopt(deals, sums)
        sums.n += len(seen[0][1])
        self._own.clear()
        self._between.clear()
        for bot, x in seen:
            sums.totals[bot] += sum(x)
        for (one, x), (other, y) in combinations_with_replacement(seen, 2):
            sums.products[one, other] += sum(map(mul, x, y))

    def adopt(self, deals: int, sums: Sums) -> None:
        """Takes the sums of deals that it has not seen, and makes no copy of them."""
        self._tables[deals] = sums
        for bot in sums.totals:
            self._tables_of[bot].append(sums)
        for pair in combinations(sums.totals, 2):
            self._shared[pair].append(sums)
        self._own.clear()
        self._between.clear()

    def sums_of(self, deals: int) -> Sums | None:
        return self._tables.get(deals)

    def depth(self, deals: int) -> int:
        """How many observations these deals have."""
        return self._tables[deals].n if deals in self._tables else 0

    def tables(self) -> list[Sums]:
        """In an order that does not depend on when they were played."""
        return [self._tables[deals] for deals in sorted(self._tables)]

    def noise(self, bot: int) -> tuple[float, int]:
        """The variance of its mean at one table, on average, and its degrees of freedom."""
        tables = self._tables_of[bot]
        deep, own = [table for table in tables if table.n > 1], (bot, bot)
        if not deep:
            return 0.0, 0
        each = [(t.n * t.products[own] - t.totals[bot] ** 2) / (t.n * (t.n - 1)) for t in deep]
        of_one = fsum(each) / len(deep)
        return of_one * fmean([1 / t.n for t in tables]), sum([t.n - 1 for t in deep])

    def opponents(self) -> Counter[int]:
        """How many others each bot has met."""
        return Counter(chain.from_iterable(self._shared))

    def tables_played(self, bot: int) -> int:
        return len(self._tables_of[bot])

    def observations(self, bot: int) -> int:
        return sum(table.n for table in self._tables_of[bot])

    def mean(self, bot: int) -> Fraction | None:
        """Exact, so that ties stay ties."""
        return _exact_mean(self._tables_of[bot], bot)

    def pairs(self) -> list[tuple[int, int]]:
        return sorted(self._shared)

    def have_met(self, one: int, other: int) -> bool:
        return (min(one, other), max(one, other)) in self._shared

    def of_mean(self, bot: int) -> Error | None:
        parts = self._within(bot)
        return self._error(parts) if parts else self._across(bot)[1]

    def of_league_gap(self, one: int, other: int, *, partial: bool = False) -> Error | None:
        """Of the gap between two bots' means. If `partial`, they have tables yet to play."""
        first, second = self._within(one), self._within(other)
        if partial or not (first and second):
            return self._gap_across(one, other)
        shared = self._shared.get((min(one, other), max(one, other)), [])
        own, theirs = {one: 1 / first.tables}, {other: -1 / second.tables}
        parts = first.plus(second).plus(_Parts.of(shared, own | theirs))
        parts = parts.plus(_Parts.of(shared, own), -1).plus(_Parts.of(shared, theirs), -1)
        # What should cancel exactly, as for twins at one table, leaves a speck of rounding.
        if parts.variance < 1e-12 * (first.variance + second.variance):
            parts = parts._replace(variance=0.0)
        return self._error(parts)

    def shared_gap(self, one: int, other: int) -> tuple[int, float, Error | None]:
        """For one of `pairs`: how often they met, and the mean of `one` less `other` there."""
        shared = self._shared[one, other]
        count = sum(table.n for table in shared)
        gap = float((_exact_mean(shared, one) or 0) - (_exact_mean(shared, other) or 0))
        if all(table.n > 1 for table in shared):
            weights = {one: 1 / len(shared), other: -1 / len(shared)}
            return count, gap, self._error(_Parts.of(shared, weights))
        return count, gap, self._of_tables(shared, {one: 1, other: -1})[1]

    def _within(self, bot: int) -> _Parts | None:
        if bot not in self._own:
            tables = self._tables_of[bot]
            known = tables and all(table.n > 1 for table in tables)
            self._own[bot] = _Parts.of(tables, {bot: 1 / len(tables)}) if known else None
        return self._own[bot]

    def _across(self, bot: int) -> tuple[float, Error | None]:
        if bot not in self._between:
            self._between[bot] = self._of_tables(self._tables_of[bot], {bot: 1})
        return self._between[bot]

    def _of_tables(self, tables: list[Sums], weights: Weights) -> tuple[float, Error | None]:
        """A mean and its error, with each table's mean as one result."""
        means, n = [table.mean(weights) for table in tables], len(tables)
        if n < 2:
            return sum(means), None
        middle, count = fmean(means), sum(table.n for table in tables)
        variance = sum((mean - middle) ** 2 for mean in means) / (n * (n - 1))
        return middle, Error(self.size(variance, count), n - 1, count)

    def _gap_across(self, one: int, other: int) -> Error | None:
        (x, first), (y, second) = self._across(one), self._across(other)
        if not (first and second):
            return None
        shared = self._shared.get((min(one, other), max(one, other)), [])
        together = sum((t.mean({one: 1}) - x) * (t.mean({other: 1}) - y) for t in shared)
        scale = sqrt(first.freedom * (first.freedom + 1) * second.freedom * (second.freedom + 1))
        variance = first.size**2 + second.size**2 - 2 * together / scale
        fewer = min(first, second, key=lambda error: error.freedom)
        return fewer._replace(size=self.size(variance, fewer.observations))

    def _error(self, parts: _Parts) -> Error:
        depth = parts.tables / parts.shallowness
        freedom: float = parts.observations - parts.tables
        if parts.variance > 1e-18 and parts.squares > 0:
            freedom = min(freedom, max(1, parts.variance**2 / parts.squares))
            # Their formula flatters a noisy table that has been calm so far. One table is exact.
            freedom = max(min(freedom, depth - 1), freedom - 0.5, 1)
        return Error(self.size(parts.variance, parts.observations), freedom, parts.observations)

    def size(self, variance: float, count: int) -> float:
        # No variation so far is no proof of none: about 3 observations in n could still differ.
        return sqrt(variance) if variance > 1e-18 else 1.5 * self._step / count


def _exact_mean(tables: list[Sums], bot: int) -> Fraction | None:
    by_depth: dict[int, int] = defaultdict(int)
    for table in tables:
        by_depth[table.n] += table.totals[bot]
    total = sum((Fraction(points, n) for n, points in by_depth.items()), Fraction())
    return total / len(tables) if tables else None
