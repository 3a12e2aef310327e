"""Which of thousands of means are told apart, without looking at each pair.

Bots with nearly the same error are grouped, and given an error no better than any of theirs. One
gap then decides every pair from two groups, and bisection counts the pairs that exceed it.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping
from itertools import combinations_with_replacement
from math import ceil, comb, floor, log

from referee.results.stats.bounds import DOUBT, Bounds
from referee.results.stats.round_robin import of_difference
from referee.results.stats.spread import Error

_SIZE_STEP, _COUNT_STEP = 1.04, 1.2
_STEPS_DOWN = 3  # each is valid alone, and later ones add next to nothing


class Apart:
    """Holds `(ahead, behind)` for the pairs of entries that Holm's method tells apart."""

    def __init__(
        self, scores: Mapping[int, float], errors: Mapping[int, Error], growths: Mapping[int, float]
    ) -> None:
        """A higher score is better. Only the entries in `errors` are compared.

        `growths` has those that played on, as `Bounds` takes it.
        """
        self._scores = scores
        numbers: dict[tuple[Error, float], int] = {}
        self._group = {
            entry: numbers.setdefault((_rounded(error), ceil(growths.get(entry, 0))), len(numbers))
            for entry, error in errors.items()
        }
        members = defaultdict(list)
        for entry, group in self._group.items():
            members[group].append(scores[entry])
        self._rising = [sorted(members[group]) for group in range(len(numbers))]
        self._falling = [[-score for score in reversed(some)] for some in self._rising]
        gaps = {
            (one, other): (of_difference(first[0], second[0]), max(first[1], second[1]))
            for (first, one), (second, other) in combinations_with_replacement(numbers.items(), 2)
        }
        self._needed = [[0.0] * len(numbers) for _ in numbers]
        pairs, found = comb(len(errors), 2), 0
        for _ in range(_STEPS_DOWN if pairs else 0):
            for (one, other), (error, growth) in gaps.items():
                radius = Bounds().radius(error, DOUBT / (pairs - found), growth)
                self._needed[one][other] = self._needed[other][one] = radius
            before, found = found, sum(map(self.behind, errors))
            if found in (before, pairs):
                break

    def __contains__(self, pair: object) -> bool:
        match pair:
            case (ahead, behind) if ahead in self._group and behind in self._group:
                needed = self._needed[self._group[ahead]][self._group[behind]]
                return self._scores[behind] < self._scores[ahead] - needed
        return False

    def behind(self, entry: int) -> int:
        """How many are surely behind it."""
        return self._below(self._rising, entry, self._scores[entry])

    def ahead(self, entry: int) -> int:
        return self._below(self._falling, entry, -self._scores[entry])

    def _below(self, groups: list[list[float]], entry: int, score: float) -> int:
        limits = [score - needed for needed in self._needed[self._group[entry]]]
        return sum(map(bisect_left, groups, limits))


def _rounded(error: Error) -> Error:
    size = _SIZE_STEP ** ceil(log(error.size, _SIZE_STEP))
    return Error(size, _down(error.freedom), 0)  # the count plays no part in a radius


def _down(count: float) -> float:
    return _COUNT_STEP ** floor(log(count, _COUNT_STEP))
