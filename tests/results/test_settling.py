"""Run with -n 0 -s -m "" to see the measured rates. `tests/benchmarks/finals.py` has more."""

from collections import Counter
from itertools import combinations
from random import Random
from statistics import fmean

import pytest
from msgspec.structs import replace

from referee.league.changes import Enter, SetStatus, Settle, StartAfresh
from referee.league.play import further_change
from referee.results.settling import contenders
from referee.results.standings import League
from referee.results.stats.bounds import Bounds
from referee.results.stats.spread import Error
from referee.schedule.designs import Gauntlet
from referee.schedule.plan import Settling
from referee.store.reader import open_results, read_present
from tests import simulated_rounds as stored
from tests.results.finals import Season, measure
from tests.results.made_up_class import MadeUpClass
from tests.results.real_series import SIZES
from tests.results.sampled_leagues import played, truth
from tests.results.simulation import blocks_of, league, plan_for, standings


def season_of(means, seed=1, series=4):
    return Season(MadeUpClass.with_means(means, seed), series)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("means", "margin", "series", "leagues"),
    [([12] * 2, 0, 2, 100), ([12] * 4, 0, 20, 20), ([12, 13.01, 14.02, 15.03], 1, 5, 20)],
    ids=str,
)
def test_a_wrong_order_is_seldom_settled_however_often_it_is_asked(means, margin, series, leagues):
    def is_wrong(season):
        equal = season.settle(3, margin, 10_000).equal
        return season.wrongly_sure() or any(means[a.entry] != means[b.entry] for a, b in equal)

    seasons = (season_of(means, seed, series) for seed in range(leagues))
    wrong = fmean(any(is_wrong(season) for _ in range(3)) for season in seasons)
    print(f"\n{means}, margin {margin}: wrong in {wrong:.1%} of leagues")
    assert wrong <= 0.05


@pytest.mark.slow
def test_a_final_leaves_the_results_surer_and_the_winner_better():
    before, after = measure(30, 4)
    assert 0.93 <= after["covered"] <= 0.98
    assert after["most widened"] < 1.1
    assert after["pair's width"] < before["pair's width"]
    assert after["unsure"] <= before["unsure"]
    assert (after["by contenders"], after["wrongly sure"]) == (1, 0)
    assert after["shortfall"] < before["shortfall"]


def test_twins_stop_by_the_margin_and_only_their_tables_play_on():
    season = season_of([10, 10, 20, 25, 30], series=20)
    found = season.settle(2)
    assert (found.reason, {bot.entry for bot in found.equal[0]}) == ("margin", {0, 1})
    for table in season.plan.tables:
        assert (season.league.spread.depth(table.deals) > 20) == (min(table.entries) < 2)


def test_the_budget_is_spent_and_not_passed():
    season = season_of([10] * 4)
    assert (season.settle(1, 0, 1010).reason, season.extra) == ("max_hands", 1000)


def test_the_contenders_are_cut_down_as_the_budget_goes():
    table, asked, counts = season_of([10] * 16).league, Settling(1, 0, 1000), []
    for table.played_to_settle in (0, 300, 600, 900):
        chosen = contenders(table, asked)
        assert chosen[0] == table.standings[0].entry
        counts.append(len(chosen))
    assert counts == [12, 6, 4, 2]


def test_a_baseline_holds_no_place_and_is_never_a_contender():
    made_up = MadeUpClass.with_means([12, 12, 30, 5, 12], 1)
    made_up.students = 3
    season = Season(made_up, series=20)
    (pair,) = season.settle(1, 0, 2000).open
    assert {bot.entry for bot in pair} == season.plan.settling.began_with.keys() == {0, 1}


def test_a_play_off_makes_orders_harder_to_call_and_leaves_intervals_alone():
    plan = plan_for(6, 2)
    summaries = list(league(blocks_of(plan), lambda bot, _: 10 + 1.2 * bot, Random(1)))
    settling = Settling(1, 0, 1, began_with=dict.fromkeys(plan.lineup, 10))
    fixed, looked = (standings(replace(plan, settling=s), summaries) for s in (None, settling))
    assert [(b.low, b.high) for b in looked.bots] == [(b.low, b.high) for b in fixed.bots]
    assert [pair[2:] for pair in looked.pairs()] == [pair[2:] for pair in fixed.pairs()]
    assert set() < looked.apart < fixed.apart <= set(combinations(range(6), 2))


