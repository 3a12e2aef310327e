"""Simulated leagues, honest and arranged."""

from random import Random

import pytest

from referee.game.faults import charged
from referee.results.audit.lopsided import weigh_pairs
from tests.results import simulation


def play(bots, seed, gifts=None, size=2, preset="classic", **given):
    """`gifts[bot, friend]` is the penalty a hand that a bot takes on when its friend is there."""
    random, plan = Random(seed), simulation.plan_for(bots, size, preset, **given)
    levels = [random.gauss(20, 3) for _ in range(bots)]

    def expected(bot, seats):
        return levels[bot] + sum((gifts or {}).get((bot, other), 0) for other in seats)

    return plan, list(simulation.league(simulation.blocks_of(plan), expected, random))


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
