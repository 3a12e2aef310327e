"""The order in which matches are played when bots are kept running. Their ids do not change.

A run is some matches, for one worker, that share a few bots. Each table's seatings stay together,
so that a table read during play has whole observations.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, count, islice

from referee.schedule.matches import MatchRecord
from referee.schedule.plan import Plan

_GROUP = 7  # bots. A run is the tables between two groups
_BLOCKS = 5  # of each table in one run


def runs(plan: Plan, kept: int) -> Iterator[list[MatchRecord]]:
    """`kept` is how many processes a worker can keep."""
    if not plan.design.table_by_table:
        yield from ([match] for match in plan.matches())
        return
    size, per_match = plan.rules.players, plan.series_per_match
    sizes = (size * fixture.block_count(per_match) for fixture in plan.fixtures)
    firsts = list(accumulate(sizes, initial=plan.first_match))
    blocks = [fixture.blocks(per_match) for fixture in plan.fixtures]
    together = _together(plan)
    for done in count(0, _BLOCKS):
        left = []
        for places in together:
            run: list[MatchRecord] = []
            for place in places:
                table = plan.table_numbered[plan.fixtures[place].table]
                for number, block in enumerate(islice(blocks[place], _BLOCKS), done):
                    run += plan.seatings(table, block, firsts[place] + size * number)
            if size * size > kept:  # each seating needs its own processes, and they do not all fit
                run.sort(key=lambda match: match.seating)
            if run:
                left.append(places)
                yield run
        if not (together := left):
            return


def _together(plan: Plan) -> list[list[int]]:
    """Places in the list of fixtures. Every bot gets on about equally fast."""
    if plan.rules.players > 2:
        return [[place] for place in range(len(plan.fixtures))]
    seated = {entry for table in plan.tables for entry in table.entries}
    row = {entry: place for place, entry in enumerate(sorted(seated))}
    groups = -(-len(row) // _GROUP)
    tiles = defaultdict(list)
    for place, fixture in enumerate(plan.fixtures):
        low, high = sorted(row[entry] for entry in plan.table_numbered[fixture.table].entries)
        one, other = low // _GROUP, high // _GROUP
        tiles[(one + other) % groups, one].append((high, low, place))
    return [[place for *_, place in sorted(tiles[key])] for key in sorted(tiles)]
