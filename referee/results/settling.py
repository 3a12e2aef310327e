"""Whether the first places are settled, and which tables to play on at if they are not."""

from collections import defaultdict
from itertools import islice
from math import comb
from typing import Literal, NamedTuple

from msgspec.structs import replace

from referee.results.duel import LEAST_SERIES
from referee.results.standings import League, Standing
from referee.results.stats.bounds import DOUBT
from referee.schedule.opponents import more_for
from referee.schedule.plan import Plan, Settling
from referee.schedule.tables import Company
from referee.store.reader import Results

Reason = Literal["separation", "margin", "max_hands"]
_GROWTH = 0.25  # each step adds this share to a table's series, so that looks stay few


class Places(NamedTuple):
    """The pairs, among and below the first places, that are not told apart."""

    equal: list[tuple[Standing, Standing]]
    open: list[tuple[Standing, Standing]]

    @property
    def reason(self) -> Reason:
        """Why play stopped, if it has."""
        return "max_hands" if self.open else "margin" if self.equal else "separation"


def places(league: League, asked: Settling) -> Places:
    found = Places([], [])
    chance = DOUBT / comb(len(league.bots), 2)
    for row, ahead in enumerate(league.standings[: asked.places]):
        for behind in league.standings[row + 1 :]:
            if (ahead.entry, behind.entry) in league.apart:
                continue
            gap, error = league.gap(ahead, behind) or (0, None)
            equal = (
                error is not None
                and error.observations >= LEAST_SERIES
                and abs(gap) + league.bounds.radius(error, chance) <= asked.margin * league.unit
            )
            (found.equal if equal else found.open).append((ahead, behind))
    return found


def league_to_settle(plan: Plan, results: Results) -> League:
    """Whether to play on is judged by bounds that allow for looking again, from the first look."""
    return League(replace(plan, sequential=True), results.names, results.summaries())


class Further(NamedTuple):
    """What to play next. Nothing at all means that settling is over."""

    tables: list[Company]
    series: dict[int, int]  # by table


def further_play(league: League, asked: Settling) -> Further:
    """With sampled opponents, more series would not lessen the luck of the draw, so they wait."""
    plan = league.plan
    if not plan.tables:
        return Further([], {})
    if plan.estimates:
        in_doubt = _in_doubt(league, asked)
        wanting = [bot.entry for bot in league.standings if bot.entry in in_doubt]
        tables = [table.entries for table in plan.tables]
        more = more_for(wanting, tables, list(plan.lineup), plan.rules.players, plan.seed)
        room = max(0, _series_left(league, asked) // plan.settings.series)
        if found := list(islice(more, room + 1)):
            return Further(found[:room], {})
    return Further([], further_series(league, asked))


def further_series(league: League, asked: Settling) -> dict[int, int]:
    """How many more each table should play now. None at all means that it is over.

    A bot's mean rests on all its tables, so a bot in doubt plays on at all of them, those with
    the fewest series first.
    """
    plan, depth = league.plan, league.spread.depth
    in_doubt = _in_doubt(league, asked)
    tables_of = defaultdict(list)
    for table in plan.tables:
        for entry in in_doubt.intersection(table.entries):
            tables_of[entry].append(table)
    aims: dict[int, int] = {}
    for tables in tables_of.values():
        least = min(depth(table.deals) for table in tables)
        blocks = max(1, round(least * _GROWTH / plan.settings.series_per_match))
        aim = least + blocks * plan.settings.series_per_match
        for table in tables:
            aims[table.number] = max(aims.get(table.number, 0), aim - depth(table.deals))
    wanted = {number: more for number, more in sorted(aims.items()) if more > 0}
    return _within(wanted, _series_left(league, asked))


def _in_doubt(league: League, asked: Settling) -> set[int]:
    return {bot.entry for pair in places(league, asked).open for bot in pair}


def _series_left(league: League, asked: Settling) -> int:
    """Of the budget, each played from every seat of one table."""
    plan = league.plan
    if not league.hands:
        return 0
    series = sum(sum(bot.series.values()) for bot in league.bots) / plan.rules.players
    hands_each = plan.rules.players * league.hands / series  # under a target, as it has been
    return int((asked.max_hands - league.played_to_settle) / hands_each)


def _within(wanted: dict[int, int], room: int) -> dict[int, int]:
    """Shares out what is left of the budget evenly."""
    if sum(wanted.values()) <= room:
        return wanted
    given = {}
    for left, number in zip(
        range(len(wanted), 0, -1), sorted(wanted, key=wanted.__getitem__), strict=True
    ):
        given[number] = min(wanted[number], max(0, room) // left)
        room -= given[number]
    return {number: more for number, more in sorted(given.items()) if more}
