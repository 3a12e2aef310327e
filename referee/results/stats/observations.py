"""What the statistics count as one independent result: all the seatings of one series."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby

from referee.schedule.measures import Measure
from referee.schedule.plan import Plan
from referee.store.records import Summary

Observation = dict[int, int]  # each entry's points, summed over the seatings


def observe(measure: Measure, block: list[Summary]) -> list[Observation]:
    """`block` is every match that played the same series."""
    points = points_by_entry(measure, block)
    return [dict(zip(points, one, strict=True)) for one in zip(*points.values(), strict=True)]


def points_by_entry(measure: Measure, block: list[Summary]) -> dict[int, list[int]]:
    """The same as `observe`, as each entry's points in each observation."""
    seatings = defaultdict(list)
    for summary in block:
        by_seat = zip(*map(measure.points, summary.series), strict=True)
        for entry, points in zip(summary.match.entries, by_seat, strict=False):
            seatings[entry].append(points)
    whole = min([len(summary.series) for summary in block])
    return {e: [*map(sum, zip(*own, strict=False))][:whole] for e, own in seatings.items()}


def whole_blocks(plan: Plan, summaries: Iterable[Summary]) -> Iterator[list[Summary]]:
    """From summaries in order of deals and block. One with a seating yet to finish is left out."""
    for (deals, _), group in groupby(summaries, lambda one: (one.match.deals, one.match.block)):
        block = list(group)
        if len(block) == plan.matches_sharing(deals):
            yield block
