"""No entry can stop the event or harm another by what it is made of."""

import os
import subprocess

import pytest
from msgspec.structs import replace

from referee.host.sandbox import Sandbox
from referee.schedule.tournament_file import read_draft
from tests.hosted import bot, entry, match
from tests.support import require_programs

SCRIPT = "from referee.bot import run\nrun(lambda view: view.random.choice(view.legal))"


def test_awkward_entries_leave_the_others_alone(referee):
    referee.write("e/ann.py", SCRIPT)
    referee.write("e/random.py", SCRIPT)
    referee.write("e/zed.zip", "")
    referee.write("e/__MACOSX/x", "")
    referee.write("e/nested/inner/bot.toml", "")
    entry(referee.folder / "e" / "long", "good", f'build = ["{"x" * 300}"]')
    deep = entry(referee.folder / "e" / "deep", "good")
    subprocess.run(["mkdir", "-p", "d/" * 120], cwd=deep, check=True)
    done = referee("run", "e/*", "--series", "1", "--out", "r.db")
    assert "nor a source file: zed.zip" in done.stderr
    result = referee.json("table", "r.db")
    assert {one["bot"]: one["faults"] for one in result["standings"]} == {"ann": 0, "random": 0}
    reasons = {gone["bot"]: gone["reason"] for gone in result["excluded"]}
    assert reasons.pop("nested") == "no bot.toml in this folder; there is one at inner/bot.toml"
    assert "limit of 100" in reasons.pop("deep")
    assert list(reasons) == ["long"]
    assert "deep was excluded" in referee("table", "r.db", "--view=faults", "--bot=deep").stdout


def test_in_the_sandbox_a_link_is_excluded_and_not_the_entry_it_leads_to(referee, monkeypatch):
    entry(referee.folder / "e" / "alice", "good")
    os.symlink("alice/good.py", referee.folder / "e" / "zed.py")
    referee.write("contest.toml", "sandbox = true")
    monkeypatch.chdir(referee.folder)
    settings, entries = read_draft(None, {"bots": ["e/*"], "preset": "contest.toml"})
    assert settings.sandbox
    assert ([one.name for one in entries.bots], entries.excluded[0].bot) == (["alice"], "zed")


@pytest.mark.parametrize("sandboxed", [False, True])
@pytest.mark.parametrize(
    ("command", "advice"),
    [
        (["python bot.py"], "give each word its own quotes"),
        (["cd", "src"], "no shell is run"),
        (["./good.py"], "chmod +x"),
        (["good.py"], "write ./good.py"),
        (["x" * 300], "xxx"),
        (["sh", "-c", "no-such-program"], "no-such-program: "),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_command_that_cannot_run_gets_the_right_advice(command, advice, sandboxed):
    if sandboxed:
        require_programs("bwrap")
    entrant = replace(bot("good"), command=tuple(command))
    played = match(entrant, entrant, hands=1, sandbox=Sandbox() if sandboxed else None)
    fault = played.faults[0].fault
    assert (fault.kind, advice in fault.in_brief) == ("start", True)
