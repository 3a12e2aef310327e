"""Leagues and duels whose truth is known, as the summaries that a real run would store."""

from itertools import groupby

from referee.game.match import SeriesTotals
from referee.game.presets import resolve
from referee.host.limits import Limits
from referee.results.duel import DuelJudge
from referee.results.standings import League
from referee.schedule.designs import Duel, RoundRobin
from referee.schedule.matches import MatchRecord
from referee.schedule.plan import first_round
from referee.schedule.settings import Settings
from referee.store.records import SeatRecord, Summary


def plan_for(bots, size, preset="classic", design=None, **given):
    usual = {"name": "simulated", "seed": "1", "series": 20, "series_per_match": 10}
    usual |= {"design": design or RoundRobin(), "limits": Limits()}
    settings = Settings(rules=resolve(preset, size), **usual | given)
    return first_round(settings, range(bots), settings.seed)


def standings(plan, summaries):
    return League(plan, {entry: f"bot{entry}" for entry in plan.lineup}, summaries)


def summary(match, totals_by_series, hands=10):
    none = [0] * len(match.entries)
    series = [SeriesTotals(hands, totals, none, none) for totals in totals_by_series]
    return Summary(match, [SeatRecord(bot) for bot in match.entries], series)


def seated(*entries):
    """A match of the first block at the first table."""
    return MatchRecord(0, 1, 0, 0, 0, 0, 0, 10, entries, (1,) * len(entries))


def blocks_of(plan):
    """Each block's matches."""
    return [[*block] for _, block in groupby(plan.matches(), lambda one: (one.deals, one.block))]


def league(blocks, expected, random, noise=lambda table: 1):
    """`expected(bot, seats)` is the bot's true score a hand at that table.

    Totals are skewed, as penalties are. About half their variance is the luck of the cards,
    which a seat has in every seating, and the rest is the play's.
    """

    def luck():
        return (random.gammavariate(4, 20) - 80) * scale

    for block in blocks:
        scale = noise(block[0].table)
        cards = [[luck() for _ in block[0].entries] for _ in range(block[0].series)]
        for match in block:
            means = [10 * expected(bot, match.entries) for bot in match.entries]
            totals = [
                [round(mean + dealt + luck()) for mean, dealt in zip(means, row, strict=True)]
                for row in cards
            ]
            yield summary(match, totals)


def duel(gap_of_series, max_hands=100_000):
    """`gap_of_series()` is the first bot's advantage a hand, over both seatings of a series."""
    design = Duel(plan_for(2, 2).measure.margin, max_hands)
    judge = DuelJudge(plan_for(2, 2, design=design, series=max_hands // 20), design)
    while not judge.over:
        first = [[0, round(20 * gap_of_series())] for _ in range(10)]
        judge.add([summary(seated(0, 1), first), summary(seated(1, 0), [[0, 0]] * 10)])
    return judge


def related_bots(gap, random):
    """The standard deviations are those of real duplicate series of `classic`.

    Against a copy that makes one play in ten at random, `keeper` gains 1 point and it is 3.8.
    Against `dump` it gains about 3 and it is 5.3.
    """
    return lambda: random.gauss(gap, 5.3 if abs(gap) > 2 else 3.8)
