"""What earlier releases stored opens whole and goes on.

Each archive in tests/fixtures was made by the release of its format, in another folder. Its
expected.json holds what that release printed: every round's table, and every hand.
"""

import csv
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing
from itertools import count

import pytest

from referee.bots.versions import Written, digest_of, locate
from referee.display.terminal import faults, league
from referee.errors import BadInput
from referee.league.admission import intact
from referee.league.apply import apply
from referee.league.changes import Settle
from referee.results.findings import findings_of
from referee.results.hands.export import lines
from referee.results.verify import verify
from referee.schedule.designs import Duel
from referee.site.people.forgetting import forget
from referee.store import schema
from referee.store.migrations import converting
from referee.store.private import PrivateFolder
from referee.store.reader import open_results, read_present
from referee.store.writer import open_writer
from tests.served import bearer, bot, served
from tests.support import (
    COMMAND,
    ROOT,
    as_released,
    digest_of_hands,
    require,
    require_programs,
    wait_until,
)

FIXTURES = ROOT / "tests" / "fixtures"
RESUMED_BY_THE_FIRST_RELEASE = "b8e89c9cc2070ca2"
SITES = ["format-2-site", "format-3-site", "format-3-final"]
RUNS = ["format-1-runs", "format-2-runs", "format-3-runs"]


def format_of(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


def unpacked(name, folder):
    """Returns what its release printed."""
    shutil.unpack_archive(next(FIXTURES.glob(f"{name}.tar.*")), folder, filter="data")
    return json.loads((folder / "expected.json").read_text())


def migrate(path):
    with open_writer(path) as output:
        output.convert()


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "serve.log")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def within(was, now):
    """`now` without the keys that later releases added."""
    if isinstance(was, dict) and isinstance(now, dict):
        return {key: within(was[key], now.get(key)) for key in was}
    if isinstance(was, list) and isinstance(now, list) and len(was) == len(now):
        return [*map(within, was, now)]
    return now


def with_seed_withheld(table, path):
    """Earlier releases printed the seed of an unfinished round, and that of a gauntlet."""
    with open_results(path) as results:
        in_use = not table["complete"] or results.plan.design.keeps_deals
    return table | {"seed": None} if in_use else table


def with_rows_mended(table, results):
    """Earlier releases ranked a duel's seat fillers, and gave a bot the referee's wins for it."""
    rows = table["standings"]
    if isinstance(results.plan.design, Duel):
        rivals = [results.names[entry] for entry in results.plan.lineup][:2]
        rows = [row for row in rows if row["bot"] in rivals]
        sure = findings_of(results).duel.verdict.verdict in ("better", "worse")
        rows = [
            row | {"rank": n, "best_rank": n if sure else 1, "worst_rank": n if sure else 2}
            for n, row in enumerate(rows, 1)
        ]
    not_own = Counter()
    for match in results.matches_with_faults():
        faults = {fault[:3] for fault in results.faults(match)}
        for hand in results.hands(match):
            if (hand.series, hand.number, hand.winner) in faults:
                not_own[results.names[results.match(match).entries[hand.winner]]] += 1
    rows = [row | {"hands_won": row["hands_won"] - not_own[row["bot"]]} for row in rows]
    return table | {"standings": rows}


def with_intervals_narrowed(was, now):
    """Settling used to widen every interval and range of ranks. Today's must lie inside those."""
    rows = []
    for old, new in zip(was["standings"], now["standings"], strict=True):
        for low, high in (("low", "high"), ("best_rank", "worst_rank")):
            assert old[low] <= new[low] <= new[high] <= old[high]
            old = old | {low: new[low], high: new[high]}
        rows.append(old)
    return was | {"standings": rows}


