"""Rounds are stored as what they changed, and a match can finish after later ones have opened."""

import sqlite3
from contextlib import closing
from random import Random

import pytest

from referee.league.changes import StartAfresh
from referee.results.standings import League
from referee.store.reader import open_results
from tests.results.simulation import plan_for
from tests.simulated_rounds import begin, open_round, play, unplayed


@pytest.fixture
def path(tmp_path):
    return tmp_path / "r.db"


def rows_in(path):
    with closing(sqlite3.connect(path)) as database:
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return sum(database.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for (t,) in tables)


def test_a_round_adds_rows_for_the_changed_entrys_tables_alone(path):
    begin(path, plan := plan_for(40, 2))
    play(path)
    open_round(path, plan.lineup | {7: 2})
    play(path)
    before = rows_in(path)
    open_round(path, plan.lineup | {7: 3})
    play(path)
    assert rows_in(path) - before == 39 * (2 + 2 * 4) + 4  # two rows a table, and two a match


def test_a_match_finishes_after_a_later_round_has_opened_and_is_secret_until_then(path):
    begin(path, plan := plan_for(3, 2, series=10))
    staying = [one for one in unplayed(path) if 2 not in one.entries]
    leaving = next(one for one in unplayed(path) if 2 in one.entries)
    play(path, [staying[0], leaving])
    open_round(path, plan.lineup | {2: 2})
    left = unplayed(path)
    assert [one for one in left if one.round == 1] == staying[1:]
    play(path, [one for one in left if one.round == 2])
    with open_results(path) as results:
        assert (results.rounds_in_play, results.complete) == ({1}, False)
        assert (results.matches_with_deals_in_use(), results.progress) == ({staying[0].id}, (6, 7))
    play(path)
    with open_results(path) as results:
        assert (results.rounds_in_play, results.matches_with_deals_in_use()) == (set(), set())
        assert (results.complete, League.of(results).hands) == (True, 3 * 200)
        results.go_back_to(1)
        assert not results.complete


def test_a_table_that_comes_back_is_not_played_on_deals_that_may_have_been_told(path):
    begin(path, plan := plan_for(2, 2))
    play(path, unplayed(path)[:3])
    open_round(path, plan.lineup | {1: 2})
    with open_results(path) as results:
        assert (results.rounds_in_play, results.matches_with_deals_in_use()) == ({2}, set())
    open_round(path, plan.lineup)
    assert [(one.round, one.table, one.first_series) for one in unplayed(path)] == [(3, 0, 20)] * 2
    play(path)
    with open_results(path) as results:
        assert League.of(results).hands == 400


def test_each_round_reads_back_as_it_was(path):
    random, plans = Random(1), [plan_for(6, 3, series=1, max_tables=8)]
    begin(path, plans[0])
    for number in range(2, 30):
        lineup = plans[-1].lineup | {random.randrange(6): number}
        plans.append(open_round(path, lineup, *[StartAfresh()] * (number % 17 == 0)))
    with open_results(path) as results:
        for plan in plans:
            results.go_back_to(plan.round)
            assert (results.plan.lineup, results.plan.seed) == (plan.lineup, plan.seed)
            assert results.plan.tables == plan.tables
