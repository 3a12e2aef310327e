"""The gradebook."""

import csv
import io
import json
import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from referee.league.apply import apply
from referee.league.changes import (
    Conclude,
    Enter,
    Extend,
    Host,
    SeatLate,
    SetStatus,
    StartAfresh,
    StartFinal,
)
from referee.results.marks import read_marks
from referee.store.private import PrivateFolder
from referee.store.reader import open_results, read_present
from referee.store.writer import open_writer
from tests.results.simulation import plan_for
from tests.served import bearer, private_of, served
from tests.simulated_rounds import begin, bot, change, open_round, play, unplayed
from tests.stored_runs import store

BOTS = {"ann": 0, "bob": 1, "cyd": 0.5, "par": 0.5}
OURS = ["entry", "status", "version", "rank", "mean", "low", "high", "faults", "last_upload"]
FIGURES = ["rank", "mean", "low", "high", "vs bot0"]
ROSTER = """id,nick,rank,note
007,ann,3rd,=1+1
+44 12,@dee,,Zoë
-0x,eve,-5,
010,fay,,
011,cyd,,
"""


def set_start(path, started, since=1):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE rounds SET started = ? WHERE number >= ?", (started, since))


def said(done):
    return " ".join(done.stderr.split())


def site_league(folder):
    """Of bot1 and bot2, and the baseline bot0."""
    path = folder / "r.db"
    begin(path, plan_for(3, 2, series=2, baselines=["bot0"]))
    PrivateFolder(path).prepare()
    change(path, Host())
    play(path)
    return path


def end_final(path):
    play(path, unplayed(path))
    change(path, Conclude(read_present(path).event))


def filled(path, live=False):
    """Which of its figures each row has, and whether it is final."""
    with open_results(path) as results:
        rows = read_marks(results, live=live).rows
    cells = [*FIGURES, "final"]
    return {
        row["entry"]: [c for c in cells if row.get(c) is not None and row[c] is not False]
        for row in rows
    }


def upload(uploads, name):
    return uploads.get(uploads.add(name, "bot.py", io.BytesIO(b"pass")))


def test_everybody_has_a_row_with_their_id_as_it_was(referee):
    path = store(referee.folder / "r.db", {"one": 0, "par": 0}, series=1)
    referee("invite", "r.db", "--roster", referee.write("roster.csv", ROSTER), "--name", "nick")
    # Names that play cannot be invited, so their results come second, under the same start.
    with open_results(path) as first:
        started = first.round.started
    store(path.with_name("later.db"), BOTS, series=6, baselines=["par"]).replace(path)
    set_start(path, started)
    [staff] = csv.DictReader(referee("invite", "r.db", "--staff", "tess").stdout.splitlines())
    uploads = private_of(referee).uploads
    uploads.reject(upload(uploads, "eve"), "broken")
    upload(uploads, "fay")
    with open_writer(path) as output:
        apply(output, SetStatus("cyd", "disqualified"))
    done = referee("marks", "r.db", "--live")
    printed = done.stdout
    rows = list(csv.DictReader(printed.splitlines()))
    assert [*rows[0]] == ["id", "nick", "roster rank", "note", *OURS, "final", "vs par"]
    assert [(row["id"], row["entry"], row["status"], row["vs par"]) for row in rows] == [
        ("007", "ann", "playing", "ahead"),
        ("+44 12", "'@dee", "no upload", ""),
        ("-0x", "eve", "rejected", ""),
        ("010", "fay", "waiting", ""),
        ("011", "cyd", "disqualified", ""),
    ]
    assert "is not on the roster: bob. " in said(done)
    assert [row["note"] for row in rows[:2]] == ["'=1+1", "Zoë"]
    assert [row["rank"] for row in rows] == ["1", "", "", "", ""]
    with served(referee) as site:
        get = lambda path: site.get(path, headers=bearer(staff["token"]))  # noqa: E731
        assert get("/staff/marks.csv?live=1").content == printed.encode("utf-8-sig")
        assert ",ann,playing,1,,,,,0,,false,\n" in get("/staff/marks.csv").text
        assert get("/api/staff/marks").json()["marks"][0]["mean"] is None
        assert get("/api/staff/marks?live=maybe").status_code == 400
        assert re.search(r"not on the roster:\s+<a[^>]+><bdi>bob<", get("/staff/contest").text)
        assert 'data-label="Rank" data-value="1"' in get("/staff").text
        marks = get("/api/staff/marks?live=1").json()
        assert marks["marks"][0]["mean"] == site.standing("ann")["mean"]
    assert marks == json.loads(referee("marks", "r.db", "--format", "json", "--live").stdout)
    others = [(row["id"], row["entry"], row["rank"], row["vs par"]) for row in marks["marks"][5:]]
    assert others == [("", "bob", 3, "behind")]


