"""The few hands of a run that are worth watching. Summaries narrow the search, so few are read."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from heapq import nlargest
from itertools import cycle, islice
from operator import sub
from typing import NamedTuple

from referee.game.chance import Seeded
from referee.results.stats.observations import whole_blocks
from referee.schedule.plan import Plan
from referee.store.connection import Damaged
from referee.store.reader import Results
from referee.store.records import HandId, HandRow, Summary

_DEALS_SEARCHED = 20_000
_DEALS_SEARCHED_A_BOT = 300


class Holding(NamedTuple):
    """What one bot was left with in one hand."""

    penalty: int
    hand: HandId
    seat: int
    bot: int


class Swing(NamedTuple):
    """With duplicate deals, two bots that held the same cards. Otherwise, two in one hand."""

    best: Holding
    worst: Holding

    @property
    def size(self) -> int:
        return self.worst.penalty - self.best.penalty


class _Series(NamedTuple):
    """All the seatings of one series."""

    swing: int
    number: int
    seatings: dict[int, tuple[int, ...]]  # by match, the bot in each seat
    rivals: list[list[int]]  # the bots in each group of `_comparable`
    totals: tuple[tuple[int, ...], ...]  # and theirs


def series_searched(plan: Plan) -> int:
    """`swings` looks inside this many series: those whose totals swung the most."""
    return max(1, _DEALS_SEARCHED // plan.rules.hands)


def swings(
    results: Results, summaries: Iterable[Summary], most: int, among: Collection[int]
) -> list[Swing]:
    """The biggest first, between two of these bots, in series that had no fault."""
    clean = _clean_series(results.plan, summaries, among)
    likely = nlargest(series_searched(results.plan), clean, key=lambda one: one.swing)
    return _biggest(
        most,
        (
            max((Swing(min(some), max(some)) for some in deal), key=lambda one: one.size)
            for series in likely
            for deal in _deals_in(results, series, among)
        ),
    )


class Setbacks:
    """Each bot's worst hands: those in which another did far better, in series with no fault."""

    def __init__(self, results: Results, summaries: Iterable[Summary]) -> None:
        self._results, plan = results, results.plan
        self._behind: dict[int, list[tuple[int, _Series]]] = defaultdict(list)
        sign = plan.rules.sign
        for series in _clean_series(plan, summaries, plan.lineup):
            by_bot: dict[int, int] = {}
            for bots, totals in zip(series.rivals, series.totals, strict=True):
                best = max(totals) if sign > 0 else -min(totals)
                for bot, total in zip(bots, totals, strict=True):
                    by_bot[bot] = max(by_bot.get(bot, 0), best - sign * total)
            for bot, behind in by_bot.items():
                self._behind[bot].append((behind, series))

    def of(self, bot: int, most: int) -> list[Swing]:
        """The biggest first, from the series in which it fell furthest behind."""
        plan = self._results.plan
        searched = max(1, _DEALS_SEARCHED_A_BOT // plan.rules.hands)
        found = (
            Swing(min(some), own)
            for _, series in nlargest(searched, self._behind[bot], key=lambda one: one[0])
            for deal in _deals_in(self._results, series, plan.lineup)
            for some in deal
            for own in some
            if own.bot == bot != min(some).bot
        )
        return _biggest(most, found)


def ordinary(
    results: Results, summaries: Iterable[Summary], bots: Sequence[int], most: int
) -> list[tuple[int, HandId]]:
    """A hand at random for each bot in turn, and round again. The run's seed fixes the choice."""
    played: dict[int, list[int]] = {bot: [] for bot in bots}
    for summary in summaries:
        for seat in summary.seats:
            if seat.bot in played:
                played[seat.bot].append(summary.match.id)
    chance = Seeded(results.plan.seed, "highlights")
    chosen: dict[HandId, int] = {}
    for bot in islice(cycle([bot for bot in bots if played[bot]]), most):
        match = played[bot][chance.below(len(played[bot]))]
        lengths = [series.hands for series in results.summary(match).series]
        if not lengths:
            raise Damaged(f"match {match} has no series")
        nth = chance.below(len(lengths))
        series = results.match(match).first_series + nth
        chosen.setdefault(HandId(match, series, chance.below(lengths[nth])), bot)
    return [(bot, hand) for hand, bot in chosen.items()]


def _biggest(most: int, found: Iterable[Swing]) -> list[Swing]:
    return nlargest(most, (swing for swing in found if swing.size), key=lambda one: one.size)


def _clean_series(
    plan: Plan, summaries: Iterable[Summary], among: Collection[int]
) -> Iterator[_Series]:
    for block in whole_blocks(plan, summaries):
        seatings = {summary.match.id: summary.match.entries for summary in block}
        if not (groups := _comparable(plan, seatings, among)):
            continue
        played = {summary.match.id: summary.series for summary in block}
        faulty = {n for own in played.values() for n, one in enumerate(own) if any(one.faults)}
        rivals = [[seatings[match][seat] for match, seat in group] for group in groups]
        by_group = [
            zip(
                *[[one.totals[seat] for one in played[match]] for match, seat in group],
                strict=False,
            )
            for group in groups
        ]
        whole, first = min(map(len, played.values())), block[0].match.first_series
        for nth, totals in zip(range(whole), zip(*by_group, strict=False), strict=False):
            if nth not in faulty:
                swing = max(map(sub, map(max, totals), map(min, totals)))
                yield _Series(swing, first + nth, seatings, rivals, totals)


def _deals_in(
    results: Results, series: _Series, among: Collection[int]
) -> Iterator[list[list[Holding]]]:
    """Each deal's groups of rivals. Under a `target`, only as far as the shortest seating went."""
    seatings = series.seatings
    groups = _comparable(results.plan, seatings, among)
    played = [results.series_hands(match, series.number) for match in seatings]
    for deal in zip(*played, strict=False):
        rows = dict(zip(seatings, deal, strict=True))
        yield [
            [_holding(match, rows[match], seat, seatings[match][seat]) for match, seat in group]
            for group in groups
        ]


def _comparable(
    plan: Plan, seatings: dict[int, tuple[int, ...]], among: Collection[int]
) -> list[list[tuple[int, int]]]:
    """The groups of (match, seat) within which a swing is measured."""
    groups: dict[int, list[tuple[int, int]]] = {}
    for match, bots in seatings.items():
        for seat, bot in enumerate(bots):
            if bot in among:
                groups.setdefault(seat if plan.settings.duplicate else match, []).append(
                    (match, seat)
                )
    return [group for group in groups.values() if len(group) > 1]


def _holding(match: int, row: HandRow, seat: int, bot: int) -> Holding:
    hand = HandId(match, row.series, row.number)
    try:
        return Holding(int(row.penalties.split(",")[seat]), hand, seat, bot)
    except (ValueError, IndexError):
        raise Damaged(f"hand {hand} cannot be read") from None