def assert_as_released(path, expected):
    for number, was in enumerate(expected["tables"], 1):
        was = with_seed_withheld(was, path)
        with open_results(path) as results:
            if number < results.round.number:
                results.go_back_to(number)
            was = with_rows_mended(was, results)
            now = json.loads(league.show(results, "json")) | {"results": was.get("results")}
            if results.plan.settling:
                was = with_intervals_narrowed(was, now)
        if "round" not in was:  # the first release had narrower intervals for a few series
            was["standings"] = [one | {"high": 0} for one in was["standings"]]
            now["standings"] = [one | {"high": 0} for one in now["standings"]]
        assert within(was, now) == was, (path.name, number)
    with open_results(path) as results:
        assert within(expected["hands"], [*map(json.loads, lines(results))]) == expected["hands"]
        assert [problem for checked in verify(results) for problem in checked.problems] == []


def change_inbox(folder, script):
    with closing(sqlite3.connect(next(folder.glob(".r.db.referee/*/inbox.db")))) as database:
        database.executescript(script)


def versions(table):
    return {one["bot"]: one["version"] for one in table["standings"]}


@pytest.mark.parametrize("version", range(1, schema.VERSION + 1))
def test_a_file_of_every_format_opens_whole_and_is_not_changed(referee, tmp_path, version):
    fixture = FIXTURES / f"format-{version}.db"
    path = shutil.copy(fixture, tmp_path / "r.db")
    with open_results(path) as results:
        exported = [as_released(json.loads(line)) for line in lines(results)]
        expected = fixture.with_suffix(".jsonl").read_text().splitlines()
        assert exported == [as_released(json.loads(line)) for line in expected]
        assert "Excluded: broken" in league.show(results, "text")
        assert "'resign' is not a legal move" in faults.show(results, "text", None)
        assert "hello" in "".join(faults.logs(results, "sloppy"))
        assert not any(checked.problems for checked in verify(results))
    referee("resume", "r.db")
    assert (format_of(fixture), path.read_bytes()) == (version, fixture.read_bytes())
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_a_file_is_read_in_a_read_only_folder(tmp_path, journal):
    require_programs("bwrap")  # since no file mode stops root
    with closing(sqlite3.connect(shutil.copy(FIXTURES / "format-1.db", tmp_path))) as database:
        database.execute(f"PRAGMA journal_mode = {journal}")
    read_only = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", tmp_path, tmp_path]
    said = subprocess.check_output([*read_only, *COMMAND, "verify", tmp_path / "format-1.db"])
    assert said.startswith(b"Verified 12 hands")


@pytest.mark.parametrize("name", RUNS + SITES)
def test_every_round_and_hand_is_as_released_before_and_after_the_migration(tmp_path, name):
    """The runs are leagues that were cut short, duels, gauntlets, public copies and a game."""
    expected = unpacked(name, tmp_path)
    expected = {"r.db": expected} if name in SITES else expected
    before = files_in(tmp_path)
    for file, printed in expected.items():
        assert_as_released(tmp_path / file, printed)
    assert files_in(tmp_path) == before
    for file, printed in expected.items():
        migrate(tmp_path / file)
        assert format_of(tmp_path / file) == schema.VERSION
        assert_as_released(tmp_path / file, printed)
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("name", RUNS + SITES)
def test_no_version_looks_changed_and_no_copy_is_lost(tmp_path, name):
    unpacked(name, tmp_path)
    for path in {*tmp_path.glob("*.db")} - {tmp_path / "public.db", tmp_path / "play.db"}:
        migrate(path)
        with open_results(path) as results:
            settings, written = results.plan.settings.located(path), results.written()
            for version in results.lineup():
                found = locate(version, path)
                digest = digest_of(found, written.get(found.name, Written()), path)
                assert digest == version.bot.digest, (path.name, found.name)
                assert name == "format-1-runs" or intact(version, settings, path)


def test_a_bot_of_format_1_that_was_edited_is_a_new_version(referee):
    unpacked("format-1-runs", referee.folder)
    referee.write("first.py", bot())
    before = files_in(referee.folder)
    assert "--trust" in referee("update", "league.db", status=2).stderr
    assert files_in(referee.folder) == before
    table = referee.json("update", "league.db", "--trust")
    assert versions(table) == {"first": 2, "last": 1, "starter": 1}