def test_a_mark_is_final_only_on_deals_made_after_the_last_upload(referee):
    path = store(referee.folder / "r.db", {"ann": 0, "bob": 1})
    uploads = private_of(referee).uploads
    uploads.accept(upload(uploads, "ann"), "")

    def not_final_if_dealt_in(year):
        folder = private_of(referee).folder  # which is named after the start
        set_start(path, f"{year}-01-01T00:00:00+00:00")
        folder.rename(private_of(referee).folder)
        with open_results(path) as results:
            return read_marks(results).not_final

    assert not_final_if_dealt_in(2999) == set()
    assert not_final_if_dealt_in(2000) == {"ann"}
    notice = said(referee("marks", "r.db"))
    assert "keep the best result" in notice
    assert notice.endswith("referee update r.db --fresh")
    with open_results(store(path.with_name("half.db"), BOTS, matches=[0, 1])) as results:
        assert read_marks(results).not_final == {*BOTS}
    assert said(referee("marks", "half.db")).endswith("referee resume half.db")


def test_on_a_site_only_the_final_gives_marks(referee):
    path = site_league(referee.folder)
    change(path, StartAfresh())
    play(path)
    assert filled(path) == {"bot1": [], "bot2": []}
    assert filled(path, live=True) == {"bot1": FIGURES, "bot2": FIGURES}
    assert "play the final" in said(referee("marks", "r.db"))

    change(path, StartFinal(1))
    play(path, unplayed(path))
    assert filled(path) == {"bot1": [], "bot2": []}
    notice = said(referee("marks", "r.db"))
    assert "The final is being played" in notice
    assert "play the final" not in notice

    end_final(path)
    uploads = private_of(referee).uploads
    uploads.reject(upload(uploads, "bot1"), "broken")
    set_start(path, "2000-01-01T00:00:00+00:00", since=2)
    assert filled(path) == {"bot1": [*FIGURES, "final"], "bot2": [*FIGURES, "final"]}
    assert not referee("marks", "r.db").stderr


@pytest.mark.parametrize("late", [3, 4], ids=["new version", "newcomer"])
def test_a_late_entry_gets_final_marks_and_changes_nobody_elses(referee, late):
    def rows():
        with open_results(path) as results:
            return {row["entry"]: row for row in read_marks(results).rows}

    path, name = site_league(referee.folder), f"bot{late}"
    change(path, Enter(bot(3), "upload"), StartFinal(1))
    end_final(path)
    before = rows()
    change(path, Extend(name, datetime.now(UTC) + timedelta(hours=1)))
    change(path, Enter(bot(late, 2), "upload"))
    waiting = rows()[name]
    assert (waiting["status"], waiting["final"], waiting["mean"]) == ("playing", False, None)
    assert "when any extension has ended" in said(referee("marks", "r.db"))

    change(path, Extend(name, None), SeatLate())
    play(path)
    after = rows()
    assert filled(path)[name] == [*FIGURES, "final"]
    assert after.pop(name)["version"] == waiting["version"] == (2 if name in before else 1)
    assert after == {entry: row for entry, row in before.items() if entry != name}


def test_a_baseline_that_was_dropped_has_no_row_either(tmp_path):
    path = site_league(tmp_path)
    open_round(path, {1: 1, 2: 1}, baselines=[])
    assert [*filled(path)] == ["bot1", "bot2"]


def test_a_public_copy_of_a_site_needs_no_private_folder(referee):
    site_league(referee.folder)
    referee("export", "r.db", "--public", "copy.db")
    assert "bot1,playing" in referee("marks", "copy.db").stdout
