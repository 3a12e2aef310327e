from collections import Counter
from itertools import combinations
from math import comb

import pytest

from referee.game.match import Match
from referee.schedule.tables import choose_tables
from tests.results.simulation import plan_for


def played(plan, record):
    return Match(plan.rules, {}, record.dealt_by(plan.seed, plan.settings.duplicate))


def matches(plan):
    return list(plan.matches())


@pytest.mark.parametrize("size", range(2, 9))
def test_each_bot_plays_each_series_once_from_each_seat_of_each_of_its_tables(size):
    plan = plan_for(size + 1, size, "last-card", series=5, series_per_match=2)
    played = Counter(
        (match.table, series, seat, bot)
        for match in matches(plan)
        for series in range(match.first_series, match.first_series + match.series)
        for seat, bot in enumerate(match.entries)
    )
    assert sorted(table.entries for table in plan.tables) == list(
        combinations(range(size + 1), size)
    )
    assert (len(played), set(played.values())) == ((size + 1) * 5 * size * size, {1})


def test_the_seatings_of_a_table_share_deals_and_tables_do_not():
    def deals(plan):
        hands = [(match.table, next(played(plan, match).hands())) for match in matches(plan)]
        return {(table, hand.dealer, str(hand.dealt)) for table, hand in hands}

    shared = deals(plan_for(4, 3, series=1))
    assert len(shared) == len({cards for _, _, cards in shared}) == 4
    assert len(deals(plan_for(4, 3, series=1, duplicate=False))) == 12


def test_the_order_round_the_table_is_reversed_in_the_odd_block_and_then_shuffled():
    orders = [m.entries for m in matches(plan_for(5, 5, series=8, series_per_match=1))[::5]]
    assert orders[1::2] == [order[::-1] for order in orders[::2]]
    assert len(set(orders[::2])) > 1


def test_a_bots_seed_depends_on_the_table_the_block_and_the_seat_alone():
    seeds = {}
    for match in matches(plan := plan_for(3, 2)):
        for seat in range(2):
            seed = played(plan, match).hello(seat)["seed"]
            seeds.setdefault((match.table, match.block, seat), set()).add(seed)
    assert len(set.union(*seeds.values())) == len(seeds) == 12


@pytest.mark.parametrize(
    ("bots", "size", "most", "count"),
    [(7, 3, 7, 7), (13, 4, 20, 13), (9, 4, 100, 99), (11, 3, 1, 11), (20, 4, 52, 50)],
)
def test_a_sample_seats_bots_equally_repeats_no_table_and_spreads_the_pairs(
    bots, size, most, count
):
    tables = choose_tables(bots, size, most, "seed")
    met = Counter(pair for table in tables for pair in combinations(table, 2))
    meetings = [met[pair] for pair in combinations(range(bots), 2)]
    assert len(set(tables)) == len(tables) == count
    assert set(Counter(bot for table in tables for bot in table).values()) == {count * size // bots}
    assert max(meetings) - min(meetings) <= 2


def test_every_pair_always_plays():
    assert len(choose_tables(60, 2, 5, "seed")) == comb(60, 2)