@pytest.mark.parametrize(("growth", "deviations"), [(0, 1.96), (1, 2.795), (10, 3.180)])
def test_the_bound_for_looking_again_grows_slowly_from_the_planned_length(growth, deviations):
    error = Error(1, 100_000, 100_000)
    radius = Bounds().radius(error, growth=growth)
    assert radius == pytest.approx(deviations, abs=0.002)
    assert Bounds().chance(radius, error, growth) == pytest.approx(0.05, abs=0.001)


def settled(path, *changes):
    stored.change(path, *changes)
    while read_present(path).state.deciding:
        stored.play(path)
        stored.change(path, further_change(path))
    return league_in(path)


def league_in(path):
    with open_results(path) as results:
        return League.of(results)


def begun(tmp_path, *sizes, **settings):
    stored.begin(path := tmp_path / "r.db", plan_for(*sizes, series=2, **settings))
    stored.play(path)
    return path


def test_a_little_settling_widens_no_interval_now_or_for_a_newcomer(tmp_path):
    path = begun(tmp_path, 4, 2)
    widest = max(bot.high - bot.low for bot in league_in(path).bots)
    after = settled(path, Settle(1, None, 40))
    assert after.played_to_settle == 40
    assert stored.change(path, Enter(stored.bot(4))).settling is None
    stored.play(path)
    assert all(bot.high - bot.low < 1.5 * widest for bot in after.bots + league_in(path).bots)


def test_asking_again_remembers_who_played_on_until_a_fresh_start(tmp_path):
    path = begun(tmp_path, 3, 2)
    began = dict.fromkeys(range(3), 4)
    for hands in (200, 300):
        assert settled(path, Settle(1, 0, hands)).plan.settling.began_with == began
    assert stored.change(path, StartAfresh(), Settle(1, 0, 300)).settling.began_with == {}


@pytest.mark.parametrize("opponents", [None, 4])
def test_a_finals_fresh_round_gives_a_baseline_three_times_the_play(tmp_path, opponents):
    path = begun(tmp_path, 14, 2, baselines=["bot0"], opponents=opponents)

    def series(*changes):
        stored.change(path, *changes)
        return Counter(e for one in stored.unplayed(path) for e in one.entries * one.series)

    usual = series(StartAfresh())
    assert usual[0] == usual[1]
    final = series(StartAfresh(), Settle(1))
    assert final[0] == 3 * usual[0]
    assert final.total() - usual.total() == 2 * (final[0] - usual[0])


@pytest.mark.slow
def test_the_others_need_not_catch_up_with_a_contenders_sampled_tables(tmp_path):
    path = begun(tmp_path, 20, 3, max_tables=60)
    tables = len(settled(path, Settle(1, 0, 3000)).plan.tables)
    assert tables > 100
    assert len(stored.change(path, SetStatus("bot19", "withdrawn")).tables) < tables


def test_only_a_round_robins_sampled_tables_are_fitted():
    assert plan_for(8, 3, max_tables=16).estimates
    assert not plan_for(8, 3).estimates
    assert not plan_for(8, 2, max_tables=16).estimates
    assert not plan_for(8, 3, design=Gauntlet((0, 6), (*range(6),)), max_tables=3).estimates


@pytest.mark.slow
def test_intervals_cover_when_max_tables_samples_the_tables():
    plan, covered, wrong = plan_for(100, 4, max_tables=250), [], 0
    for seed in range(8):
        random = Random(seed)
        kinds = [random.randrange(SIZES[4][0]) for _ in plan.lineup]
        true, table = truth(kinds, 4), standings(plan, played(plan, kinds, random))
        covered += [bot.low <= true[kinds[bot.entry]] <= bot.high for bot in table.bots]
        twins = ((a, b) for a in plan.lineup for b in plan.lineup if kinds[a] == kinds[b])
        wrong += any(pair in table.apart for pair in twins)
    print(f"\nunder max_tables, {fmean(covered):.1%} of intervals cover")
    assert 0.93 <= fmean(covered) <= 0.98
    assert not wrong
