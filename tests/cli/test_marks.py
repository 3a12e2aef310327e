"""The gradebook."""

import csv
import io
import json
import sqlite3
from contextlib import closing

from referee.league.apply import apply
from referee.league.changes import SetStatus
from referee.results.marks import read_marks
from referee.store.reader import open_results
from referee.store.writer import open_writer
from tests.served import bearer, private_of, served
from tests.stored_runs import store

BOTS = {"ann": 0, "bob": 1, "cyd": 0.5, "par": 0.5}
OURS = ["entry", "status", "version", "rank", "mean", "low", "high", "faults", "last_upload"]
ROSTER = """id,nick,rank,note
007,ann,3rd,=1+1
+44 12,@dee,,Zoë
-0x,eve,-5,
010,fay,,
011,cyd,,
"""


def set_start(path, started):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE rounds SET started = ?", (started,))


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
    printed = referee("marks", "r.db").stdout
    rows = list(csv.DictReader(printed.splitlines()))
    assert [*rows[0]] == ["id", "nick", "roster rank", "note", *OURS, "final", "vs par"]
    assert [(row["id"], row["entry"], row["status"], row["vs par"]) for row in rows] == [
        ("007", "ann", "playing", "ahead"),
        ("+44 12", "'@dee", "no upload", ""),
        ("-0x", "eve", "rejected", ""),
        ("010", "fay", "waiting", ""),
        ("011", "cyd", "disqualified", ""),
        ("", "bob", "playing", "behind"),
        ("", "par", "playing", ""),
    ]
    assert [row["note"] for row in rows[:2]] == ["'=1+1", "Zoë"]
    assert [row["rank"] for row in rows] == ["1", "", "", "", "", "3", "2"]
    with served(referee) as site:
        get = lambda path: site.get(path, headers=bearer(staff["token"]))  # noqa: E731
        assert get("/staff/marks.csv").content == printed.encode("utf-8-sig")
        marks = get("/api/staff/marks").json()
        assert marks["marks"][0]["mean"] == site.standing("ann")["mean"]
    assert marks == json.loads(referee("marks", "r.db", "--format", "json").stdout)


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
    assert "keep the best result" in " ".join(referee("marks", "r.db").stderr.split())
    with open_results(store(path.with_name("half.db"), BOTS, matches=[0, 1])) as results:
        assert read_marks(results).not_final == {*BOTS}
