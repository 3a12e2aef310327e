"""Each promise is tried on a decoy, and a control run with no sandbox shows that it can fail."""

import json
import os
import shutil
import socket
import subprocess
import sys

import pytest
from msgspec.structs import replace

from referee.bots.build import build
from referee.bots.manifest import from_folder
from referee.host.limits import Limits
from referee.host.sandbox import Sandbox
from tests.hosted import entry, kinds, marked, match, new_mark, words
from tests.support import require_programs

LIMITS = {"processes": 10, "scratch_mb": 2}
EVERYTHING = {"read a file", "connect", "see a process", "see the environment", "use scratch"}
EVERYTHING |= {"write its folder", "write outside", "fill /tmp", "fill /dev/shm", "fork many"}


@pytest.fixture(autouse=True)
def _bubblewrap():
    require_programs("bwrap")


@pytest.fixture
def snoop(tmp_path, monkeypatch):
    mark = new_mark()
    decoy = tmp_path / "private" / "decoy.txt"
    decoy.parent.mkdir()
    decoy.write_text("the next deal")
    monkeypatch.setenv("DECOY", f"{mark}-secret")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    process = subprocess.Popen(["sh", "-c", "read line", f"{mark}-process"], stdin=subprocess.PIPE)
    with process, socket.create_server(("127.0.0.1", 0)) as listener:
        call = f"snoops {decoy} {listener.getsockname()[1]} {mark}"
        more = f"build = {json.dumps(words(call + ' build'))}"
        yield from_folder(entry(tmp_path / "snoop", f"{call} play", more))


def worked(bot, sandbox):
    played = match(bot, "good", hands=1, sandbox=sandbox, **LIMITS)
    assert played.faults == []
    return set(json.loads(played.logs[0]))


def test_with_no_sandbox_everything_works(snoop):
    assert worked(snoop, None) == EVERYTHING
    assert "find old scratch" in worked(snoop, None)


def test_a_confined_bot_has_only_its_scratch_folder_and_for_one_match(snoop):
    assert worked(snoop, Sandbox()) == worked(snoop, Sandbox()) == {"use scratch"}


def test_an_organiser_can_let_bots_read_a_folder(snoop, tmp_path):
    assert worked(snoop, Sandbox((str(tmp_path / "private"),))) == {"use scratch", "read a file"}


def test_a_build_is_confined_too_but_may_write_its_folder(snoop, tmp_path):
    assert build(snoop, Limits(), Sandbox()) is None
    roomy = {"fill /tmp", "fill /dev/shm", "fork many"}  # its caps are far higher than a bot's
    built = json.loads((tmp_path / "snoop" / "built.json").read_text())
    assert set(built) == {"use scratch", "write its folder"} | roomy
    assert not (tmp_path / "private" / "decoy.txt.new").exists()


def test_a_build_may_change_its_files_modes_and_they_keep_their_owner(tmp_path):
    folder = entry(tmp_path / "bot", "good", """build = "sh -c 'chmod +x good.py; touch new'" """)
    assert build(from_folder(folder), Limits(), Sandbox()) is None
    assert os.access(folder / "good.py", os.X_OK)
    assert {path.stat().st_uid for path in [folder, *folder.iterdir()]} == {os.getuid()}


def test_faults_are_told_apart_in_the_sandbox_and_nothing_is_left(tmp_path):
    mark = new_mark()
    calls = ["quits segfault turn", "hoards_memory 150 0 own 4", f"leaves_children {mark}"]
    # The hoarder needs the whole bank: on a virtual machine, 100 MB of new pages can cost 0.6 s.
    played = match(*calls, hands=1, sandbox=Sandbox(), memory_mb=100)
    assert [kinds(played, seat) for seat in range(3)] == [["crash"], ["memory"], []]
    assert "SIGSEGV" in played.faults[0].fault.detail
    assert marked(mark) == []


def test_the_clock_runs_in_the_sandbox():
    played = match("computes 400 1", "good", hands=1, sandbox=Sandbox(), bank_ms=150)
    assert (kinds(played), kinds(played, 1)) == (["timeout"], [])


