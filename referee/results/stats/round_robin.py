"""Estimates a full round robin from a sample of its tables.

A mean errs by the cards, by how the bot happens to suit the opponents that it drew, and by the
error in those opponents' effects. Its residuals show the first two together, and the variation
within its tables shows the first alone.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from math import comb, sqrt
from statistics import fmean

from referee.results.stats.effects import Effects
from referee.results.stats.spread import Error, Spread

# A few residuals say little, so what is usual in the league counts as this many more of them.
_BORROWED = 3


class FittedMeans:
    """In points. Only the bots in `among` are estimated, as if they alone had all met."""

    def __init__(self, spread: Spread, entries: Iterable[int], among: Collection[int]) -> None:
        self._spread, self._entries = spread, sorted(entries)
        self._place = place = {entry: number for number, entry in enumerate(self._entries)}
        self._among = {place[entry] for entry in among}
        self._tables = tables = spread.tables()
        self._seats = len(tables[0].totals) if tables else 0
        # By bot: the variance that the cards give its mean at a table, and that figure's freedom.
        self._noise = [spread.noise(entry) for entry in self._entries]
        known = [variance for variance, freedom in self._noise if freedom]
        self._usual_noise = fmean(known or [0])
        means = [{place[bot]: t.totals[bot] / t.n for bot in sorted(t.totals)} for t in tables]
        self._effects = fit = Effects(len(place), means, self._usual_noise)
        # How often each of the others sits at a table of the full round robin, for a given bot.
        self._share = (self._seats - 1) / max(1, len(among) - 1)
        everyone = sum(fit.on_others[bot] for bot in sorted(self._among))
        self.means = {
            self._entries[bot]: fit.own[bot] + self._share * (everyone - fit.on_others[bot])
            for bot in self._among
            if fit.tables_of[bot]
        }

    @cached_property
    def errors(self) -> dict[int, Error]:
        """By entry, for those with enough tables to tell."""
        fit = self._effects
        if fit.freedom * fit.left < 2:
            return {}
        unexplained = sum(x * x for own in self._residuals for x in own) / (fit.freedom * fit.left)
        suiting = max(0.0, unexplained - self._usual_noise)
        everyone = sum(fit.variances[bot] for bot in self._among)
        return {
            self._entries[bot]: self._error(bot, suiting, everyone - fit.variances[bot])
            for bot in self._among
            if len(fit.tables_of[bot]) > 1
        }

    def of_gap(self, one: int, other: int) -> Error | None:
        first, second = self.errors.get(one), self.errors.get(other)
        if not (first and second):
            return None
        shared = self._effects.met[self._place[one]][self._place[other]]
        return of_difference(self._widened(one, shared), self._widened(other, shared))

    def against_any(self, entry: int) -> Error:
        """Its error, so widened that `of_difference` is safe for it and any other bot."""
        return self._widened(entry, max(self._effects.met[self._place[entry]].values()))

    def _widened(self, entry: int, shared: int) -> Error:
        """At a table that two bots shared, one's good luck was the other's bad luck."""
        error, tables = self.errors[entry], len(self._effects.tables_of[self._place[entry]])
        return error._replace(size=error.size * sqrt(1 + self._opposition * shared / tables))

    @cached_property
    def _residuals(self) -> list[list[float]]:
        return self._effects.residuals()

    @cached_property
    def _opposition(self) -> float:
        """How far below 0 the correlation is between two bots' residuals at one table."""
        sums, squares = [0.0] * len(self._tables), 0.0
        for numbers, residuals in zip(self._effects.tables_of, self._residuals, strict=True):
            for number, x in zip(numbers, residuals, strict=True):
                sums[number] += x
                squares += x * x
        together = sum(x * x for x in sums) / squares - 1 if squares else 0
        return max(0.0, -together / (self._seats - 1))

    def _error(self, bot: int, usual_suiting: float, doubt_of_others: float) -> Error:
        fit, (noise, noise_freedom) = self._effects, self._noise[bot]
        count, own = len(fit.tables_of[bot]), (len(fit.tables_of[bot]) - 1) * fit.left
        borrowed = min(_BORROWED, fit.freedom * fit.left - own)
        usual = (noise if noise_freedom else self._usual_noise) + usual_suiting
        total = (sum(x * x for x in self._residuals[bot]) + borrowed * usual) / (own + borrowed)
        parts = [(total / count, own + borrowed)]
        due = comb(len(self._among) - 1, self._seats - 1)
        if not fit.met[bot].keys() <= self._among:
            # How it suits these few opponents in particular is unknown, or nearly so.
            suiting = max(usual_suiting, total - noise)
            parts.append((suiting * self._share, own + borrowed))
        elif noise_freedom:
            # The more of its tables it has played, the less it matters which those were.
            parts = [(total * (1 / count - 1 / due), own + borrowed), (noise / due, noise_freedom)]
        doubt = self._share**2 * doubt_of_others
        for other, times in fit.met[bot].items():
            wanted = self._share if other in self._among else 0
            doubt += ((wanted - times / count) ** 2 - wanted**2) * fit.variances[other]
        parts.append((max(0.0, doubt), fit.freedom * fit.left))
        seen = sum(self._tables[number].n for number in fit.tables_of[bot])
        size = self._spread.size(sum(variance for variance, _ in parts), seen)
        return Error(size, _freedom(parts), seen)


def of_difference(one: Error, other: Error) -> Error:
    parts = [(one.size**2, one.freedom), (other.size**2, other.freedom)]
    observations = min(one.observations, other.observations)
    return Error(sqrt(parts[0][0] + parts[1][0]), _freedom(parts), observations)


def _freedom(parts: Sequence[tuple[float, float]]) -> float:
    """Welch and Satterthwaite's for some variances, rounded down so that few values need a `t`."""
    squares = sum([variance**2 / freedom for variance, freedom in parts])
    if squares < 1e-36:
        return max(1, int(parts[0][1]))
    freedom = sum([variance for variance, _ in parts]) ** 2 / squares
    step = 0.5 if freedom < 10 else 2 if freedom < 40 else 10
    return min(200, max(1, freedom // step * step))
