"""Leagues and duels whose truth is known, as the summaries that a real run would store."""

from msgspec.structs import replace

from referee.game.presets import resolve
from referee.host.limits import Limits
from referee.host.manifest import Bot
from referee.results.duel import Judge, default_margin
from referee.tournament.plan import Duel, Plan
from referee.tournament.record import SeatRecord, SeriesTotals, Summary
from referee.tournament.tables import choose_tables


def plan_for(bots, size, preset="classic", series=20, series_per_match=10, **more):
    return Plan(
        name="simulated",
        seed="1",
        rules=resolve(preset, size),
        limits=Limits(),
        bots=[Bot(f"bot{place}", "sample", "keeper", ("x",)) for place in range(bots)],
        series=series,
        series_per_match=series_per_match,
        tables=choose_tables(bots, size, 500, "1"),
        **more,
    )


def summary(number, seats, totals_by_series, hands=10):
    none = [0] * len(seats)
    series = [SeriesTotals(hands, totals, none, none) for totals in totals_by_series]
    return Summary(number, [SeatRecord(bot) for bot in seats], series)


def blocks_of(plan):
    """Each block's matches, as their ids and seats."""
    matches = [plan.match(number) for number in range(plan.match_count)]
    size = plan.matches_per_block
    return [matches[start : start + size] for start in range(0, len(matches), size)]


def league(blocks, expected, random):
    """`expected(bot, seats)` is the bot's true score a hand at that table.

    Totals are skewed, as penalties are. About half their variance is the luck of the cards,
    which a seat has in every seating, and the rest is the play's.
    """

    def luck():
        return random.gammavariate(4, 20) - 80

    for block in blocks:
        cards = [[luck() for _ in block[0].seats] for _ in block[0].series_numbers]
        for match in block:
            means = [10 * expected(bot, match.seats) for bot in match.seats]
            totals = [
                [round(mean + dealt + luck()) for mean, dealt in zip(means, row, strict=True)]
                for row in cards
            ]
            yield summary(match.id, match.seats, totals)


def duel(gap_of_series, max_hands=100_000):
    """`gap_of_series()` is the first bot's advantage a hand, over both seatings of a series."""
    plan = plan_for(2, 2, series=max_hands // 20)
    judge = Judge(replace(plan, duel=Duel(default_margin(plan.rules), max_hands)))
    while not judge.over:
        first = [[0, round(20 * gap_of_series())] for _ in range(10)]
        judge.add([summary(0, (0, 1), first), summary(1, (1, 0), [[0, 0]] * 10)])
    return judge


def related_bots(gap, random):
    """The standard deviations are those of real duplicate series of `classic`.

    Against a copy that makes one play in ten at random, `keeper` gains 1 point and it is 3.8.
    Against `dump` it gains about 3 and it is 5.3.
    """
    return lambda: random.gauss(gap, 5.3 if abs(gap) > 2 else 3.8)
