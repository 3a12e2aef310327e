"""Run with -n 0 -s -m "" to see the measured rates."""

from random import Random
from statistics import fmean as mean

import pytest

from referee.results.gauntlet import marks
from referee.schedule.designs import Gauntlet
from tests.results.simulation import blocks_of, league, plan_for, standings

LEVELS = [12, 11, 14, 13, 16, 15]  # three candidates, and then the field


@pytest.mark.slow
@pytest.mark.parametrize(("size", "series"), [(2, 20), (2, 5), (3, 10)])
def test_a_gauntlets_intervals_cover_the_truth(size, series):
    design = Gauntlet(against=(3, 6), field=(3, 4, 5))
    plan, random, gaps, advantages = (
        plan_for(6, size, design=design, series=series),
        Random(1),
        [],
        [],
    )
    by_deals = {}
    for block in blocks_of(plan):
        by_deals.setdefault((block[0].deals, block[0].block), []).extend(block)
    for _ in range(600):
        played = list(league(by_deals.values(), lambda bot, _: LEVELS[bot], random))
        for entry, (gap, advantage) in marks(standings(plan, played), played).items():
            gaps += [gap.low <= LEVELS[0] - LEVELS[entry] <= gap.high] * (entry > 0)
            advantages.append(advantage.low <= mean(LEVELS[3:]) - LEVELS[entry] <= advantage.high)
    print(
        f"\ntables of {size}, {series} series: gaps {mean(gaps):.1%}, leads {mean(advantages):.1%}"
    )
    assert 0.93 <= mean(gaps) <= 0.97
    assert 0.93 <= mean(advantages) <= 0.97
