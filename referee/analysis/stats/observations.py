"""What the statistics count as one independent result: all the seatings of one series."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from referee.schedule.measures import Measure
from referee.schedule.plan import Plan
from referee.store.records import Summary

Observation = dict[int, int]  # each entry's points, summed over the seatings


def observe(measure: Measure, block: list[Summary]) -> list[Observation]:
    """`block` is every match that played the same series."""
    observations = []
    for seatings in zip(*(summary.series for summary in block), strict=False):
        observation: Observation = {}
        for summary, series in zip(block, seatings, strict=True):
            for entry, earned in zip(summary.match.entries, measure.points(series), strict=True):
                observation[entry] = observation.get(entry, 0) + earned
        observations.append(observation)
    return observations


def whole_blocks(plan: Plan, summaries: Iterable[Summary]) -> Iterator[list[Summary]]:
    """From summaries in order of deals and block. One with a seating yet to finish is left out."""
    for (deals, _), group in groupby(summaries, lambda one: (one.match.deals, one.match.block)):
        block = list(group)
        if len(block) == plan.matches_sharing(deals):
            yield block
