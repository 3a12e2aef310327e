"""Whether the first places are settled, and the play-off that goes on while they are not.

A play-off goes in steps. Before each, the contenders are chosen again from all whose order is in
doubt, and they are fewer the more of the budget has gone. So one that was cut comes back if those
ahead of it fall away. A mean weighs a bot's tables equally, so a contender plays on at all of them.
Contenders do not share deals, since an opponent would see the same cards many times, and its own
tables would not be independent.
"""

from heapq import heapify, heapreplace
from math import comb, inf
from typing import Literal, NamedTuple

from referee.results.duel import LEAST_SERIES
from referee.results.standings import League, Standing
from referee.results.stats.bounds import DOUBT
from referee.schedule.opponents import more_for
from referee.schedule.plan import Settling
from referee.schedule.tables import Company

Reason = Literal["separation", "margin", "max_hands"]
_STEPS = 10  # a step takes at most one such part of the budget
_GROWTH = 0.5  # and adds at most this share to the contenders' series, in case that is enough
_FIRST_CHASERS, _LAST_CHASERS = 11, 1  # how many play on beside those who hold the places


class Places(NamedTuple):
    """The pairs, among and below the first places, that are not told apart."""

    equal: list[tuple[Standing, Standing]]
    open: list[tuple[Standing, Standing]]

    @property
    def reason(self) -> Reason:
        """Why play stopped, if it has."""
        return "max_hands" if self.open else "margin" if self.equal else "separation"


class Further(NamedTuple):
    """One step of a play-off."""

    tables: list[Company]
    series: dict[int, int]  # by table
    contenders: dict[int, int]  # the series that each has had so far


def may_take_a_prize(league: League) -> list[Standing]:
    """In order of rank."""
    return [bot for bot in league.standings if not bot.baseline]


def places(league: League, asked: Settling, *, may_play_on: bool = False) -> Places:
    """If play may go on, this look is the first of several, even for bots that have had none."""
    found, field = Places([], []), may_take_a_prize(league)
    chance = DOUBT / max(1, comb(len(league.bots), 2))
    for row, ahead in enumerate(field[: asked.places]):
        for behind in field[row + 1 :]:
            apart, growth = (
                (ahead.entry, behind.entry) in league.apart,
                league.growth(ahead, behind),
            )
            if apart and (growth or not may_play_on):
                continue
            gap, error = league.gap(ahead, behind) or (0, None)
            radius = league.bounds.radius(error, chance, growth or may_play_on) if error else inf
            if apart and abs(gap) > radius:
                continue
            enough = error is not None and error.observations >= LEAST_SERIES
            equal = enough and abs(gap) + radius <= asked.margin * league.unit
            (found.equal if equal else found.open).append((ahead, behind))
    return found


def further_play(league: League, asked: Settling) -> Further | None:
    """None means that settling is over."""
    plan = league.plan
    if not (league.hands and (chosen := contenders(league, asked))):
        return None
    had = {entry: league.spread.observations(entry) for entry in chosen}
    series = sum(sum(bot.series.values()) for bot in league.bots) / plan.rules.players
    hands_each = plan.rules.players * league.hands / series  # under a target, as it has been
    left = int((asked.max_hands - league.played_to_settle) / hands_each)
    step = min(asked.max_hands / _STEPS / hands_each, _GROWTH * sum(had.values()))
    room = min(left, max(int(step), len(chosen) * plan.settings.series))
    # More series would not lessen the luck of a draw of opponents, so more opponents come first.
    if plan.estimates and (tables := _more_tables(league, chosen, room // plan.settings.series)):
        return Further(tables, {}, had)
    more = _more_series(league, chosen, room)
    return Further([], more, had) if more else None


def contenders(league: League, asked: Settling) -> list[int]:
    """Of those in doubt, all who hold a place, and the others who are likeliest to take one."""
    holding = {bot.entry for bot in may_take_a_prize(league)[: asked.places]}
    behind_by: dict[int, float] = {}  # in standard errors, from the nearest that holds a place
    for ahead, behind in places(league, asked, may_play_on=True).open:
        gap, error = league.gap(ahead, behind) or (0, None)
        behind_by[ahead.entry] = 0
        distance = abs(gap) / error.size if error else 0
        behind_by[behind.entry] = min(distance, behind_by.get(behind.entry, inf))
    chasers = sorted((e for e in behind_by if e not in holding), key=behind_by.__getitem__)
    spent = min(1, league.played_to_settle / asked.max_hands)
    most = round(_FIRST_CHASERS * (_LAST_CHASERS / _FIRST_CHASERS) ** spent)
    return [*(entry for entry in behind_by if entry in holding), *chasers[:most]]


def _more_tables(league: League, chosen: list[int], room: int) -> list[Company]:
    """Those with the fewest catch up first."""
    plan, has = league.plan, {entry: league.spread.tables_played(entry) for entry in chosen}
    most = comb(len(plan.lineup) - 1, plan.rules.players - 1)
    wanting = _levelled({entry: count for entry, count in has.items() if count < most}, room)
    tables = [table.entries for table in plan.tables]
    return list(more_for(wanting, tables, list(plan.lineup), plan.rules.players, plan.seed))


def _more_series(league: League, chosen: list[int], room: int) -> dict[int, int]:
    theirs = (table for table in league.plan.tables if not {*chosen}.isdisjoint(table.entries))
    return _levelled({table.number: league.spread.depth(table.deals) for table in theirs}, room)


def _levelled(counts: dict[int, int], room: int) -> dict[int, int]:
    """Shares out the room one at a time, always to whichever has least."""
    heap = [(count, key) for key, count in counts.items()]
    heapify(heap)
    for _ in range(room if heap else 0):
        count, key = heap[0]
        heapreplace(heap, (count + 1, key))
    return dict(sorted((key, count - counts[key]) for count, key in heap if count > counts[key]))
