from collections import Counter

import pytest

from referee.schedule.designs import Duel
from referee.schedule.runs import runs
from tests.analysis.simulation import plan_for


@pytest.mark.parametrize(
    ("bots", "size", "design"), [(2, 2, None), (17, 2, None), (8, 7, None), (4, 3, Duel(1, 9))]
)
def test_runs_hold_every_match_once_under_its_own_id(bots, size, design):
    plan = plan_for(bots, size, "switch", design, series=25, series_per_match=2)
    matches = [match for run in runs(plan, 32) for match in run]
    assert sorted(matches, key=lambda match: match.id) == list(plan.matches())


def test_in_a_league_of_sixty_runs_are_short_and_every_bot_is_soon_in_the_table():
    every = list(runs(plan_for(60, 2), 32))
    seated = [{entry for match in run for entry in match.entries} for run in every]
    assert max(map(len, every)) < 0.03 * 7080
    assert len(set().union(*seated[:5])) == 60
    # A bot needs two processes for a run at most, since each seating's matches share no deal.
    assert max(Counter(entry for some in seated for entry in some).values()) * 2 < 30
