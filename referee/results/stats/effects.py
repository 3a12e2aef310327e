"""Fits a bot's mean at a table as its own effect plus the effect of each opponent there.

Opponents' effects are drawn towards their average as far as the results leave them in doubt. So
there is always one answer, even while some bots have no chain of tables to the others.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import add, itemgetter, mul

_ROUNDS = 8  # of weighing the effects against the noise, at most
_STEPS = 200  # of one solution, at most
_LEAST_PULL, _MOST_PULL = 0.01, 1000.0


class Effects:
    """Bots and tables are numbered from 0. A list with an item for each bot is in that order."""

    def __init__(self, bots: int, tables: Sequence[Mapping[int, float]], noise: float) -> None:
        """`tables` has each seated bot's mean. `noise` is what the cards add to its variance."""
        self._tables = tables
        # Each of these picks out the bots in one place, by table.
        self._seats = [*map(_picker, zip(*tables, strict=True))]
        self.tables_of: list[list[int]] = [[] for _ in range(bots)]
        for number, table in enumerate(tables):
            for bot in table:
                self.tables_of[bot].append(number)
        self._at_own_tables = [*map(_picker, self.tables_of)]
        self.met = [
            Counter([other for number in own for other in tables[number] if other != bot])
            for bot, own in enumerate(self.tables_of)
        ]
        results = [[tables[n][bot] for n in own] for bot, own in enumerate(self.tables_of)]
        self._plain = [sum(own) / (len(own) or 1) for own in results]
        self.on_others = [0.0] * bots
        self.variances = [0.0] * bots  # of the errors in `on_others`
        self.left = 1.0  # the share of the degrees of freedom that the fit leaves over
        # Each bot's own effect uses up one of its results.
        self.freedom = sum(len(own) - 1 for own in results if own)
        both = zip(results, self._plain, strict=True)
        if squares := sum((x - mean) ** 2 for own, mean in both for x in own):
            self._fit(squares, noise)
        company = self._by_bot(self._by_table(self.on_others))
        self.own = [
            plain - (company[bot] - self.on_others[bot]) for bot, plain in enumerate(self._plain)
        ]

    def residuals(self) -> list[list[float]]:
        """What the fit leaves unexplained, at each table of each bot."""
        together, tables = self._by_table(self.on_others), self._tables
        return [
            [tables[n][bot] - together[n] + self.on_others[bot] - self.own[bot] for n in own]
            for bot, own in enumerate(self.tables_of)
        ]

    def _fit(self, squares: float, noise: float) -> None:
        """`pull` is the unexplained variance over that of the effects. MacKay's rule finds it."""
        surplus = [
            sum(table.values()) - usual
            for table, usual in zip(self._tables, self._by_table(self._plain), strict=True)
        ]
        wanted = self._summed(surplus)
        counts = [len(own) for own in self.tables_of]
        evidence = [
            sum([times - times * times / counts[other] for other, times in met.items()])
            for met in self.met
        ]
        pull = 0.5
        for _ in range(_ROUNDS):
            self._solve(wanted, pull)
            shares = self._doubts(evidence, pull)
            used = min(sum(1 - share for share in shares), 0.95 * self.freedom)
            size = _dot(self.on_others, self.on_others)
            unexplained = squares - _dot(wanted, self.on_others) - pull * size
            variance = max(unexplained / (self.freedom - used), noise, 0.0)
            self.left = 1 - used / self.freedom
            self.variances = [share * variance / pull for share in shares]
            better = min(_MOST_PULL, max(_LEAST_PULL, variance * used / size)) if size else pull
            if abs(better - pull) < 0.05 * pull:
                return
            pull = better

    def _doubts(self, evidence: list[float], pull: float) -> list[float]:
        """The share of each effect's variance that the results leave unknown.

        An exact answer needs a matrix inverse. Here doubt about the other effects counts as more
        noise, which comes close for a schedule drawn at random.
        """
        blur = 1.0
        for _ in range(8):
            shares = [pull / (pull + known / blur) for known in evidence]
            blur = 1 + _dot(evidence, shares) / pull / self.freedom
        return shares

    def _solve(self, wanted: list[float], pull: float) -> None:
        """Least squares by conjugate gradients, starting from the last answer."""
        rest = _plus(wanted, -1, self._normal(self.on_others, pull))
        direction, size, enough = rest, _dot(rest, rest), 1e-8 * _dot(wanted, wanted)
        for _ in range(_STEPS):
            if size <= enough:
                return
            change = self._normal(direction, pull)
            step = size / _dot(direction, change)
            self.on_others = _plus(self.on_others, step, direction)
            rest = _plus(rest, -step, change)
            before, size = size, _dot(rest, rest)
            direction = _plus(rest, size / before, direction)

    def _normal(self, effects: list[float], pull: float) -> list[float]:
        """The left side of the normal equations, with the bots' own effects solved for."""
        together = self._by_table(effects)
        usual = self._by_table(self._by_bot(together))
        seats = float(len(self._seats))
        surplus = [seats * x - y for x, y in zip(together, usual, strict=True)]
        return _plus(self._summed(surplus), pull, effects)

    def _by_table(self, values: list[float]) -> list[float]:
        """The sum over each table's bots."""
        sums: Iterable[float] = self._seats[0](values) if self._seats else ()
        for pick in self._seats[1:]:
            sums = map(add, sums, pick(values))
        return list(sums)

    def _summed(self, values: list[float]) -> list[float]:
        """The sum over each bot's tables."""
        return [sum(pick(values)) for pick in self._at_own_tables]

    def _by_bot(self, values: list[float]) -> list[float]:
        """The mean over each bot's tables."""
        both = zip(self._summed(values), self.tables_of, strict=True)
        return [total / (len(own) or 1) for total, own in both]


def _picker(places: Sequence[int]) -> Callable[[list[float]], Sequence[float]]:
    """`itemgetter` is far quicker than a loop, but gives a tuple only for two places or more."""
    if len(places) > 1:
        return itemgetter(*places)
    return itemgetter(slice(places[0], places[0] + 1) if places else slice(0))


def _dot(one: list[float], other: list[float]) -> float:
    return float(sum(map(mul, one, other)))


def _plus(one: list[float], times: float, other: list[float]) -> list[float]:
    return [x + times * y for x, y in zip(one, other, strict=True)]
