"""Standings that estimate the full round robin from a sample of opponents."""

import csv
import json
from itertools import combinations
from random import Random

import pytest
from msgspec.structs import replace

from referee.display.terminal.league import show
from referee.results.findings.details import history
from referee.results.standings import League, ranks_of, tally_of_means
from referee.results.subset import narrow
from referee.schedule.measures import Adjusted, LuckyTotals
from referee.schedule.plan import Settling
from referee.store.reader import open_results
from tests import simulated_rounds
from tests.results import sampled_leagues
from tests.results.sampled_leagues import accuracy, wrongly_apart
from tests.results.simulation import plan_for, standings, summary


def effect(bot):
    return 7 * bot % 11


def additive(plan):
    """Without luck: a bot's score a hand is its number, plus its opponents' effects."""
    for match in plan.matches():
        company = sum(map(effect, match.entries))
        totals = [10 * (bot + company - effect(bot)) for bot in match.entries]
        yield summary(match, [totals] * match.series)


def real(bots, size, opponents, **changes):
    random, plan = Random(1), replace(plan_for(bots, size, opponents=opponents), **changes)
    kinds = [bot % 6 for bot in range(bots)]
    return plan, [*sampled_leagues.played(plan, kinds, random, lambda table: 1 + table.number % 5)]


@pytest.mark.parametrize("size", [2, 3, 5])
def test_effects_that_add_up_give_the_full_round_robin(size):
    plan = plan_for(24, size, opponents=8 * (size - 1), series=2)
    league = standings(plan, additive(plan))
    for bot in league.bots:
        others = sum(effect(other) for other in range(24) if other != bot.entry) / 23
        assert bot.mean == pytest.approx(bot.entry + (size - 1) * others, abs=0.05)
    assert max(abs(bot.mean - bot.raw_mean) for bot in league.bots) > 0.5


def test_intervals_cover_and_the_fit_beats_the_plain_mean():
    covered, fitted, plain = accuracy(2, 10, leagues=3)
    assert 0.92 < covered < 0.99
    assert fitted < 0.85 * plain


@pytest.mark.parametrize(("size", "opponents"), [(2, 4), (4, 4), (4, 12)])
def test_a_league_part_way_through_play_claims_nothing_false(size, opponents):
    plan, played = real(18, size, opponents)
    true, league = sampled_leagues.truth([*range(6)] * 3, size), standings(plan, [])
    for one in played:
        league.add(one)
        league.rank()
        for ahead, behind in combinations(league.standings, 2):
            if (ahead.entry, behind.entry) in league.apart:
                assert true[ahead.entry % 6] < true[behind.entry % 6]
    assert None not in [bot.mean for bot in league.bots]
    assert league.standings == standings(plan, played[::-1]).standings


def test_eight_seats_and_a_table_each_give_means_and_no_claims():
    plan = plan_for(40, 8, "target", opponents=4, series=2)
    league = standings(plan, additive(plan))
    assert all(0 <= bot.mean <= 1 for bot in league.bots)
    assert {(bot.best_rank, bot.worst_rank) for bot in league.bots} == {(1, 40)}


def test_rank_ranges_count_the_pairs_apart_and_agree_with_the_gaps():
    plan, played = real(36, 2, 20)
    found = []
    for began_with in ({}, dict.fromkeys(range(0, 36, 2), 30)):
        settling = Settling(1, 0, 1, began_with=began_with)
        league = standings(replace(plan, settling=settling), played)
        pairs = combinations(league.standings, 2)
        apart = [(one, other) for one, other in pairs if (one.entry, other.entry) in league.apart]
        for bot in league.bots:
            assert bot.best_rank == 1 + sum(behind is bot for _, behind in apart)
            assert bot.worst_rank == 36 - sum(ahead is bot for ahead, _ in apart)
        for one, other in apart:
            chance = league.bounds.chance(*league.gap(one, other), league.growth(one, other))
            assert chance < 0.05 / (630 - len(apart))
        found.append(len(apart))
    assert 0 < found[1] < found[0]


