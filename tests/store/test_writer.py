"""Whatever else happens to the file, a run ends cleanly and loses no stored match."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from referee.store.reader import open_results
from tests.held import held_run, interrupted, stored
from tests.support import COMMAND, ROOT

pytestmark = pytest.mark.slow
KILLED_AS_IT_APPEARS = """
import os, sys
from referee.cli import main

def watch(event, arguments):
    if event == "sqlite3.connect" and os.path.exists("r.db"):
        os.kill(os.getpid(), 9)

sys.addaudithook(watch)
main(["run", "sample:keeper", "sample:dump", "--series=1", "--out=r.db"])
"""


@contextmanager
def reading(path):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("BEGIN")
        database.execute("SELECT * FROM hands").fetchone()
        yield


def test_a_reader_does_not_stop_a_run_and_resume_makes_it_one_file(project, gate, tmp_path):
    path = project.folder / "r.db"
    with held_run(project, gate) as run, reading(path):
        (gate / "hold").unlink()
        assert run.wait(60) == 0
        (gate / "hold").touch()
    assert "Another program is reading r.db" in run.said
    project("resume", "r.db")
    assert [file.name for file in project.folder.glob("r.db*")] == ["r.db"]
    assert stored(shutil.copy(path, tmp_path / "alone.db")) == 6


def test_a_reader_does_not_stop_a_resume(project, gate):
    interrupted(project, gate)
    with reading(project.folder / "r.db"):
        assert project.json("resume", "r.db")["complete"]


def test_a_migration_that_must_wait_for_a_reader_says_so_and_can_be_stopped(tmp_path):
    path = shutil.copy(ROOT / "tests" / "fixtures" / "format-1-unfinished.db", tmp_path)
    command = [*COMMAND, "resume", path]
    with reading(path), subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        said = run.stderr.readline()
        run.terminate()
        assert (run.wait(60), said.startswith("Waiting for another program")) == (130, True)


def test_opening_results_keeps_the_locks_that_this_process_holds(tmp_path):
    path = shutil.copy(ROOT / "tests" / "fixtures" / "format-1.db", tmp_path / "r.db")
    write = "import sqlite3, sys; sqlite3.connect(sys.argv[1], 0).execute('BEGIN EXCLUSIVE')"
    with reading(path):
        with open_results(path):
            pass
        other = subprocess.run([sys.executable, "-c", write, path], capture_output=True)
    assert b"database is locked" in other.stderr


def test_a_kill_just_as_the_file_appears_leaves_one_that_resumes(referee):
    killed = subprocess.run([sys.executable, "-c", KILLED_AS_IT_APPEARS], cwd=referee.folder)
    assert killed.returncode == -9
    assert referee.json("resume", "r.db")["hands"] == 20


def test_a_file_moved_during_a_run_stops_it_with_the_reason_and_resumes(project, gate):
    with held_run(project, gate) as run:
        before = stored(project.folder / "r.db")
        (project.folder / "r.db").rename(project.folder / "moved.db")
    assert (run.returncode, "was moved, replaced or deleted" in run.said) == (1, True)
    assert (list(project.folder.glob("r.db*")), stored(project.folder / "moved.db") >= before) == (
        [],
        True,
    )
    assert project.json("resume", "moved.db")["complete"]
    project("verify", "moved.db")


def test_the_log_of_a_deleted_file_does_not_spoil_a_new_one_of_its_name(project, gate):
    with held_run(project, gate) as run:
        run.kill()
    (project.folder / "r.db").unlink()
    assert (project.folder / "r.db-wal").stat().st_size
    project("run", "sample:dump", "sample:dump", "--series=1", "--out=r.db")
    assert "Verified 20 hands" in project("verify", "r.db").stdout


def test_a_file_with_the_locks_name_is_left_alone(referee):
    precious = referee.write("r.db.lock", "precious")
    said = referee("run", "sample:dump", "sample:dump", "--out=r.db", status=2).stderr
    assert ("r.db.lock is in the way" in said, precious.read_text()) == (True, "precious")
