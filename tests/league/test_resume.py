import os
import signal
import subprocess
from contextlib import suppress

import psutil
import pytest

from referee.store.reader import open_results
from tests.held import stored
from tests.hosted import entry, marked, new_mark
from tests.support import COMMAND, Referee, wait_until

# While a file named `hold` exists, it stops in the middle of every match but the first two.
HOLDS = """
import os, subprocess, sys, time
from referee.bot import run

def choose(view):
    global first
    if first and os.path.exists("../hold"):
        first = False
        with open("../count", "ab", 0) as file:
            file.write(b"x")
            late = file.tell() > 2
        if late:
            subprocess.Popen(["sh", "-c", "sleep 600; :", sys.argv[1]], start_new_session=True)
            open("../held", "w").close()
            while os.path.exists("../hold"):
                time.sleep(0.01)
    return view.random.choice(view.legal)

first = True
run(choose)
"""
BOT = "from referee.bot import run\nrun(lambda view: {})\n"
TOURNAMENT = """
bots = ["holds", "sample:keeper"]
seed = "resume"
series = 3
series_per_match = 1
limits.move_ms = 600000
"""


def prepare(referee):
    mark = new_mark()
    referee.write("holds/bot.py", HOLDS)
    referee.write("holds/bot.toml", f'command = ["{{python}}", "bot.py", "{mark}"]')
    referee.write("t.toml", TOURNAMENT)
    return mark


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    referee = Referee(tmp_path_factory.mktemp("unbroken"))
    prepare(referee)
    referee("run", "t.toml", "--out", "r.db", "--jobs", "1")
    return referee("export", "r.db").stdout


@pytest.fixture
def held(referee):
    """A run with two matches stored, and stuck in others."""
    mark = prepare(referee)
    referee.write("hold", "")
    process = subprocess.Popen(
        [*COMMAND, "run", "t.toml", "--out", "r.db", "--jobs", "2"],
        cwd=referee.folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    process.mark = mark
    with process:
        try:
            wait_until(lambda: (referee.folder / "held").exists())
            wait_until(lambda: stored(referee.folder / "r.db") == 2)
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("how", ["ctrl-c", "SIGTERM", "SIGKILL"])
def test_a_stopped_run_leaves_no_process_and_resumes_to_the_same_export(
    referee, held, unbroken, how
):
    family = psutil.Process(held.pid).children(recursive=True)
    if how == "ctrl-c":
        os.killpg(held.pid, signal.SIGINT)
    else:
        held.send_signal(getattr(signal, how))
    said = held.communicate()[1]
    if how != "SIGKILL":
        assert (held.returncode, said.splitlines()[-1]) == (130, "  referee resume r.db")
        assert marked(held.mark) == []
    wait_until(lambda: not marked(held.mark) and not any(map(alive, family)))
    assert stored(referee.folder / "r.db") == 2
    (referee.folder / "hold").unlink()
    assert referee.json("resume", "r.db")["complete"]
    assert referee("export", "r.db").stdout == unbroken
    assert not (referee.folder / "r.db.lock").exists()


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


def test_a_killed_worker_is_replaced(referee, held, unbroken):
    for worker in psutil.Process(held.pid).children():
        worker.kill()
    (referee.folder / "hold").unlink()
    said = f"Playing 1 table, {len(unbroken.splitlines())} hands.\n"
    assert (held.communicate()[1], held.returncode) == (said, 0)
    assert referee("export", "r.db").stdout == unbroken
    wait_until(lambda: not marked(held.mark))


def test_a_run_in_progress_can_be_read_but_not_written(referee, held):
    assert "UNFINISHED: 2 of 6" in referee("table", "r.db").stdout
    assert "unfinished" in referee("verify", "r.db").stdout
    assert "another referee is writing" in referee("resume", "r.db", status=2).stderr


def test_a_changed_bot_is_refused_by_name_or_recorded(referee, held):
    held.terminate()
    held.wait()
    (referee.folder / "hold").unlink()
    referee.write("holds/results/weights.py", "")
    assert "files of holds have changed" in referee("resume", "r.db", status=2).stderr
    (referee.folder / "holds").rename(referee.folder / "away")
    assert "too few bots" in referee("resume", "r.db", "--allow-changed", status=2).stderr
    (referee.folder / "away").rename(referee.folder / "holds")
    shown = referee("resume", "r.db", "--allow-changed").stdout
    assert "Changed part-way through the run: holds" in shown
    with open_results(referee.folder / "r.db") as results:
        assert results.stored == 2 + 6
        counted = [sorted(results.match(match).versions) for match in results.counted()]
    assert counted == [[1, 2]] * 6


@pytest.mark.slow
def test_a_full_disk_loses_no_finished_match(referee):
    resource = pytest.importorskip("resource")
    run = ["run", "sample:keeper", "sample:dump", "--seed", "1", "--series", "40"]
    said = referee(
        *run,
        "--out=r.db",
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    ).stderr
    assert ("could not write r.db" in said, "referee resume r.db" in said) == (True, True)
    assert 0 < stored(referee.folder / "r.db") < 8
    referee("resume", "r.db")
    referee(*run, "--out=whole.db")
    assert referee.export("r.db") == referee.export("whole.db")


def test_strict_stops_at_the_first_fault_and_keeps_that_match(referee):
    entry(referee.folder / "bad", "quits exit turn")
    said = referee("run", "bad", "sample:dump", "--strict", "--out=r.db", status=1).stderr
    assert "First fault by bad" in said
    assert stored(referee.folder / "r.db") == 1


def stopped_by_a_fault(referee, *command):
    """`bad` quits at its first move until it is mended."""
    referee.write("bad.py", BOT.format("exit()"))
    referee(*command, "--seed=1", "--strict", "--jobs=1", "--out=r.db", status=1)


def test_a_duel_whose_bot_has_changed_starts_afresh(referee):
    stopped_by_a_fault(referee, "duel", "bad.py", "sample:dump", "--series=11")
    referee.write("bad.py", "gone wrong")
    said = referee("resume", "r.db", "--allow-changed", status=2).stderr
    assert "the duel cannot be played without bad" in said
    referee.write("bad.py", BOT.format("view.legal[0]"))
    referee("resume", "r.db", "--allow-changed")
    with open_results(referee.folder / "r.db") as results:
        assert (results.complete, results.plan.since) == (True, 2)
        assert {results.match(match).round for match in results.counted()} == {2}


def test_a_bot_that_no_longer_starts_is_left_out_only_if_that_is_allowed(referee):
    fine = referee.write("fine", "")
    referee.write("needy.py", f"open({str(fine)!r})\n" + BOT.format("view.legal[0]"))
    stopped_by_a_fault(referee, "run", "bad.py", "needy.py", "sample:dump", "--series=1")
    fine.unlink()
    assert "needy no longer starts" in referee("resume", "r.db", status=2).stderr
    table = referee.json("resume", "r.db", "--allow-changed")
    assert [one["bot"] for one in table["excluded"]] == ["needy"]
    assert (table["complete"], len(table["standings"])) == (True, 2)
