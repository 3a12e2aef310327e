from collections import Counter
from random import Random

import pytest

from referee.schedule.designs import Duel, Gauntlet
from referee.schedule.runs import runs
from tests.results.simulation import league, plan_for, standings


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


@pytest.mark.parametrize(("candidates", "kept"), [(3, 0), (3, 32), (12, 32)])
def test_a_gauntlets_candidates_play_side_by_side_under_their_own_ids(candidates, kept):
    design = Gauntlet(against=(0, 2), field=(0, 1))
    plan = plan_for(2 + candidates, 2, design=design, series=23, series_per_match=2)
    matches = [match for run in runs(plan, kept) for match in run]
    assert sorted(matches, key=lambda match: match.id) == list(plan.matches())
    played = Counter(dict.fromkeys(range(2, 2 + candidates), 0))
    for match in matches:
        played[max(match.entries)] += 1
        several_at_a_time = candidates == 12 and match.block >= 5
        assert max(played.values()) - min(played.values()) <= (10 if several_at_a_time else 2)
    early = standings(plan, league([matches[: 2 * candidates]], lambda bot, _: bot, Random(1)))
    assert None not in [bot.mean for bot in early.bots]
