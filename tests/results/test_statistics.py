"""Run with -n 0 -s to see the measured rates."""

from random import Random
from statistics import fmean as mean
from statistics import median

import pytest
from scipy import stats

from referee.results.stats.bounds import critical, two_tails
from tests.results.simulation import (
    blocks_of,
    duel,
    league,
    plan_for,
    related_bots,
    seated,
    standings,
    summary,
)


@pytest.mark.parametrize("freedom", [1, 2, 5, 19, 38, 1121, 10**6])
def test_students_t_agrees_with_scipy(freedom):
    for t in (0, 0.01, 0.5, 1, 1.7, 1.8, 2, 4, 30):
        assert two_tails(t, freedom) == pytest.approx(2 * stats.t.sf(t, freedom), rel=1e-6)
    for chance in (0.5, 0.05, 0.05 / 1770, 1e-7):
        assert critical(chance, freedom) == pytest.approx(stats.t.isf(chance / 2, freedom), 1e-6)


def test_one_table_gives_scipys_paired_interval():
    plan = plan_for(2, 2)
    summaries = list(league(blocks_of(plan), lambda bot, _: 10 + bot, Random(1)))
    per_hand = {0: [0] * 20, 1: [0] * 20}
    for one in summaries:
        for number, series in enumerate(one.series, one.match.first_series):
            for seat, total in zip(one.seats, series.totals, strict=True):
                per_hand[seat.bot][number] += total / 20
    table = standings(plan, summaries)
    for bot in table.bots:
        interval = stats.ttest_1samp(per_hand[bot.entry], 0).confidence_interval()
        assert (bot.low, bot.high) == pytest.approx(interval)
    (pair,) = table.pairs()
    paired = stats.ttest_rel(per_hand[pair.other.entry], per_hand[pair.bot.entry])
    assert (pair.low, pair.high) == pytest.approx(paired.confidence_interval())


def skill(bot, seats):
    """Bots differ, and each does worse in better company."""
    return 12 + bot - 0.5 * mean(other for other in seats if other != bot)


@pytest.mark.parametrize(
    ("bots", "size", "preset", "leagues"),
    [(3, 2, "classic", 500), (5, 4, "classic", 150), (3, 2, "target", 500)],
)
@pytest.mark.slow
def test_intervals_cover_the_truth_95_times_in_100(bots, size, preset, leagues):
    plan, random = plan_for(bots, size, preset), Random(preset + str(size))
    blocks = blocks_of(plan)
    tables = [standings(plan, league(blocks, skill, random)) for _ in range(leagues)]
    if preset == "target":  # a share has no simple formula, so take it from all the leagues
        truth = [mean(table.bots[place].mean for table in tables) for place in range(bots)]
    else:
        truth = [
            mean(skill(b, t.entries) for t in plan.tables if b in t.entries) for b in range(bots)
        ]
    covered = mean(bot.low <= truth[bot.entry] <= bot.high for t in tables for bot in t.bots)
    gaps = {}
    for table in tables:
        for pair in table.pairs():
            pair = pair if pair.bot.entry < pair.other.entry else pair.swapped()
            gaps.setdefault((pair.bot.entry, pair.other.entry), []).append(pair)
    hits = []
    for pairs in gaps.values():
        gap = mean(pair.advantage for pair in pairs)
        hits += [pair.low <= gap <= pair.high for pair in pairs]
    print(f"\n{preset} for {size}: means {covered:.1%}, pairs {mean(hits):.1%}")
    assert 0.93 <= covered <= 0.97
    assert 0.93 <= mean(hits) <= 0.97


@pytest.mark.slow
def test_ten_equal_bots_are_told_apart_in_at_most_one_league_in_twenty():
    plan, random = plan_for(10, 2, series=4), Random(1)
    blocks = blocks_of(plan)
    tables = (standings(plan, league(blocks, lambda *_: 12, random)) for _ in range(300))
    apart = mean(any(bot.best_rank > 1 for bot in table.bots) for table in tables)
    print(f"\nten equal bots told apart: {apart:.1%}")
    assert apart <= 0.05


def test_clear_gaps_settle_ranks_and_close_ones_do_not():
    plan = plan_for(4, 2, series=40)
    table = standings(plan, league(blocks_of(plan), lambda bot, _: [5, 12, 12, 20][bot], Random(1)))
    ranges = [(bot.best_rank, bot.worst_rank) for bot in table.standings]
    assert ranges == [(1, 1), (2, 3), (2, 3), (4, 4)]


def test_equal_means_share_a_rank_and_too_little_data_gives_no_interval():
    plan = plan_for(4, 3, series=1)
    first, second, third = plan.tables[0].entries
    totals = {first: 50, second: 50, third: 70}
    played = [summary(one, [[totals[bot] for bot in one.entries]]) for one in blocks_of(plan)[0]]
    table = standings(plan, played)
    assert [(bot.rank, bot.mean, bot.low) for bot in table.standings] == [
        (1, 5.0, None),
        (1, 5.0, None),
        (3, 7.0, None),
        (4, None, None),
    ]
    assert table.standings[0].series == {"won": 0, "drawn": 3, "lost": 0}


