import shutil
import sqlite3
from contextlib import closing

import pytest

from referee.display.terminal import faults, league, pairs
from referee.errors import BadInput
from referee.results.hands import export
from referee.results.hands.replay import replay
from referee.results.verify import verify
from referee.store.reader import open_results
from referee.store.records import HandId
from tests.support import ROOT

FIXTURES = ROOT / "tests" / "fixtures"


def altered(folder, script, version=4):
    path = shutil.copy(FIXTURES / f"format-{version}.db", folder / "r.db")
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)
    return path


def problems(path):
    with open_results(path) as results:
        return [problem for checked in verify(results) for problem in checked.problems]


ONE_HAND = "WHERE (match, series, number) = (1, 0, 1)"
ALTERATIONS = [
    (f"UPDATE hands SET scores = '0,0,0' {ONE_HAND}", "hand 1.0.1: scores: stored 0,0,0"),
    (f"UPDATE hands SET penalties = 'x' {ONE_HAND}", "hand 1.0.1: penalties"),
    (f"UPDATE hands SET winner = 7 {ONE_HAND}", "hand 1.0.1: winner"),
    (f"UPDATE hands SET ending = 9 {ONE_HAND}", "hand 1.0.1: the ending"),
    (f"UPDATE hands SET cards = x'ff' {ONE_HAND}", "hand 1.0.1: the deal"),
    (f"UPDATE hands SET events = substr(events, 1, 6) {ONE_HAND}", "hand 1.0.1: its moves stop"),
    (f"UPDATE hands SET events = x'ffff' {ONE_HAND}", "hand 1.0.1: its events cannot be read"),
    (f"UPDATE hands SET events = 7 {ONE_HAND}", "match 1: cannot be read"),
    (f"DELETE FROM hands {ONE_HAND}", "hand 1.0.1: removed"),
    (f"UPDATE hands SET number = 5 {ONE_HAND}", "hand 1.0.5: is not part of its series"),
    (f"DELETE FROM faults {ONE_HAND}", "hand 1.0.1: scores"),
    (f"UPDATE faults SET seat = 9 {ONE_HAND}", "match 1: cannot be read"),
    ("DELETE FROM summaries WHERE id = 2; DELETE FROM hands WHERE match = 2", "match 2: removed"),
    (
        "UPDATE summaries SET summary = json_set(summary, '$.series[1][1][0]', 1) WHERE id = 0",
        "match 0: series 1: totals: stored [1,",
    ),
    (
        "UPDATE summaries SET summary = "
        "json_set(summary, '$.seats[0].bot', 1, '$.seats[1].bot', 1)",
        "the bots are not in the seats",
    ),
    ("UPDATE matches SET deals = 7 WHERE id = 1", "match 1: the seats or deals are not"),
    ("UPDATE matches SET versions = '[1,1,9]' WHERE id = 1", "match 1: seats a version that"),
    ("UPDATE matches SET entries = '[1,1,9]' WHERE id = 1", "match 1 makes no sense"),
    ("DELETE FROM matches WHERE id = 1", "match 1: is not in the schedule"),
    ("UPDATE matches SET dropped = 1 WHERE id = 1", "was dropped, though its table counted"),
    (f"UPDATE faults SET at = 500 {ONE_HAND}", "hand 1.0.1: a fault is charged where"),
    ("UPDATE summaries SET summary = '{}' WHERE id = 1", "match 1: cannot be read"),
    ("UPDATE rounds SET seed = 'other'", "hand 0.0.0"),
    (
        "UPDATE settings SET settings = json_set(settings, '$.limits.fault_penalty', 0)",
        "hand 0.0.0: scores",
    ),
]


@pytest.mark.parametrize(("script", "named"), ALTERATIONS, ids=lambda text: text[:40])
def test_verify_names_what_was_altered_and_no_reader_crashes(tmp_path, script, named):
    path = altered(tmp_path, script)
    assert any(named in problem for problem in problems(path))
    for read in (
        lambda results: list(export.lines(results)),
        lambda results: league.show(results, "text"),
        lambda results: pairs.show(results, "text", None),
        lambda results: faults.show(results, "text", None),
        lambda results: replay(results, HandId(1, 0, 1)),
    ):
        try:
            with open_results(path) as results:
                assert read(results)
        except BadInput as error:
            said = str(error)
        else:
            continue
        assert "r.db: damaged" in said


def test_verify_exits_with_1_when_it_finds_something(referee):
    altered(referee.folder, ALTERATIONS[0][0])
    assert "FAILED: 1 problem in 12 hands" in referee("verify", "r.db", status=1).stdout


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("PRAGMA user_version = 99", "written by a newer referee"),
        ("PRAGMA application_id = 0", "not a results file"),
        ("DROP TABLE rounds", "damaged"),
        ("UPDATE tables SET entries = '[9,1,2]'", "damaged"),
        ("UPDATE tables SET entries = '{'", "damaged"),
        ("UPDATE events SET state = '['", "damaged"),
        ("DELETE FROM entry_states", "damaged"),
        ("DELETE FROM settings", "damaged"),
        ("UPDATE settings SET settings = json_set(settings, '$.rules.decks', 0)", "damaged"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_unharmed(tmp_path, script, message):
    path = altered(tmp_path, script)
    before = path.read_bytes()
    with pytest.raises(BadInput, match=f"r.db: {message}"), open_results(path):
        pass
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


@pytest.mark.parametrize(
    ("version", "script"),
    [
        (1, "DROP TABLE run"),
        (1, "UPDATE run SET plan = '{}'"),
        (2, "DROP TABLE rounds"),
        (2, "UPDATE rounds SET plan = json_set(plan, '$.tables[0][2][0]', 9)"),
    ],
)
def test_a_damaged_file_of_an_earlier_format_is_refused(tmp_path, version, script):
    with (
        pytest.raises(BadInput, match=r"r\.db: damaged"),
        open_results(altered(tmp_path, script, version)),
    ):
        pass


@pytest.mark.parametrize("command", ["table", "verify", "export", "report", "resume"])
def test_a_byte_in_the_schema_that_is_not_utf8_is_damage(referee, command):
    whole = (FIXTURES / "format-1-unfinished.db").read_bytes()
    (referee.folder / "r.db").write_bytes(whole.replace(b"TABLE logs", b"T\xffBLE logs"))
    assert "r.db: damaged" in referee(command, "r.db", status=2).stderr
