"""What the statistics count as one independent result: all the seatings of one series.

Points are whole numbers, so that equal bots come out exactly equal.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby

from referee.game.series import series_winners
from referee.tournament.plan import Plan
from referee.tournament.record import SeriesTotals, Summary

WHOLE_SERIES = 840  # any number of seats up to 8 can share it evenly
Observation = dict[int, int]  # each bot's points, summed over the seatings


def points(plan: Plan, series: SeriesTotals) -> list[int]:
    """What each seat adds to its bot's `mean`: its total, or its share of the win."""
    if plan.ranked_by == "score":
        return series.totals
    winners = series_winners(plan.rules, series.totals, series.faults)
    seats = range(len(series.totals))
    return [WHOLE_SERIES // len(winners) if seat in winners else 0 for seat in seats]


def unit(plan: Plan) -> int:
    """The points of one seating of one series that make a `mean` of 1."""
    return plan.rules.hands if plan.ranked_by == "score" else WHOLE_SERIES


def sign(plan: Plan) -> int:
    """Multiply a `mean` by this, and more is better."""
    return plan.rules.sign if plan.ranked_by == "score" else 1


def observe(plan: Plan, block: list[Summary]) -> list[Observation]:
    """`block` is every match that played the same series."""
    observations = []
    for seatings in zip(*(summary.series for summary in block), strict=False):
        observation: Observation = {}
        for summary, series in zip(block, seatings, strict=True):
            for seat, earned in zip(summary.seats, points(plan, series), strict=True):
                observation[seat.bot] = observation.get(seat.bot, 0) + earned
        observations.append(observation)
    return observations


def whole_blocks(plan: Plan, summaries: Iterable[Summary]) -> Iterator[list[Summary]]:
    """From summaries in schedule order. A block with a seating yet to finish is left out."""
    size = plan.matches_per_block
    for _, group in groupby(summaries, key=lambda summary: summary.id // size):
        block = list(group)
        if len(block) == size:
            yield block
