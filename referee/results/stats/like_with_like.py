"""Compares two versions of a bot only in the company that both met, so the field cancels out."""

from collections.abc import Sequence
from statistics import fmean, variance

from referee.results.stats.round_robin import of_difference
from referee.results.stats.spread import Error, Spread

Points = Sequence[int]  # in each observation


def gain(companies: Sequence[tuple[Points, Points]], step: int) -> tuple[float, Error | None]:
    """The second's mean less the first's, in points. Each company counts once, as a table does.

    The two played different deals, so their errors are independent.
    """
    gaps, count = [fmean(new) - fmean(old) for old, new in companies], len(companies)
    before, after = Spread(step), Spread(step)
    if any(len(points) < 2 for both in companies for points in both):
        # The variation between companies stands in for that within them, and is larger.
        if count < 2:
            return gaps[0], None
        return fmean(gaps), Error(after.size(variance(gaps) / count, count), count - 1, count, 1)
    for number, (old, new) in enumerate(companies):
        before.extend(number, {0: old})
        after.extend(number, {0: new})
    first, second = before.of_mean(0), after.of_mean(0)
    return fmean(gaps), first and second and of_difference(first, second)