def test_format_1_resumes_to_the_same_hands(referee):
    path = shutil.copy(FIXTURES / "format-1-unfinished.db", referee.folder / "r.db")
    assert "UNFINISHED: 3 of 6" in referee("table", "r.db").stdout
    assert referee.json("resume", "r.db")["complete"]
    assert digest_of_hands(referee.export("r.db")) == RESUMED_BY_THE_FIRST_RELEASE
    assert (format_of(path), list(referee.folder.iterdir())) == (schema.VERSION, [path])
    referee("verify", "r.db")


@pytest.mark.slow
@pytest.mark.parametrize("name", RUNS)
def test_runs_go_on_and_replay_nothing(referee, name):
    require_programs("bwrap")
    expected = unpacked(name, referee.folder)
    for file in expected.keys() & {"league.db", "plain.db", "archive.db"}:
        was = expected[file]["tables"][-1]
        now = referee.json("update", file, "--trust")
        assert (now["hands"], now["round"]) == (was["hands"], was.get("round", 1))
        assert referee.json("update", file, "--add", "sample:dump")["hands"] > was["hands"]
    for file in expected.keys() & {"duel-unfinished.db", "gauntlet.db"}:
        referee("resume", file, "--trust")
        assert referee.json("table", file)["complete"]
    for file, printed in expected.items():
        referee("verify", file)
        hands = {one["id"]: one for one in referee.export(file)}
        assert all(within(one, hands[one["id"]]) == one for one in printed["hands"])


def test_a_site_of_format_2_opens_whole_and_goes_on(referee):
    """Its second round was cut short, and its third is unfinished."""
    require_programs("bwrap")
    expected = unpacked("format-2-site", referee.folder)

    def is_as_released(number):
        was = with_seed_withheld(expected["tables"][number - 1], referee.folder / "r.db")
        now = referee.json("table", "r.db", "--round", number)
        both = zip(was.pop("standings"), now["standings"], strict=True)
        return was.items() <= now.items() and all(a.items() <= b.items() for a, b in both)

    assert (referee.export("r.db"), is_as_released(3)) == (expected["hands"], True)
    assert format_of(referee.folder / "r.db") == 2
    table = referee.json("update", "r.db")
    assert (table["round"], table["complete"], table["hands"]) == (3, True, 6 * 4)
    assert {bot["bot"]: bot["version"] for bot in table["standings"]}["bob"] == 1
    assert (format_of(referee.folder / "r.db"), is_as_released(2)) == (schema.VERSION, True)
    referee("verify", "r.db")
    private = PrivateFolder(referee.folder / "r.db")
    links = csv.DictReader((referee.folder / "links.csv").read_text().splitlines())
    assert [private.links.holder_of(row["token"]).name for row in links] == ["ann", "bob"]
    states = [one.state for name in ("ann", "bob") for one in private.uploads.of(name)]
    assert states == ["accepted", "waiting", "rejected", "accepted"]


def assert_site_as_released(site, expected):
    tokens = expected["tokens"]
    assert within(expected["public"], site.table()) == expected["public"]
    actions = site.get("/api/staff/actions", headers=bearer(tokens["carol"])).json()
    assert actions == expected["actions"]


@pytest.mark.parametrize("name", SITES[1:])
def test_a_site_is_served_and_marked_as_released_and_nothing_is_written(referee, name):
    expected = unpacked(name, referee.folder)
    before = files_in(referee.folder)
    # That release let settling widen an interval without limit.
    marks = expected["marks"].replace("178402437750.13702", "67.99940634329575")
    on_roster = [row for row in marks.splitlines() if not row.startswith(",")]
    assert referee("marks", "r.db", "--live").stdout.splitlines() == on_roster
    with served(referee) as site:
        assert_site_as_released(site, expected)
        for person, was in expected["me"].items():
            now = site.get("/api/me", headers=bearer(expected["tokens"][person])).json()
            assert within(was, now) == was
    assert files_in(referee.folder) == before


