import json
import os
import signal
import subprocess
import sys
from collections import defaultdict
from random import Random

import pytest

from referee.bots.manifest import Bot
from referee.display.terminal.progress import Progress
from referee.league.context import Context
from referee.league.play import play_unstored
from referee.league.tournaments import draft_gauntlet
from referee.tools.tune.search import ParamSearch
from referee.tools.tune.tuner import Tuner
from tests.support import COMMAND, local_cluster, require_programs, wait_until

# It draws by choice when `lazy` is high, and cheats when `lazy` is past `cheats`.
BOT = """
import os
from referee.bot import run

def choose(view):
    lazy = view.params["lazy"]
    assert type(lazy) is int
    if log := os.environ.get("TUNE_LOG"):
        open(log, "w").close()
    if lazy > view.params["cheats"]:
        return "nonsense"
    return view.legal[-1] if lazy > 4 and "draw" in view.legal else (view.plays or view.legal)[0]

run(choose, reuse=True)
"""
MANIFEST = """command = ["{python}", "bot.py"]
[params]
lazy = {default = 6, min = 0, max = 9}
cheats = 9
"""
TUNE = ["--against=sample:dump", "--rules=brief.toml", "--seed=1"]


@pytest.fixture(autouse=True)
def _bot(referee):
    referee.write("brief.toml", "rules.hands = 2\nlimits.move_ms = 600000")
    referee.write("my bot/bot.py", BOT)
    referee.write("my bot/bot.toml", MANIFEST)


def search_of(params, ranges):
    return ParamSearch(Bot("bot", "folder", "", (), params=params, ranges=ranges), "1")


def test_the_search_finds_a_peak_through_noise_and_keeps_to_types_and_ranges():
    params = ("x", 9.0), ("n", 0), ("fixed", 2), ("on", True)
    search, noise = search_of(params, (("x", -1, 9), ("n", 0, 6), ("fixed", 2, 2))), Random(1)
    assert search.best == {"x": 9.0, "n": 0}
    for _ in range(30):
        asked = search.ask()
        assert all(-1 <= one["x"] <= 9 and type(one["n"]) is int for one in asked)
        assert {one["n"] for one in asked} <= {*range(7)}
        search.tell([noise.gauss(0, 0.3) - abs(one["x"] - 2) + one["n"] for one in asked])
    assert search.best == {"x": pytest.approx(2, abs=0.5), "n": 6}


@pytest.mark.skipif(sys.platform != "linux", reason="only there are workers forked")
@pytest.mark.slow
def test_the_search_starts_no_thread_and_leaves_the_environment_as_it_was():
    script = """import os
before = dict(os.environ)
import referee.tools.tune.search
assert before == dict(os.environ) and len(os.listdir("/proc/self/task")) == 1"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.slow
def test_it_mends_a_bot_whose_defaults_fault_and_leaves_no_file(referee):
    before = sorted(referee.folder.iterdir())
    done = referee("tune", "my bot@cheats=4", *TUNE, "--hands=100", "--format=json")
    tuned = json.loads(done.stdout)
    assert list(tuned) == ["params", "reference", "gain", "low", "high", "hands"]
    assert tuned["params"]["lazy"] <= 4
    assert tuned["reference"] == f"my bot@cheats=4,lazy={tuned['params']['lazy']}"
    assert 0 < tuned["low"] < tuned["gain"] < tuned["high"]
    assert 90 <= tuned["hands"] <= 100
    assert done.stderr.count("First fault by my bot@cheats=4") == 1
    assert sorted(referee.folder.iterdir()) == before


def test_it_says_when_it_gained_nothing(referee):
    referee.write("my bot/bot.toml", MANIFEST.replace("6, min = 0, max = 9", "1, min = 0, max = 3"))
    said = " ".join(referee("tune", "my bot", *TUNE, "--hands=56").stdout.split())
    assert "Tuning gained no more than chance could explain: +0.00 points a hand" in said


@pytest.mark.slow
def test_a_generation_shares_its_deals_and_no_other_has_them(referee, monkeypatch):
    monkeypatch.chdir(referee.folder)
    dealt = []

    def noting(workers, plan, bots):
        own = defaultdict(set)
        for match in plan.matches():
            deals = match.dealt_by(plan.seed, plan.settings.duplicate)
            own[max(match.entries)] |= {(deals.seed, place) for place in deals.series.values()}
        (shared,) = set(map(frozenset, own.values()))
        dealt.append(shared)
        return play_unstored(workers, plan, bots)

    monkeypatch.setattr("referee.tools.tune.tuner.play_unstored", noting)
    draft = draft_gauntlet(["my bot"], ["sample:dump"], {"preset": "brief.toml"})
    Tuner("my bot", draft, 100).tune(Context(referee.folder / "r.db", Progress(), 2))
    assert len(dealt) == 3
    assert sum(map(len, dealt)) == len(frozenset().union(*dealt))


@pytest.mark.slow
@pytest.mark.parametrize("size", [2, 3])
def test_the_result_does_not_depend_on_jobs(referee, size):
    words = ["tune", "sample:tracker", *TUNE, "--hands=200", f"--table-size={size}"]
    assert referee.json(*words, "--jobs=1") == referee.json(*words, "--jobs=3")


@pytest.mark.slow
def test_the_sandbox_and_a_cluster_give_the_same_result(referee, tmp_path_factory):

    require_programs("bwrap")
    words = ["tune", "my bot", *TUNE, "--hands=100"]
    here = referee.json(*words)
    assert referee.json(*words, "--sandbox") == here
    with local_cluster(tmp_path_factory.mktemp("workers")) as cluster:
        assert referee.json(*words, "--cluster", cluster.scheduler_address) == here


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
@pytest.mark.slow
def test_ctrl_c_prints_the_best_so_far(referee, tmp_path_factory):
    log = tmp_path_factory.mktemp("log") / "log"
    with subprocess.Popen(
        [*COMMAND, "tune", "my bot", *TUNE, "--hands=1000000", "--format=json"],
        cwd=referee.folder,
        env=os.environ | {"TUNE_LOG": str(log)},
        stdout=subprocess.PIPE,
    ) as process:
        try:
            wait_until(log.exists)
        finally:
            process.send_signal(signal.SIGINT)
        tuned = json.loads(process.communicate()[0])
    assert (process.returncode, tuned["gain"], tuned["low"]) == (130, None, None)
    assert tuned["reference"] == f"my bot@lazy={tuned['params']['lazy']}"


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["sample:dump"], "dump has no parameter to tune"),
        (["my bot", "--hands=55"], "take 56 hands"),
        (["my bot@lazy=10"], "lazy"),
        (["* bot"], "tune takes one bot, and * bot matches 2"),
        (["no bot"], "Excluded no bot"),
    ],
)
@pytest.mark.slow
def test_bad_input(referee, words, said):
    referee.write("no bot/bot.toml", MANIFEST)
    assert said in referee("tune", *words, *TUNE, status=2).stderr


def test_a_missing_extra_gets_the_command_that_installs_it(referee):
    referee.write("hidden/cmaes.py", "raise ImportError")
    env = os.environ | {"PYTHONPATH": str(referee.folder / "hidden")}
    assert 'pip install ".[lab]"' in referee("tune", "my bot", *TUNE, status=2, env=env).stderr
