"""Simulated leagues, honest and arranged."""

from math import sqrt
from random import Random

import pytest

from referee.game.faults import charged
from referee.results.audit.lopsided import weigh_pairs
from referee.schedule.matches import Block, matches_of
from tests.results import simulation


def play(bots, seed, gifts=None, size=2, preset="classic", **given):
    """`gifts[bot, friend]` is the penalty a hand that a bot takes on when its friend is there."""
    random, plan = Random(seed), simulation.plan_for(bots, size, preset, **given)
    levels = [random.gauss(20, 3) for _ in range(bots)]

    def expected(bot, seats):
        return levels[bot] + sum((gifts or {}).get((bot, other), 0) for other in seats)

    return plan, list(simulation.league(simulation.blocks_of(plan), expected, random))


def contest(seed, noise=lambda seats: 1, gift=0, longer=0, bots=33):
    """Four series a table, where bot 1 gives bot 2 the `gift`. `noise` scales a table's chance.

    Those among the first `longer` bots have 200 series more, as after settling.
    """
    random, plan = Random(seed), simulation.plan_for(bots, 2, series=4)
    levels = [random.gauss(20, 3) for _ in range(bots)]
    blocks = [[*matches_of(blocks_at(table, longer), plan.seed)] for table in plan.tables]
    blocks = [some[at : at + 2] for some in blocks for at in range(0, len(some), 2)]

    def expected(bot, seats):
        return levels[bot] + gift * (bot == 1 and 2 in seats)

    def scale(table):
        return noise(plan.table_numbered[table].entries)

    return plan, list(simulation.league(blocks, expected, random, scale))


def blocks_at(table, longer):
    more = [(table, Block(1, 4, 200))] * (max(table.entries) < longer)
    return [(table, Block(0, 0, 4)), *more]


def some_noisy(seats):
    """Five bots add fifteen times the variance that the others do."""
    return sqrt(sum(7.5 if bot < 5 else 0.5 for bot in seats))


def two_families(seats):
    """Copies of one bot cancel each other's luck almost exactly."""
    return 0.05 if seats[0] % 2 == seats[1] % 2 else 1


CONTESTS = {
    "alike": {},
    "some noisy": {"noise": some_noisy},
    "two families": {"noise": two_families},
    "settled": {"longer": 8},
    "settled and noisy": {"longer": 8, "noise": some_noisy},
}


def flagged(plan, summaries):
    return {pair[:2] for pair in weigh_pairs(plan, summaries).lopsided}


@pytest.mark.parametrize("bots", [4, 5, 12])
def test_a_huge_gift_is_found_and_taints_no_other_pair(bots):
    assert flagged(*play(bots, 1, {(1, 2): 200})) == {(2, 1)}


def test_the_expected_gap_is_what_it_would_have_been_without_the_gift():
    found = [weigh_pairs(*play(12, 1, {(1, 2): gift})).lopsided[0] for gift in (30, 200)]
    assert found[0].expected == found[1].expected
    assert found[1].advantage - found[1].expected == pytest.approx(200, abs=3)


def test_several_feeders_of_one_friend_are_all_found():
    gifts = {(feeder, 0): 30 for feeder in (1, 2, 3)}
    assert flagged(*play(12, 2, gifts)) == {(0, 1), (0, 2), (0, 3)}


def test_a_gift_is_found_at_tables_of_three():
    assert flagged(*play(9, 1, {(1, 2): 20}, size=3, series=10)) == {(2, 1)}


def test_a_sure_but_small_surprise_is_not_listed():
    assert not flagged(*play(4, 1, {(1, 2): 4}, series=1000))


def test_a_large_but_unsure_surprise_is_not_listed():
    assert not flagged(*play(12, 1, {(1, 2): 12}, series=2))


def test_three_bots_cannot_be_judged():
    assert weigh_pairs(*play(3, 1, {(1, 2): 200})) == (0, [], 3)


def test_a_gift_is_found_among_bots_that_share_few_opponents():
    plan = simulation.plan_for(100, 2, opponents=10, series=4)
    feeder, friend = plan.tables[0].entries
    balance = weigh_pairs(*play(100, 1, {(feeder, friend): 40}, opponents=10, series=4))
    assert [pair[:2] for pair in balance.lopsided] == [(friend, feeder)]
    assert (balance.judged, balance.unjudged) == (len(plan.tables), 0)


def test_fault_penalties_are_left_out():
    plan, summaries = play(5, 1)
    for summary in summaries:
        for series in summary.series if {*summary.match.entries} == {1, 2} else ():
            seat = summary.match.entries.index(1)
            series.faults = [10 * (place == seat) for place in range(2)]
            penalty = plan.limits.fault_penalty
            series.totals[seat] = charged(series.totals[seat], 10, plan.rules, penalty)
    assert weigh_pairs(plan, summaries) == (10, [], 0)


@pytest.mark.slow
def test_honest_leagues_of_60_flag_nobody():
    assert sum(bool(flagged(*play(60, seed))) for seed in range(40)) <= 2


@pytest.mark.parametrize("longer", [0, 2, 3])
def test_a_gift_is_found_in_four_series_whatever_the_others_have_played(longer):
    assert flagged(*contest(1, gift=55, longer=longer)) == {(2, 1)}


@pytest.mark.parametrize(("extra", "listed"), [([0, 0, 0, 400], set()), ([0, 110] * 2, {(2, 1)})])
def test_one_freak_series_lists_no_pair_but_an_uneven_gift_does(extra, listed):
    plan, summaries = contest(1)
    for summary in (one for one in summaries if {*one.match.entries} == {1, 2}):
        for series, penalty in zip(summary.series, extra, strict=True):
            series.totals[summary.match.entries.index(1)] += penalty * series.hands
    assert flagged(plan, summaries) == listed


def test_a_surprise_is_weighed_by_the_noise_of_its_own_bots():
    def wild(bot):
        return lambda seats: 10 if bot in seats else 1

    assert flagged(*contest(1, wild(3), gift=25)) == {(2, 1)}
    assert not flagged(*contest(1, wild(1), gift=25))


@pytest.mark.slow
@pytest.mark.parametrize("kind", CONTESTS)
def test_contests_of_33_list_the_feeder_and_no_honest_pair(kind):
    found = [flagged(*contest(seed, gift=55, **CONTESTS[kind])) for seed in range(10)]
    assert found == [{(2, 1)}] * 10
