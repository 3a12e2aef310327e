"""The order in which matches are played. Their ids do not change.

A run is some matches, for one worker, that share a few bots. Each table's seatings stay together,
so that a table read during play has whole observations.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate, count, groupby, islice

from referee.schedule.matches import Block, MatchRecord
from referee.schedule.plan import Plan

_GROUP = 7  # bots. A run is the tables between two groups
_BLOCKS = 5  # of each table in one run


def runs(plan: Plan, kept: int) -> Iterator[list[MatchRecord]]:
    """`kept` is how many processes a worker can keep, or 0 if no bot is to be kept."""
    design = plan.design
    if design.table_by_table and design.shares_deals:
        ordered = _side_by_side(plan, kept)
    elif design.table_by_table and (kept or plan.opponents):
        ordered = _by_group(plan, kept)
    else:
        ordered = ([match] for match in plan.matches())
    return ordered if kept else ([match] for run in ordered for match in run)


def _side_by_side(plan: Plan, kept: int) -> Iterator[list[MatchRecord]]:
    """A block counts only once every table with its deals has played it, so they keep in step.

    Each of those tables needs processes of its own. If they cannot all be kept, then after the
    first few blocks a table plays several at a time, so that fewer processes are started.
    """
    size, firsts = plan.rules.players, _first_ids(plan)
    tables = [plan.table_numbered[fixture.table] for fixture in plan.fixtures]

    def blocks(place: int) -> Iterator[tuple[tuple[int, ...], int, Block]]:
        deals, fixture = tables[place].deals, plan.fixtures[place]
        singly = not kept or size * plan.matches_sharing(deals) <= kept
        for block in fixture.blocks(plan.series_per_match):
            stage = min(block.number, _BLOCKS - 1) + block.number // _BLOCKS
            first = firsts[place] + size * (block.number - fixture.first_block)
            yield (stage, deals, block.number if singly else 0, place), first, block

    merged = heapq.merge(*map(blocks, range(len(tables))))
    for (*_, place), some in groupby(merged, lambda one: one[0]):
        run = [m for _, first, block in some for m in plan.seatings(tables[place], block, first)]
        yield sorted(run, key=lambda match: match.seating) if size * size > kept else run


def _first_ids(plan: Plan) -> list[int]:
    """Of each fixture's matches."""
    blocks = (fixture.block_count(plan.series_per_match) for fixture in plan.fixtures)
    return list(accumulate((plan.rules.players * n for n in blocks), initial=plan.first_match))


def _by_group(plan: Plan, kept: int) -> Iterator[list[MatchRecord]]:
    size, per_match, firsts = plan.rules.players, plan.series_per_match, _first_ids(plan)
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
            if 0 < kept < size * size:  # each seating needs its own processes, and not all fit
                run.sort(key=lambda match: match.seating)
            if run:
                left.append(places)
                yield run
        if not (together := left):
            return


def _together(plan: Plan) -> list[list[int]]:
    """Places in the list of fixtures. Every bot gets on about equally fast."""
    if plan.opponents and (plan.rules.players > 2 or _is_sparse(plan)):
        return _least_advanced_first(plan, _GROUP if plan.rules.players == 2 else 1)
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


def _is_sparse(plan: Plan) -> bool:
    """Whether two groups would have too few tables between them to be worth a run."""
    seated = {entry for table in plan.tables for entry in table.entries}
    return _GROUP * len(plan.fixtures) < len(seated) ** 2


def _least_advanced_first(plan: Plan, most: int) -> list[list[int]]:
    """Each run is some tables of the bot that has got least far, so that it starts only once."""
    companies = [plan.table_numbered[fixture.table].entries for fixture in plan.fixtures]
    left: dict[int, set[int]] = defaultdict(set)
    for place, company in enumerate(companies):
        for entry in company:
            left[entry].add(place)
    done, together = Counter[int](), []
    queue = sorted((0, entry) for entry in left)
    while queue:
        was, entry = heapq.heappop(queue)
        if was == done[entry]:
            behind = sorted(left[entry], key=lambda p: (sum(done[e] for e in companies[p]), p))
            together.append(behind[:most])
            for place in behind[:most]:
                for seated in companies[place]:
                    left[seated].remove(place)
                    done[seated] += 1
        if left[entry]:
            heapq.heappush(queue, (done[entry], entry))
    return together
