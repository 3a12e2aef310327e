import os
import subprocess

import pytest

from tests.support import COMMAND, require_programs

pytestmark = pytest.mark.slow
STOPS = """
from referee.bot import run

def choose(view):
    answer = 6 * 7
    if {when}:
        breakpoint()
    return view.legal[0]

run(choose)
"""
RAW = """
import json, sys
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "hello":
        answer = 6 * 7
        breakpoint()
        print(json.dumps({"type": "ready"}), flush=True)
    elif message["type"] == "turn":
        print(json.dumps({"id": message["id"], "move": message["legal"][0]}), flush=True)
"""
INTO = ["replay", "r.db", "0.0.0", "--into", "mine"]


def played(referee, *options):
    referee.write("mine/bot.toml", 'command = ["{python}", "bot.py"]')
    referee.write("mine/bot.py", STOPS.format(when=False))
    referee.write("one.toml", "rules.hands = 1")
    flags = ["--series=1", "--seed=1", "--rules=one.toml", "--out=r.db"]
    referee("run", "mine", "sample:dump", *flags, *options)
    referee.write("mine/bot.py", STOPS.format(when=True))


@pytest.mark.parametrize("raw", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_breakpoint_takes_commands_from_the_terminal(referee, raw):
    played(referee)
    if raw:  # and with a Python that cannot import this package
        referee.write("mine/bot.toml", 'command = ["{python}", "-S", "bot.py"]\nwire = "json"')
        referee.write("mine/bot.py", RAW)
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"p answer + 1000\n" + b"continue\n" * 100)
    options = {"stdin": terminal, "capture_output": True, "text": True, "timeout": 120}
    done = subprocess.run([*COMMAND, *INTO], cwd=referee.folder, **options)
    os.close(keyboard)
    os.close(terminal)
    assert "(Pdb) 1042\n" in done.stderr
    assert "chose the same each time" in done.stdout


@pytest.mark.parametrize(("options", "why"), [([], "not a terminal"), (["--sandbox"], "sandboxed")])
def test_with_no_terminal_it_is_skipped_and_says_why_once(referee, options, why):
    require_programs(*["bwrap"] * len(options))
    played(referee, *options)
    done = referee(*INTO)
    assert (done.stderr.count("breakpoint() is skipped"), why in done.stderr) == (1, True)
    assert "chose the same each time" in done.stdout