def test_a_missing_program_is_named(snoop):
    played = match(replace(snoop, command=("no-such-program",)), "good", hands=1, sandbox=Sandbox())
    assert "no-such-program was not found" in played.faults[0].fault.detail


def test_a_script_sees_itself_alone_and_the_table_says_bots_were_confined(referee):
    source = (
        "import os\nfrom referee.bot import run\nprint(os.listdir())\nrun(lambda v: v.legal[0])"
    )
    referee.write("mine.py", source)
    referee.write("notes.txt", "")
    shown = referee("run", "mine.py", "sample:dump", "--sandbox", "--series=1", "--out=r.db").stdout
    assert "Bots were sandboxed" in shown
    assert "['mine.py']" in referee("logs", "r.db", "mine").stdout


def test_resume_refuses_results_that_were_moved_to_where_a_bot_could_read_them(referee):
    entry(referee.folder / "bad", "quits exit turn")
    referee("run", "bad", "sample:dump", "--sandbox", "--strict", "--out=r.db", status=1)
    (referee.folder / "r.db").rename(referee.folder / "bad" / "r.db")
    assert "holds the results file" in referee("resume", "bad/r.db", status=2).stderr


def test_check_takes_its_sandbox_from_the_tournament_file(referee):
    referee.write("data/book.txt", "")
    build = "sh -c 'test -e ../data/book.txt && test ! -e ../t.toml'"
    entry(referee.folder / "reader", "good", f'build = "{build}"')
    referee.write("t.toml", 'sandbox = true\nsandbox_read = ["data"]')
    assert "checks passed" in referee("check", "reader", "--rules", "t.toml").stdout


def test_a_bot_whose_folder_holds_a_secret_is_refused(referee):
    entry(referee.folder / "outer", "good")
    entry(referee.folder / "outer" / "inner", "good")
    referee.write("t.toml", 'sandbox = true\nbots = ["sample:dump", {command = "true"}]')
    for arguments, secret in [
        (["outer", "outer/inner"], "the bot inner"),
        (["outer", "sample:dump", "--out", "outer/r.db"], "the results file"),
        (["t.toml", "--out", referee.folder.parent / "elsewhere.db"], "the tournament file"),
    ]:
        assert f"holds {secret}" in referee("run", *arguments, "--sandbox", status=2).stderr


def test_a_sandbox_that_is_missing_or_broken_is_an_error_with_the_remedy(referee):
    bots = ["run", "sample:dump", "sample:dump", "--sandbox"]
    env = os.environ | {"PATH": str(referee.folder)}
    assert "apt install bubblewrap" in referee(*bots, env=env, status=2).stderr
    os.symlink(shutil.which("false"), referee.folder / "bwrap")
    assert "bubblewrap works at all" in referee(*bots, env=env, status=2).stderr
    assert not (referee.folder / "results").exists()


ACCOUNTS = """
import getpass, grp, os, pwd
user = pwd.getpwuid(os.getuid())
print(getpass.getuser(), user.pw_name, user.pw_dir, grp.getgrgid(os.getgid()).gr_name)
print(*[one[0] for one in pwd.getpwall() + grp.getgrall()])
print(os.access("/etc/passwd", os.W_OK), [n for n in (8, 9) if os.path.exists(f"/dev/fd/{n}")])
"""


@pytest.mark.parametrize("building", [False, True])
@pytest.mark.parametrize("ordinary", [False, True])
def test_a_bot_has_a_user_and_sees_none_of_the_machines(tmp_path, monkeypatch, building, ordinary):
    if ordinary:
        monkeypatch.setattr("referee.host.sandbox._is_real_root", lambda: False)
    sandbox, argv = Sandbox(), [sys.executable, "-c", ACCOUNTS]
    confined = sandbox.confine(argv, tmp_path, tmp_path, Limits(), building=building)
    said = subprocess.check_output(confined, env=sandbox.env(), text=True)
    assert said.splitlines() == ["bot bot /tmp bot", "bot nobody bot nogroup", "False []"]
