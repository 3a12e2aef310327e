"""Runs the commands with a real Windows Python, under Wine. `.ci/windows-python` installs it."""

import os
import subprocess
from pathlib import Path

import psutil
import pytest

from tests.hosted import marked, new_mark
from tests.support import Referee, require, wait_until

pytestmark = pytest.mark.slow
FOLDER = Path(os.environ.get("REFEREE_WINE", "")).resolve()
PATIENT = "[limits]\nmove_ms = 60000\nstart_ms = 120000\n"
FIRST = "from referee.bot import run\nrun(lambda view: view.legal[0])\n"


class Windows(Referee):
    def start(self, *words):
        ours = {"WINEPREFIX": str(FOLDER / "wine"), "WINEDEBUG": "-all", "LC_ALL": "C.UTF-8"}
        ours["XDG_CONFIG_HOME"] = f"Z:{os.environ['XDG_CONFIG_HOME']}"  # Windows needs a drive
        return subprocess.Popen(
            ["wine", FOLDER / "windows/python.exe", "-m", "referee", *map(str, words)],
            cwd=self.folder,
            env=os.environ | ours,
            encoding="utf-8",
            **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
        )

    def __call__(self, *words, status=0, input=""):
        with self.start(*words) as process:
            out, err = process.communicate(input, timeout=600)
        assert (process.returncode, "Traceback (most" in err) == (status, False), out + err
        return subprocess.CompletedProcess(words, status, out, err)


@pytest.fixture
def windows(tmp_path):
    require((FOLDER / "windows/python.exe").exists(), "needs REFEREE_WINE: see .ci/windows-python")
    (tmp_path / "Zoë's contest").mkdir()
    return Windows(tmp_path / "Zoë's contest")


def test_a_league_has_the_hands_that_it_has_on_linux(windows):
    linux = Referee(windows.folder)
    windows.write("my entries/first one.py", FIRST)
    windows.write("my entries/broken.py", "open(__file__ + '.missing ♠')")
    assert 'referee check "my entries\\kit"' in windows("new", "my entries/kit").stdout
    bots = '["my entries/*", "sample:random"]'
    windows.write("t.toml", f"bots = {bots}\nsandbox = false\nseed = 7\nseries = 2\n{PATIENT}")
    there = windows.json("run", "t.toml", "--out", "on windows.db", "--jobs", 2)
    assert [file.name for file in windows.folder.glob("*.db*")] == ["on windows.db"]
    linux("run", "t.toml", "--out", "linux.db")
    assert windows("export", "on windows.db").stdout == linux("export", "linux.db").stdout
    assert len(linux.export("on windows.db")) == 120
    assert [gone["bot"] for gone in there["excluded"]] == ["broken"]
    assert "missing ♠" in windows("logs", "on windows.db", "broken").stdout

    for system, page in ((windows, "w.html"), (linux, "l.html")):
        system("report", "on windows.db", "--logs", "--out", page)
        text = (windows.folder / page).read_text(encoding="utf-8")
        assert "…/broken.py" in text
        assert windows.folder.parent.name not in text
    for words in (["table"], ["verify"], ["resume"], ["replay", "0.0.0"]):
        assert windows(words[0], "on windows.db", *words[1:]).stdout
    hand = next(hand for hand in linux.export("linux.db") if "kit" in hand["bots"])["id"]
    for system, results in ((windows, "linux.db"), (linux, "on windows.db")):
        said = system("replay", results, hand, "--into", "kit")
        assert "kit" in said.stdout


def test_check_duel_and_play(windows):
    windows("new", "mine")
    windows.write("t.toml", f"rules.hands = 1\n{PATIENT}")
    assert "checks passed" in windows("check", "mine", "--rules", "t.toml").stdout
    assert "mine" in windows("duel", "mine", "sample:random", "--seed", 1, "--jobs", 1).stdout
    assert windows("play", "mine", "--rules", "t.toml", input="1\n" * 500).stdout


def test_commands_are_found_as_they_are_elsewhere(windows):
    windows.write("e/batch/bot.toml", "command = './bot'\nbuild = 'tools\\make it'")
    windows.write("e/batch/tools/make", "#!/bin/sh\n")
    windows.write("e/batch/tools/make.cmd", "@copy it.txt bot.cmd\n")
    python = "Z:" + str(FOLDER / "windows/python.exe").replace("/", "\\")
    windows.write("e/batch/it.txt", f'@"{python}" first.py\n')
    windows.write("e/batch/first.py", FIRST)
    windows.write("e/astray/bot.toml", "command = './ours'")
    windows.write("ours.cmd", "@echo the referee's folder is not the bot's\n")
    windows.write("e/greedy.py", f"held = b'x' * 300_000_000\n{FIRST}")
    bots = '["e/*", "sample:dump"]'
    windows.write("t.toml", f"bots = {bots}\nseries = 1\n{PATIENT}memory_mb = 200")
    assert "WSL" in windows("run", "t.toml", status=2).stderr
    result = windows.json("run", "t.toml", "--no-sandbox", "--jobs", 1)
    reasons = {gone["bot"]: gone["reason"] for gone in result["excluded"]}
    assert "there is no ./ours in the bot's folder" in reasons.pop("astray")
    assert "more than 200 MB" in reasons.pop("greedy")
    assert not reasons


def test_results_on_a_share(windows):
    server = new_mark()
    (shares := FOLDER / "wine/dosdevices/unc" / server).mkdir(parents=True)
    (shares / "share").symlink_to(windows.folder)  # how Wine maps a share to a local folder
    results = rf"\\{server}\share\r.db"
    windows.write("t.toml", f'bots = ["sample:dump", "sample:keeper"]\nseries = 1\n{PATIENT}')
    windows("run", "t.toml", "--out", results, "--jobs", 1)
    assert len(windows.export(results)) == 20


@pytest.mark.parametrize("killed", [False, True])
def test_no_process_is_left(windows, killed):
    mark = new_mark()
    windows.write(
        "parent.py",
        f"""
import subprocess, sys, time
from referee.bot import run
sleeper = [sys.executable, "-c", "import time; time.sleep(600)", "{mark}"]
subprocess.Popen(sleeper, creationflags=subprocess.DETACHED_PROCESS)
def choose(view):
    open("playing", "w").close()
    time.sleep({600 * killed})
    return view.legal[0]
run(choose)
""",
    )
    windows.write("t.toml", f'bots = ["parent.py", "sample:dump"]\nseries = 1\n{PATIENT}')
    with windows.start("run", "t.toml", "--trust", "--jobs", 1, "--out", f"{mark}.db") as process:
        wait_until((windows.folder / "playing").exists, 300)
        if killed:
            assert len(marked(mark)) > 1
            process.kill()
        else:
            assert process.wait(300) == 0

    def left():
        everything = psutil.process_iter(["cwd", "name"])
        here = [one for one in everything if one.info["cwd"] == str(windows.folder)]
        return [one for one in here if "python" in one.info["name"]] + marked(mark)

    wait_until(lambda: not left())