@pytest.mark.slow
def test_a_site_that_was_stopped_in_a_round_goes_on(referee):
    """Dan's upload had been accepted and not yet seated, and Eve's was waiting."""
    require_programs("bwrap")
    expected = unpacked("format-3-site", referee.folder)
    tokens, staff = expected["tokens"], bearer(expected["tokens"]["carol"])
    with served(referee, "--submissions") as site:
        wait_until(lambda: site.submissions(tokens["eve"])[0]["state"] == "accepted")
        assert_site_as_released(site, expected)
        first = site.get("/api/submissions/1", headers=bearer(tokens["amy"]))
        assert b"view.legal[0]" in first.content
        site.post("/api/staff/league", headers=staff, json={"frozen": False}).raise_for_status()
        for name in ("cat", "dump"):
            back = site.post(
                f"/api/staff/entries/{name}", headers=staff, json={"status": "playing"}
            )
            back.raise_for_status()
        site.post("/api/submissions/1/restore", headers=bearer(tokens["ann"])).raise_for_status()
        site.wait_for("ann", 1)
        names = "keeper", "house", "dump", "ann", "bob", "cat", "dan", "eve"
        assert versions(site.table()) == dict.fromkeys(names, 1)
    referee("verify", "r.db")


@pytest.mark.slow
def test_a_final_goes_on_where_it_was_stopped(referee):
    require_programs("bwrap")
    expected = unpacked("format-3-final", referee.folder)
    with served(referee, "--submissions") as site:
        path = referee.folder / "r.db"
        wait_until(lambda: read_present(path).state.settling.began_with, 300)
        with open_writer(path) as output:  # its two entrants are too close for a quick play-off
            apply(output, Settle(1, margin=20.0))
        wait_until(lambda: read_present(path).state.final.played, 300)
        assert_site_as_released(site, expected)
    table = referee.json("table", "r.db")
    assert (table["round"], table["complete"], table["settled"]) == (3, True, True)
    referee("verify", "r.db")


def test_the_staffs_decisions_are_in_the_results(tmp_path):
    unpacked("format-3-site", tmp_path)
    migrate(path := tmp_path / "r.db")
    now, private = read_present(path), PrivateFolder(path)
    out = {name: (one.status, one.version) for name, one in now.out.items()}
    assert out == {"dump": ("withdrawn", 1), "cat": ("disqualified", 1), "fay": ("withdrawn", None)}
    assert [f"{now.deadline_of(name):%F}" for name in ("ann", "dan")] == [
        "2099-01-01",
        "2099-02-01",
    ]
    uploads = {name: one.upload for name, one in now.entries.items() if one.origin == "upload"}
    assert uploads == {"ann": 5, "bob": 2, "cat": 3, "dan": 6}
    assert ([one.name for one in private.uploads.waiting()], now.state.hosted) == (["eve"], True)
    assert private.actions.reasons()["cat", "disqualified"] == "Copied from ann"
    forget(private, "cat@example.org", by="tess")
    kept = b"".join(files_in(tmp_path / "r.db.private").values())
    assert (b"cat@example.org" in kept, b"Copied from" in kept) == (False, False)


def test_a_settling_keeps_what_it_has_spent(tmp_path):
    unpacked("format-3-final", tmp_path)
    with open_results(tmp_path / "r.db") as results:
        state, matches = results.moment.state, [match for match, _ in results.schedule()]
    further = [match.id for match in matches if match.first_series >= 2]
    assert (state.settling.first_match, state.deciding) == (further[0], True)
    assert (state.final.places, state.final.played) == (1, False)


def test_a_status_that_no_round_had_taken_in_is_in_force_even_for_a_reader(tmp_path):
    unpacked("format-3-site", tmp_path)
    change_inbox(tmp_path, "INSERT INTO statuses VALUES ('bob', 'disqualified', 'Late')")
    for act in (lambda _: None, migrate):
        act(path := tmp_path / "r.db")
        with open_results(path) as results:
            assert results.find_bot("bob") not in results.plan.lineup
            assert not any(checked.problems for checked in verify(results))
        assert PrivateFolder(path).actions.reasons()["bob", "disqualified"] == "Late"