def test_luck_is_taken_out_of_the_estimate():
    plan, played = real(18, 2, 6)
    lucky = [
        one._replace(
            series=[LuckyTotals(10, s.totals, s.won, s.faults, [100_000] * 2) for s in one.series]
        )
        for one in played
    ]
    adjusted = League(plan, dict.fromkeys(plan.lineup, ""), lucky, Adjusted(plan.rules))
    for bot in standings(plan, played).bots:
        same = adjusted.by_entry[bot.entry]
        assert (same.mean, same.high) == pytest.approx((bot.mean - 1, bot.high - 1), abs=1e-3)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    path = tmp_path_factory.mktemp("sampled") / "league.db"
    simulated_rounds.begin(path, plan_for(20, 2, opponents=8, series=4))
    simulated_rounds.play(path)
    return path


def test_every_reader_gives_the_same_estimate(stored):
    with open_results(stored) as results:
        league = League.of(results)
        assert ranks_of(tally_of_means(results)) == {bot.entry: bot.rank for bot in league.bots}
        finished = list(results.summaries(results.counted(as_finished=True)))
        half = League(results.plan, results.names, finished[: len(finished) // 2])
        assert history(results, league, finished, 2) == [
            (one.hands, {bot.entry: bot.mean for bot in one.bots}) for one in (half, league)
        ]
        rows = json.loads(show(results, "json"))["standings"]
        cells = [*csv.DictReader(show(results, "csv").splitlines())]
    for row, cell in zip(rows, cells, strict=True):
        assert row["raw_mean"] == pytest.approx(row["total"] / row["hands"])
        assert 8 <= row["opponents"] == int(cell["opponents"]) <= 10


def narrowed(path, only=(), without=()):
    with open_results(path) as results:
        narrow(results, [f"bot{n}" for n in only], [f"bot{n}" for n in without])
        assert len(json.loads(show(results, "json"))["standings"]) == (
            len(only) or 20 - len(without)
        )
        show(results, "text")
        return League.of(results)


def test_some_bots_are_estimated_unless_they_have_all_met(stored):
    whole = narrowed(stored)
    met = [other for other in range(1, 20) if whole.pair(0, other)]
    stranger = min({*range(1, 20)} - {*met})
    for league in (
        narrowed(stored, only=[0, stranger]),
        narrowed(stored, without=[n for n in range(1, 20) if n != stranger]),
    ):
        assert [bot.rank for bot in league.standings] == [1, 2]
        assert all(bot.low < 10 + bot.entry / 6 < bot.high for bot in league.bots)
    pair = narrowed(stored, only=[0, met[0]])
    assert not pair.plan.estimates
    assert [bot.mean for bot in pair.bots] == [bot.total / 80 for bot in pair.bots]
    assert narrowed(stored, without=[met[0]]).by_entry[0].opponents == len(met) - 1


@pytest.mark.slow
@pytest.mark.parametrize("grow", [False, True])
@pytest.mark.parametrize("opponents", [10, 20, 50])
@pytest.mark.parametrize("size", [2, 4])
def test_intervals_cover_the_full_round_robin(size, opponents, grow):
    leagues = 6 if grow else 12
    covered, fitted, plain = accuracy(size, opponents, leagues, grow=grow)
    print(f"\n{size=} {opponents=} {grow=}: {covered:.1%} cover, {fitted:.2f} against {plain:.2f}")
    assert 0.93 <= covered <= (0.98 if opponents == 10 else 0.97)
    assert fitted < plain


@pytest.mark.slow
@pytest.mark.parametrize("size", [2, 4])
def test_intervals_cover_shares_of_series_and_tables_of_unequal_depth(size):
    shares = accuracy(size, 20, 6, preset="target")[0]
    unequal = accuracy(size, 20, 6, depth=lambda table: (1, 2, 9)[table.number % 3])[0]
    print(f"\n{size=}: {shares:.1%} of shares cover, and {unequal:.1%} at unequal depth")
    assert min(shares, unequal) >= 0.93


@pytest.mark.slow
@pytest.mark.parametrize("opponents", [10, 20])
@pytest.mark.parametrize("size", [2, 4])
def test_equal_bots_are_seldom_told_apart(size, opponents):
    wrong = wrongly_apart(size, opponents, 60, equal=True)
    print(f"\n{size=} {opponents=}: told apart in {wrong:.1%}")
    assert wrong <= 0.05
