"""A snapshot that reuses the last one's work is the same as one that is made from nothing."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from jinja2 import DictLoader
from msgspec.structs import replace

from referee.errors import BadInput
from referee.game.presets import resolve
from referee.league.changes import Enter, Rename
from referee.site.pages.snapshot import Carried, Snapshot
from referee.store.private import PrivateFolder
from referee.store.reader import open_results
from tests.results.simulation import plan_for
from tests.simulated_rounds import begin, bot, change, open_round, play, unplayed


def snapshot(path, carried=None):
    return Snapshot(path, PrivateFolder(path), False, in_play=False, carried=carried)


def table(path, carried):
    front = snapshot(path, carried).front
    assert front == snapshot(path).front
    return front.table_json.body.decode()


def edit(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)


@pytest.fixture
def path(tmp_path):
    begin(tmp_path / "r.db", plan_for(6, 2, opponents=4, series=4, series_per_match=2))
    return tmp_path / "r.db"


@pytest.mark.slow
def test_it_follows_half_played_tables_new_versions_and_leavers(path):
    carried, seen = Carried(), set()
    for count in (3, 1, 6):
        play(path, unplayed(path)[:count])
        seen.add(table(path, carried))
    play(path)
    seen.add(table(path, carried))
    open_round(path, {0: 2, 1: 1, 2: 1, 3: 1, 4: 1})
    assert "bot5" not in table(path, carried)
    play(path)
    seen.add(table(path, carried))
    assert len(seen) == 5
    with open_results(path) as results:
        assert [one.match.id for one in carried.summaries.values()] == results.counted()
        assert carried.sums.keys() == {one.deals for one in results.plan.tables}


def test_a_renamed_entry_leaves_no_trace_and_costs_no_decoding(path):
    carried = Carried()
    change(path, Enter(bot(6), "upload", 1))
    play(path)
    assert "bot6" in table(path, carried)
    before = [*carried.summaries.values(), *carried.sums.values()]
    change(path, Rename("bot6", "somebody"))
    assert "bot6" not in table(path, carried)
    assert [*map(id, before)] == [*map(id, [*carried.summaries.values(), *carried.sums.values()])]


def test_a_backup_that_is_restored_and_played_again_shows_its_own_results(path):
    carried, backup = Carried(), shutil.copy(path, path.with_name("backup.db"))
    play(path)
    first = table(path, carried)
    play(backup, unplayed(backup)[::-1])  # The same matches get other scores.
    backup.replace(path)
    assert table(path, carried) != first


def test_the_same_rows_under_other_rules_are_counted_again(path):
    carried, other = Carried(), path.with_name("other.db")
    plan = plan_for(6, 2, opponents=4, series=4, series_per_match=2)
    rules = resolve("classic", 2, {"scoring": "winner"})
    begin(other, replace(plan, settings=replace(plan.settings, rules=rules)))
    for one in (path, other):
        play(one)
    assert table(path, carried) != table(other, carried)


def test_compiled_templates_hold_nothing_of_one_league(path):
    other = path.with_name("other.db")
    begin(other, plan_for(3, 2, "countdown"))
    written = []
    for one in (path, other):
        templates = snapshot(one).templates.overlay(loader=DictLoader({"half": "{{ 0.5|mean }}"}))
        written.append(templates.get_template("half").render())
    assert written == ["0.50", "0.500"]


def test_damage_to_a_row_that_was_read_before_is_noticed(path):
    carried = Carried()
    play(path)
    table(path, carried)
    edit(path, "UPDATE summaries SET summary = '{' WHERE id = 2")
    with pytest.raises(BadInput, match="damaged"):
        snapshot(path, carried)