def test_a_final_that_was_only_asked_for_is_opened(tmp_path):
    unpacked("format-3-site", tmp_path)
    asking = """REPLACE INTO settings VALUES ('final', '{"places": 2, "state": "waiting"}'),
        ('until', '2020-01-01T00:00:00+00:00'); DELETE FROM extensions"""
    change_inbox(tmp_path, asking)
    migrate(tmp_path / "r.db")
    state = read_present(tmp_path / "r.db").state
    assert (state.since, state.final.places, state.deciding) == (8, 2, True)


@pytest.mark.parametrize(
    ("edit", "since", "unchecked"),
    [({}, 1, ""), ({"series": 3}, 1, "organiser's"), ({"duplicate": False}, 8, "all")],
)
def test_settings_that_were_approved_are_put_in_force(tmp_path, edit, since, unchecked):
    unpacked("format-3-site", tmp_path)
    query = "SELECT json_patch(plan, lists.lists) FROM rounds JOIN lists ON id = rounds.lists"
    with closing(sqlite3.connect(tmp_path / "r.db")) as database:
        settings = json.loads(database.execute(query).fetchall()[-1][0]) | edit
    approval = json.dumps({"settings": settings, "replays": since > 1})
    change_inbox(tmp_path, f"REPLACE INTO settings VALUES ('approved', '{approval}')")
    migrate(tmp_path / "r.db")
    now = read_present(tmp_path / "r.db")
    assert {key: getattr(now.settings, key) for key in edit} == edit
    assert (now.state.since, now.state.unchecked) == (since, unchecked)


def test_approved_settings_do_not_widen_the_sandbox_of_an_unsigned_site(referee):
    """No reader sees them, since only the migration puts them in force."""
    unpacked("format-3-site", referee.folder)
    query = "SELECT json_patch(plan, lists.lists) FROM rounds JOIN lists ON id = rounds.lists"
    with closing(sqlite3.connect(referee.folder / "r.db")) as database:
        settings = json.loads(database.execute(query).fetchall()[-1][0])
    wider = settings | {"sandbox": {"extra": [str(referee.folder / "keys")]}}
    approval = json.dumps({"settings": wider, "replays": False})
    change_inbox(referee.folder, f"REPLACE INTO settings VALUES ('approved', '{approval}')")
    assert "let every bot read" in referee("resume", "r.db", status=2).stderr


def test_an_accepted_upload_with_no_record_of_its_check_is_checked_again(tmp_path):
    unpacked("format-2-site", tmp_path)
    change_inbox(tmp_path, "UPDATE submissions SET state = 'accepted' WHERE id = 4")
    migrate(tmp_path / "r.db")
    assert [one.id for one in PrivateFolder(tmp_path / "r.db").uploads.waiting()] == [4]


def test_a_site_is_not_migrated_without_its_hidden_folder(referee):
    expected = unpacked("format-3-site", referee.folder)
    (referee.folder / ".r.db.referee").rename(referee.folder / "elsewhere")
    assert referee.json("table", "r.db")["hands"] == expected["tables"][-1]["hands"]
    for command in ("marks", "update", "resume"):
        assert ".r.db.referee" in referee(command, "r.db", status=2).stderr
    assert format_of(referee.folder / "r.db") == 3


@pytest.mark.parametrize(
    "script",
    [
        "UPDATE freeze SET cutoff = '{'",
        "UPDATE freeze SET cutoff = json_set(cutoff, '$.round', 99)",
        "UPDATE statuses SET status = 'gone'",
        "UPDATE settings SET value = 'soon' WHERE name = 'until'",
        "UPDATE people SET cells = NULL",
        "ALTER TABLE submissions DROP COLUMN label",
    ],
)
def test_a_damaged_inbox_is_refused_before_anything_is_changed(tmp_path, script):
    unpacked("format-3-site", tmp_path)
    change_inbox(tmp_path, script)
    before = files_in(tmp_path)
    with pytest.raises(BadInput, match="damaged"):
        migrate(tmp_path / "r.db")
    assert files_in(tmp_path) == before


