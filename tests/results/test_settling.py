"""Run with -n 0 -s -m "" to see the measured rates."""

from itertools import combinations
from random import Random
from statistics import fmean as mean

import pytest
from msgspec.structs import replace

from referee.results.settling import further_series, places
from referee.schedule.matches import Block, blocks_after, matches_of
from referee.schedule.plan import Settling
from tests.results.simulation import blocks_of, league, plan_for, standings


class Season:
    """A simulated league whose bots have these true means. Each `settle` is a round."""

    def __init__(self, means, random, series=20):
        self.means, self.random = means, random
        self.plan = replace(plan_for(len(means), 2, series=series), sequential=True)
        self.table = standings(self.plan, self._play(blocks_of(self.plan)))
        self.table.plan = replace(self.plan, settling=Settling(1, 0, 0, first_match=0))

    def settle(self, asked, evenly=False):
        self.table.played_to_settle = 0
        while more := further_series(self.table, asked):
            depth = self.table.spread.depth
            if evenly:
                more = {table.number: max(more.values()) for table in self.plan.tables}
            blocks = [
                list(matches_of([(self.plan.tables[number], block)], self.plan.seed))
                for number, series in more.items()
                for block in blocks_after([Block(depth(number), 0, depth(number))], series, 10)
            ]
            for summary in self._play(blocks):
                self.table.add(summary)
            self.table.rank()
        return places(self.table, asked)

    def wrong(self, asked):
        """Whether anything that it calls settled is untrue."""
        first = {bot.entry for bot in self.table.standings[: asked.places]}
        found, means = places(self.table, asked), self.means
        return any(means[a] >= means[b] for a, b in self.table.apart if a in first) or any(
            abs(means[a.entry] - means[b.entry]) > asked.margin for a, b in found.equal
        )

    def _play(self, blocks):
        return league(blocks, lambda bot, _: self.means[bot], self.random)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("means", "margin", "series"),
    [([12] * 4, 0, 20), ([12] * 2, 0, 2), ([12, 13.01, 14.02, 15.03], 1, 5)],
    ids=str,
)
def test_a_wrong_order_is_seldom_settled_however_often_it_is_asked(means, margin, series):
    random, asked, wrong = Random(1), Settling(3, margin, 10_000), []
    for _ in range(100):
        season = Season(means, random, series)
        wrong.append(any(season.settle(asked) and season.wrong(asked) for _ in range(3)))
    print(f"\n{means}, margin {margin}: wrong in {mean(wrong):.1%} of leagues")
    assert mean(wrong) <= 0.05


def test_twins_stop_by_the_margin_and_only_their_tables_play_on():
    season = Season([10, 10, 20, 25, 30], Random(1))
    found = season.settle(Settling(2, 1, 100_000))
    assert (found.reason, {bot.entry for bot in found.equal[0]}) == ("margin", {0, 1})
    for table in season.plan.tables:
        assert (season.table.spread.depth(table.deals) > 20) == (min(table.entries) < 2)


def test_the_budget_is_spent_and_not_passed():
    season = Season([10] * 4, Random(1))
    assert season.settle(Settling(1, 0, 1010)).reason == "max_hands"
    assert season.table.played_to_settle == 1000


def test_bounds_after_settling_are_wider_and_agree_with_the_ranks():
    plan = plan_for(6, 2)
    played = list(league(blocks_of(plan), lambda bot, _: 10 + 2 * bot, Random(1)))
    fixed, anytime = (standings(replace(plan, sequential=on), played) for on in (False, True))
    assert all(
        a.low < f.low < f.high < a.high for a, f in zip(anytime.bots, fixed.bots, strict=True)
    )
    assert set() < anytime.apart < fixed.apart <= set(combinations(range(6), 2))


@pytest.mark.slow
def test_the_top_three_of_sixty_take_at_most_a_third_of_the_hands_of_even_play():
    hands = {False: 0, True: 0}
    for seed in range(6):
        means = [Random(f"{seed}/{bot}").gauss(20, 3) for bot in range(60)]
        for evenly in hands:
            season = Season(means, Random(seed))
            assert not season.settle(Settling(3, 1, 10**9), evenly).open
            hands[evenly] += season.table.played_to_settle
    print(f"\nnew hands a league: {hands[False] // 6:,}, against {hands[True] // 6:,} evenly")
    assert 0 < hands[False] <= hands[True] / 3
