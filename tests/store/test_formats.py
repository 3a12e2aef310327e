import csv
import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from referee.display.terminal import faults, league
from referee.results.hands.export import lines
from referee.results.verify import verify
from referee.store import schema
from referee.store.inbox import Inbox
from referee.store.reader import open_results
from tests.support import COMMAND, ROOT, as_released, digest_of_hands, require_programs

FIXTURES = ROOT / "tests" / "fixtures"
RESUMED_BY_THE_FIRST_RELEASE = "b8e89c9cc2070ca2"
# With a tiny cache, the half-made tables reach the file before the kill.
KILLED_AT = """
import os, sys
from referee.cli import main
from referee.store import upgrading

def migrate(database, version, real=upgrading.migrate):
    database.execute("PRAGMA cache_size = 1")
    database.set_trace_callback(lambda sql: sql.startswith(sys.argv[1]) and os.kill(os.getpid(), 9))
    real(database, version)

upgrading.migrate = migrate
main(["resume", "r.db"])
"""


def format_of(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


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


@pytest.mark.parametrize("killed_at", [None, "INSERT INTO seatings", "DROP TABLE progress"])
def test_format_1_resumes_to_the_same_hands_even_after_a_kill_in_its_migration(referee, killed_at):
    fixture = FIXTURES / "format-1-unfinished.db"
    path = shutil.copy(fixture, referee.folder / "r.db")
    if killed_at:
        killed = subprocess.run([sys.executable, "-c", KILLED_AT, killed_at], cwd=referee.folder)
        assert (killed.returncode, path.read_bytes() == fixture.read_bytes()) == (-9, False)
    assert "UNFINISHED: 3 of 6" in referee("table", "r.db").stdout
    assert format_of(path) == 1
    assert referee.json("resume", "r.db")["complete"]
    assert digest_of_hands(referee.export("r.db")) == RESUMED_BY_THE_FIRST_RELEASE
    assert (format_of(path), list(referee.folder.iterdir())) == (schema.VERSION, [path])
    referee("verify", "r.db")


def test_a_site_of_format_2_opens_whole_and_goes_on(referee):
    """Its second round was cut short, and its third is unfinished."""
    require_programs("bwrap")
    shutil.unpack_archive(FIXTURES / "format-2-site.tar.gz", referee.folder)
    expected = json.loads((referee.folder / "expected.json").read_text())

    def is_as_released(number):
        was, now = expected["tables"][number - 1], referee.json("table", "r.db", "--round", number)
        both = zip(was.pop("standings"), now["standings"], strict=True)
        return was.items() <= now.items() and all(a.items() <= b.items() for a, b in both)

    assert (referee.export("r.db"), is_as_released(3)) == (expected["hands"], True)
    assert format_of(referee.folder / "r.db") == 2
    table = referee.json("update", "r.db")
    assert (table["round"], table["complete"], table["hands"]) == (3, True, 6 * 4)
    assert {bot["bot"]: bot["version"] for bot in table["standings"]}["bob"] == 1
    assert (format_of(referee.folder / "r.db"), is_as_released(2)) == (schema.VERSION, True)
    referee("verify", "r.db")
    with open_results(referee.folder / "r.db") as results:
        inbox = Inbox(results)
    links = csv.DictReader((referee.folder / "links.csv").read_text().splitlines())
    assert [inbox.holder_of(row["token"]).name for row in links] == ["ann", "bob"]
    states = [one.state for name in ("ann", "bob") for one in inbox.submissions(name)]
    assert states == ["accepted", "waiting", "rejected", "accepted"]
