"""The ranks that chance leaves open are corrected for the number of pairs, by Holm's method."""

from random import Random

import pytest

from tests.results import simulation


@pytest.mark.parametrize(
    ("chances", "ranges"),
    [
        # With no correction, each of these would be told apart.
        ([0.02, 0.03, 0.04], [(1, 3), (1, 3), (1, 3)]),
        # Bonferroni would hold all three to 0.05 / 3, and pass only the first.
        ([0.016, 0.024, 0.049], [(1, 1), (2, 2), (3, 3)]),
        # The first failure ends it, though the last would pass its own bar.
        ([0.03, 0.01, 0.04], [(1, 2), (1, 3), (2, 3)]),
    ],
)
def test_each_pair_must_pass_the_bar_that_holm_sets(chances, ranges):
    """`chances` are those of first and second, first and third, and second and third."""
    plan = simulation.plan_for(3, 2, series=10)
    played = simulation.league(simulation.blocks_of(plan), lambda bot, _: 20 * bot, Random(1))
    league = simulation.standings(plan, played)
    given = iter(chances)
    league.bounds.chance = lambda *_: next(given)
    league.rank()
    assert [(bot.best_rank, bot.worst_rank) for bot in league.standings] == ranges
