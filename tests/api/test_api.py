"""`referee.api`, from a script and from a real Jupyter kernel."""

import json
import os
import subprocess
import sys
import threading

import psutil
import pytest

from referee import api
from tests.support import ROOT, wait_until

SCRIPT = """
import json
from referee import api
from helper import choose

def nth(n):
    return lambda view: view.legal[n]

bots = {"<b>last": nth(-1), "helped": choose, "Zoë": "sample:keeper"}
results = api.run(bots, series=1, seed=1, rules={"hands": 1}, out="my runs/a.db", jobs=1)
print(json.dumps(results.summary()))
"""
ENDLESS = "from referee import api; api.run(['sample:dump', lambda v: v.legal[0]], series=100000)"


def test_a_script_with_no_guard_plays_functions_whose_results_last(referee):
    helper = referee.write("helper.py", "def choose(view):\n    return view.legal[0]\n")
    script = referee.write("script.py", SCRIPT)
    printed = subprocess.check_output([sys.executable, script], cwd=referee.folder)
    helper.unlink()
    (referee.folder / "my runs").rename(referee.folder / "moved")
    assert len(list(referee.folder.glob("moved/a.db.private/functions/*"))) == 2
    if os.name == "posix":
        assert (referee.folder / "moved/a.db.private").stat().st_mode & 0o077 == 0
    results = api.load(referee.folder / "moved/a.db")
    assert results.summary() == referee.json("table", results.path)
    assert results.standings() == json.loads(printed)["standings"]
    faults = {row["bot"]: row["faults"] for row in results.standings()}
    assert faults == {"<b>last": 0, "helped": 0, "Zoë": 0}
    assert list(results.hands()) == referee.export(results.path)
    decisions = list(results.decisions(bot="<b>last"))
    assert decisions
    for row in decisions:
        assert results.game(row["id"], row["move_number"]).view().legal[-1] == row["move"]
    assert "<b>last" in repr(results)
    assert "&lt;b&gt;last" in results._repr_html_()
    assert "<b>" not in results._repr_html_()
    referee("verify", results.path)
    referee("replay", results.path, next(results.hands(bot="helped"))["id"], "--into", "helped")
    with pytest.raises(api.Error, match="did you mean 'helped'"):
        results.hands(bot="helpd")


def test_a_function_that_cannot_be_pickled_is_refused_and_leaves_nothing(tmp_path):
    lock = threading.Lock()
    with pytest.raises(api.Error, match=r"lambda cannot be sent .* cannot pickle"):
        api.duel(lambda view: view.legal[0], lambda view: lock, out=tmp_path / "new/a.db")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_hand": 5}, "unknown key 'max_hand'; did you mean 'max_hands'"),
        ({"jobs": 0}, "Invalid value for '--jobs'"),
        ({"series": 2.5}, "Invalid value for '--series'"),
        ({"company": "sample:dump"}, "unknown key 'company'"),
        ({"with_": "sample:dump"}, "--with is for tables of three"),
        ({"rules": "clasic"}, "did you mean 'classic'"),
        ({"limits": {"move_ms": 0}}, "move_ms: expected a whole number of at least 1"),
        ({"hands": 3}, r"write rules=\{'hands': 3\}"),
    ],
)
def test_a_wrong_setting_gets_the_commands_message(settings, message):
    with pytest.raises(api.Error, match=message):
        api.duel("sample:dump", "sample:keeper", **settings)


@pytest.mark.slow
def test_a_duel_and_a_gauntlet_equal_the_commands(referee):
    def same(results, *words):
        printed = referee.json(*words, "--series=2", "--seed=1")
        assert results.summary() | {"results": ""} == printed | {"results": ""}
        assert api.load(results.path).summary() == results.summary()

    pair = "sample:dump", "sample:keeper"
    same(api.duel(*pair, series=2, seed=1), "duel", *pair)
    played = api.gauntlet({"dump": pair[0]}, {"keeper": pair[1]}, series=2, seed=1)
    same(played, "gauntlet", pair[0], "--against", pair[1])


@pytest.mark.slow
def test_the_example_notebook_runs(tmp_path):
    import nbclient
    import nbformat

    notebook = nbformat.read(ROOT / "docs" / "guides" / "notebook.ipynb", 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    notebook.cells.append(nbformat.v4.new_code_cell("assert not standings.faults.any()"))
    nbclient.execute(notebook, cwd=tmp_path, timeout=300)
    drawn = [out.get("data", {}) for cell in notebook.cells for out in cell.get("outputs", [])]
    assert sum("<table" in data.get("text/html", "") for data in drawn) >= 2


@pytest.mark.slow
@pytest.mark.parametrize("killed", [False, True])
def test_a_kernel_shows_progress_and_leaves_no_process_when_stopped(tmp_path, killed):
    from jupyter_client.manager import start_new_kernel

    def running(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    manager, client = start_new_kernel(cwd=tmp_path, startup_timeout=120)
    try:
        client.execute(ENDLESS)
        while " left" not in client.get_iopub_msg(timeout=120)["content"].get("text", ""):
            pass
        kernel = psutil.Process(manager.provisioner.pid)
        started = kernel.children(recursive=True)
        assert len(started) > 1
        if killed:
            kernel.kill()
        else:
            manager.interrupt_kernel()
            while (reply := client.get_shell_msg(timeout=60))["msg_type"] != "execute_reply":
                pass
            assert reply["content"]["ename"] == "KeyboardInterrupt"
            assert kernel.children(recursive=True) == []
        wait_until(lambda: not any(map(running, started)))
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.mark.slow
def test_an_update_keeps_the_names_and_baselines_that_were_given(referee):
    settings = {"baselines": ["sample:random"], "series": 1, "concurrency": 2, "move_ms": 500}
    results = api.run({"mine": "sample:dump"}, out=referee.folder / "a.db", **settings)
    standings = referee.json("update", results.path)["standings"]
    assert {row["bot"]: row["baseline"] for row in standings} == {"mine": False, "random": True}
