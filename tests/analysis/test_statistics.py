"""Run with -n 0 -s to see the measured rates."""

from random import Random
from statistics import fmean as mean
from statistics import median

import pytest
from scipy import stats

from referee.analysis.t_distribution import critical, two_tails
from tests.analysis.simulation import (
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
    table = standings(plan, [summary(seated(0, 1, 2), [[50, 50, 70]])])
    assert [(bot.rank, bot.mean, bot.low) for bot in table.standings] == [
        (1, 5.0, None),
        (1, 5.0, None),
        (3, 7.0, None),
        (4, None, None),
    ]
    assert table.standings[0].series == {"won": 0, "drawn": 1, "lost": 0}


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


def test_a_duel_between_equal_bots_seldom_names_a_winner():
    random = Random(1)
    verdicts = [duel(related_bots(0, random)).verdict for _ in range(300)]
    false = mean(verdict != "equal" for verdict in verdicts)
    print(f"\nfalse verdicts between equal bots: {false:.1%}")
    assert false <= 0.05


@pytest.mark.parametrize(("gap", "hands"), [(3, 1000), (-1, 3000)])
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
