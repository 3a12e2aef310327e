"""Stored leagues with sampled opponents, and who is provisional."""

from collections import Counter

import pytest

from referee.league.changes import StartAfresh
from referee.results.standings import League
from referee.store.reader import open_results
from tests import simulated_rounds as rounds
from tests.results.simulation import plan_for


def plan_in(referee):
    with open_results(referee.folder / "r.db") as results:
        return results.plan


def latest_matches(referee):
    with open_results(referee.folder / "r.db") as results:
        matches = map(results.match, results.match_ids())
        return [match for match in matches if match.round == results.plan.round]


@pytest.mark.slow
def test_a_league_is_settled_by_more_opponents_and_then_more_series(referee):
    bots = ", ".join(['"sample:random"'] * 8)
    text = f"bots = [{bots}]\nseries = 2\nseed = 1\nrules.hands = 1\n"
    (referee.folder / "t.toml").write_text(text)
    table = referee.json("run", "t.toml", "--opponents=4", "--out=r.db")
    assert [bot["provisional"] for bot in table["standings"]] == [False] * 8
    assert len(plan_in(referee).tables) == 16
    settle = "update", "r.db", "--settle=1", "--margin=0"
    assert referee.json(*settle, "--max-hands=20")["played"] == 20
    widened = plan_in(referee)
    assert (len(widened.tables), {one.series for one in latest_matches(referee)}) == (21, {2})
    referee("update", "r.db", "--series=3")
    assert plan_in(referee).tables == widened.tables
    referee(*settle, "--max-hands=60")
    assert len(plan_in(referee).tables) == 28
    assert latest_matches(referee)[-1].first_series == 3
    referee("update", "r.db", "--opponents=5", "--fresh", "--series=1")
    assert "Nothing to play" in referee("update", "r.db").stderr
    seated = Counter(entry for table in plan_in(referee).tables for entry in table.entries)
    assert min(seated.values()) == 5
    assert "Verified" in referee("verify", "r.db").stdout


def test_an_entry_is_provisional_until_half_way_and_a_rival_cannot_undo_that(tmp_path):
    path = tmp_path / "r.db"

    def provisional():
        with open_results(path) as results:
            return {bot.entry for bot in League.of(results).bots if bot.provisional}

    def play(*tables):
        rounds.play(path, [m for m in rounds.unplayed(path) if set(m.entries) in tables])

    rounds.begin(path, plan_for(5, 2, series=2))
    assert provisional() == {0, 1, 2, 3, 4}
    play({0, 1}, {0, 2})
    assert provisional() == {1, 2, 3, 4}
    rounds.open_round(path, {0: 1, 1: 2, 2: 2, 3: 1, 4: 1})  # which takes away both of its results
    assert provisional() == {1, 2, 3, 4}
    rounds.play(path)
    assert provisional() == set()
    rounds.open_round(path, {0: 1, 1: 3, 2: 3, 3: 2, 4: 1})
    assert provisional() == {1, 2, 3}
    rounds.change(path, StartAfresh())
    assert provisional() == {0, 1, 2, 3, 4}