def test_a_file_is_converted_for_its_readers_only_when_it_has_changed(tmp_path, monkeypatch):
    unpacked("format-3-site", tmp_path)
    calls, real = [], converting.in_memory
    monkeypatch.setattr(converting, "in_memory", lambda *given: calls.append(1) or real(*given))
    assert read_present(tmp_path / "r.db") == read_present(tmp_path / "r.db")
    change_inbox(tmp_path, "DELETE FROM freeze")
    assert (read_present(tmp_path / "r.db").state.freeze, len(calls)) == (None, 2)


def test_a_reader_outlives_the_migration(tmp_path):
    unpacked("format-3-site", tmp_path)
    with open_results(tmp_path / "r.db") as results:
        before = league.show(results, "json")
        migrate(tmp_path / "r.db")
        assert league.show(results, "json") == before
    with results.reopened():
        assert league.show(results, "json") == before


def migration_is_killed_at(step, path):
    """Before that change to a folder or that statement. Says whether it got so far."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -9)
        return bool(status)
    steps = count()

    def note(due):
        if due and next(steps) == step:
            os.kill(os.getpid(), 9)

    def connect(*arguments, real=sqlite3.connect, **options):
        database = real(*arguments, **options)
        database.execute("PRAGMA cache_size = 1")  # so that half-made tables reach the file
        turning = "ALTER", "COMMIT", "PRAGMA user_version =", "DROP TABLE IF EXISTS rounds"
        database.set_trace_callback(lambda sql: note(sql.startswith(turning)))
        return database

    try:
        sqlite3.connect = connect
        sys.addaudithook(lambda event, _: note(event in ("os.rename", "os.remove", "os.rmdir")))
        migrate(path)
        os._exit(0)
    finally:
        os._exit(1)


def outcome(folder):
    path, private = folder / "r.db", PrivateFolder(folder / "r.db")
    with closing(sqlite3.connect(private.file)) as database:
        rows = list(database.iterdump())
    with open_results(path) as results:
        played = results.match_ids(), len(results.unplayed()), results.moment.state
        return sorted(files_in(folder)), rows, played, results.moment.entries


@pytest.mark.parametrize(
    "name", [SITES[0], *(pytest.param(one, marks=pytest.mark.slow) for one in SITES[1:])]
)
def test_a_migration_that_is_killed_at_any_step_loses_nothing(tmp_path, name):
    require(hasattr(os, "fork"), "needs fork")
    unpacked(name, whole := tmp_path / "whole")
    names = PrivateFolder(whole / "r.db").links.names()
    migrate(whole / "r.db")
    for step in count():
        expected = unpacked(name, folder := tmp_path / str(step))
        if not migration_is_killed_at(step, folder / "r.db"):
            break
        private = PrivateFolder(folder / "r.db")
        assert private.links.names() == names, step
        assert all(private.uploads.path_of(one).exists() for one in private.uploads.of("ann"))
        with open_results(folder / "r.db") as results:
            assert len(list(lines(results))) == len(expected["hands"])
        migrate(folder / "r.db")
        assert (outcome(folder), list(folder.glob(".*"))) == (outcome(whole), []), step
    assert step > 10


def test_a_round_too_long_to_queue_keeps_its_hands_and_is_cut_short(tmp_path):
    path = shutil.copy(FIXTURES / "format-3.db", tmp_path / "r.db")
    with open_results(path) as results:
        hands = list(lines(results))
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE fixtures SET series = 50000000, unplayed = 1")
        database.execute("UPDATE rounds SET complete = 0")
    with open_results(path) as results:
        assert (list(lines(results)), len(results.unplayed())) == (hands, 500 * 3)