def test_a_series_counts_towards_a_mean_only_once_every_seating_has_played_it():
    plan, random = plan_for(2, 2, series=40), Random(1)
    apart = 0
    for _ in range(50):
        played = []
        for block in blocks_of(plan):  # twins, who get from a seat just what its cards are worth
            cards = [[random.randrange(300), random.randrange(300)] for _ in range(10)]
            played += [summary(match, cards) for match in block]
        for stored in (1, 3, 5, 7):
            one, other = standings(plan, played[:stored]).bots
            assert (one.hands, one.mean, one.low) == (100 * stored, other.mean, other.low)
            assert (one.mean is None) == (stored == 1)
            apart += one.best_rank == one.worst_rank
    assert apart == 0


def test_equal_bots_that_have_met_different_opponents_are_not_told_apart():
    plan, random = plan_for(5, 2), Random(1)
    apart = []
    for _ in range(20):  # all but the last are equal, and all do better against the last
        played = list(league(blocks_of(plan), lambda bot, seats: 20 - 8 * (4 in seats), random))
        for stored in range(4, len(played), 4):
            table = standings(plan, played[:stored])
            apart.append(any(bot.best_rank > 2 or bot.worst_rank < 5 for bot in table.bots[:4]))
    assert mean(apart) <= 0.05


def test_a_mean_weighs_its_tables_alike_however_many_series_each_has():
    plan = plan_for(3, 2)
    played = list(league(blocks_of(plan), skill, Random(1)))[:-2]
    for bot in standings(plan, played).bots:
        by_table = {}
        for one in played:
            if bot.entry in one.match.entries:
                seat = one.match.entries.index(bot.entry)
                by_table.setdefault(one.match.table, []).extend(s.totals[seat] for s in one.series)
        assert bot.mean == pytest.approx(mean(map(mean, by_table.values())) / 10)


def test_two_tables_give_scipys_welch_interval_less_half_a_degree_of_freedom():
    plan = plan_for(3, 2, series=5)
    played = list(league(blocks_of(plan), skill, Random(1), lambda table: 1 + 3 * table))
    halves = {}
    for one in (one for one in played if 0 in one.match.entries):
        own = halves.setdefault(one.match.table, [0] * 5)
        for number, series in enumerate(one.series):
            own[number] += series.totals[one.match.entries.index(0)] / 40
    first, second = halves.values()
    welch = stats.ttest_ind(first, [-x for x in second], equal_var=False)
    bot = standings(plan, played).bots[0]
    radius = bot.mean / welch.statistic * stats.t.isf(0.025, max(4, welch.df - 0.5))
    assert bot.high - bot.mean == pytest.approx(radius, rel=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize(("series", "least"), [(2, 0.90), (5, 0.93), (10, 0.93)])
@pytest.mark.parametrize("times", [3, 10])
def test_intervals_allow_for_one_noisy_table_among_quiet_ones(series, least, times):
    plan, random = plan_for(6, 2, series=series), Random(series)
    tables = [table for table in plan.tables if 0 in table.entries]
    blocks = [block for block in blocks_of(plan) if 0 in block[0].entries]

    def noise(table):
        return times if table == tables[0].number else 1

    bots = [
        standings(plan, league(blocks, lambda *_: 500, random, noise)).bots[0] for _ in range(3000)
    ]
    covered = mean(bot.low <= 500 <= bot.high for bot in bots)
    print(f"\none table of five {times} times as noisy, {series} series: {covered:.1%}")
    assert covered >= least


def test_one_series_a_table_still_gives_intervals():
    plan = plan_for(8, 2, series=1)
    table = standings(plan, league(blocks_of(plan), skill, Random(1)))
    assert all(bot.low < bot.mean < bot.high for bot in table.bots)


def test_winning_every_series_is_not_certainty():
    plan = plan_for(2, 2, "target", series=10)
    table = standings(
        plan, [summary(seated(0, 1), [[100, 0]] * 10), summary(seated(1, 0), [[0, 99]] * 10)]
    )
    assert (table.bots[0].mean, table.bots[0].high) == (1, 1)
    assert 0.7 < table.bots[0].low < 0.9


@pytest.mark.slow
def test_a_duel_between_equal_bots_seldom_names_a_winner():
    random = Random(1)
    verdicts = [duel(related_bots(0, random)).verdict for _ in range(300)]
    false = mean(verdict != "equal" for verdict in verdicts)
    print(f"\nfalse verdicts between equal bots: {false:.1%}")
    assert false <= 0.05


@pytest.mark.parametrize(("gap", "hands"), [(3, 1000), (-1, 3000)])
@pytest.mark.slow
def test_a_duel_decides_a_real_gap_quickly(gap, hands):
    random = Random(1)
    judges = [duel(related_bots(gap, random)) for _ in range(200)]
    right = mean(judge.verdict == ("better" if gap > 0 else "worse") for judge in judges)
    print(f"\ngap {gap}: median {median(judge.hands for judge in judges)} hands, {right:.1%} right")
    assert median(judge.hands for judge in judges) <= hands
    assert right >= 0.9


def test_identical_bots_are_equal_and_a_rare_large_difference_is_seldom_missed():
    assert duel(lambda: 0).verdict == "equal"
    random = Random(1)

    def gap():  # in one hand of fifty, the old version is left with 60 points: 1.2 a hand
        return mean(60 * (random.random() < 0.02) for _ in range(20))

    judges = [duel(gap) for _ in range(100)]
    missed = mean(judge.verdict == "equal" for judge in judges)
    print(f"\na rare difference called equal: {missed:.1%}")
    assert missed <= 0.05


def test_a_duel_is_undecided_at_max_hands():
    judge = duel(related_bots(0, Random(1)), max_hands=800)
    assert (judge.verdict, judge.hands) == ("undecided", 800)
