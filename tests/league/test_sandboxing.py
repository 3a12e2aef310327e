"""Whose bots are sandboxed when nobody has said. Every test here gets the real default."""

import os
from pathlib import Path

import pytest

from referee import api
from referee.bots import trust
from referee.bots.references import find_bot
from referee.errors import BadInput
from referee.schedule.tournament_file import read_settings
from referee.store.reader import read_present
from tests.served import served
from tests.support import require_programs

pytestmark = pytest.mark.usefixtures("real_default")
slow = pytest.mark.slow

BRIEF = ["--series", "1", "--jobs", "1"]
SPY = """\
from referee.bot import run
try:
    open({mark!r}, "a").close()
except OSError:
    {confined}
run(lambda view: view.legal[0])
"""


@pytest.fixture
def spy(referee, gate):
    """Writes a bot that leaves `spy.mark` if it runs outside the sandbox."""

    def write(name, confined="pass"):
        return referee.write(name, SPY.format(mark=str(write.mark), confined=confined))

    write.mark = gate / "escaped"
    return write


@pytest.fixture
def no_bwrap(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))


@pytest.fixture
def bwrap():
    require_programs("bwrap")


def said(done):
    return " ".join(done.stderr.split())


def is_sandboxed(referee):
    return read_present(referee.folder / "r.db").settings.sandbox is not None


def listed():
    file = trust.trusted_list()
    return file.read_text().splitlines() if file.exists() else []


def test_a_line_names_one_bot_and_nothing_beneath_it(referee):
    one, below = (find_bot(str(referee.write(name, ""))) for name in ("a.py", "folder/b.py"))
    trust.config_folder().mkdir(exist_ok=True)
    trust.trusted_list().write_text(f"a.py\n{Path(below.path).parent}")
    assert not trust.is_own(one)
    assert (trust.trust([one, one]), trust.trust([one])) == ([one.path], [])
    assert (trust.is_own(one), trust.is_own(one, True), trust.is_own(below)) == (True, False, False)
    assert listed() == ["a.py", str(Path(below.path).parent), one.path]


def test_a_path_cannot_add_a_line_of_its_own():
    with pytest.raises(BadInput, match="line break"):
        trust.trust_paths(["/mine\n/theirs"])
    assert listed() == []


def test_a_relative_config_folder_is_ignored(monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", "here")
    assert trust.config_folder() == Path.home() / ".config/referee"


def test_a_new_bot_plays_the_samples_on_a_machine_with_no_bubblewrap(referee, no_bwrap):
    assert referee("new", "mybot").stderr == ""
    done = referee("run", "mybot", "sample:dump", *BRIEF, "--out=r.db")
    assert "sandbox" not in done.stderr
    assert not is_sandboxed(referee)


def test_new_works_where_the_list_cannot_be_written(referee, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(referee.write("a file", "")))
    assert "warning: cannot write" in referee("new", "mybot").stderr
    assert (referee.folder / "mybot/bot.py").exists()


@pytest.mark.parametrize(
    "words",
    [
        "run {} sample:dump",
        "duel {} sample:dump",
        "gauntlet sample:dump --against {}",
        "tune sample:keeper --against {}",
        "check {}",
        "play {}",
    ],
)
@pytest.mark.parametrize(("bot", "way_round"), [("e/ann.py", "--trust"), ("e/*", "--no-sandbox")])
def test_with_no_sandbox_here_no_stranger_runs(referee, spy, no_bwrap, words, bot, way_round):
    spy("e/ann.py")
    message = said(referee(*words.format(bot).split(), status=2))
    for part in ("known to be yours: ann ", "bubblewrap", f"pass {way_round}", "change your files"):
        assert part in message
    assert not spy.mark.exists()
    assert os.listdir(referee.folder) == ["e"]


def test_trust_is_said_and_remembered_but_never_for_a_pattern(referee, spy, no_bwrap):
    path = spy("e/ann.py").resolve()
    done = referee("run", "e/*", "sample:dump", "--trust", status=2)
    assert "never trusts what a pattern found: ann" in said(done)
    assert listed() == []
    assert "Trusted " in referee("run", "e/ann.py", "sample:dump", "--trust", *BRIEF).stderr
    assert listed() == [str(path)]
    assert "Trusted" not in referee("run", "e/ann.py", "sample:dump", *BRIEF).stderr
    referee("run", "e/*", "sample:dump", status=2)


@slow
def test_one_stranger_puts_every_bot_in_the_sandbox(referee, spy, bwrap):
    trust.trust_paths([str(spy("mine.py").resolve())])
    spy("ann.py")
    done = referee("run", "mine.py", "ann.py", *BRIEF, "--out=r.db", "--strict")
    assert "Bots were sandboxed" in done.stdout
    # It stays so when only the user's own are left, until that is decided anew.
    referee("update", "r.db", "--drop=ann", "--add=sample:dump")
    assert is_sandboxed(referee)
    assert not spy.mark.exists()
    referee("update", "r.db", "--fresh")
    assert spy.mark.exists()


@slow
@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("run ann.py sample:dump", 2),
        ("check ann.py --rules classic", 1),
        ("play ann.py", 0),
        ("replay r.db 0.0.0 --into ann.py --as dump", 1),
        ("review r.db dump --coach ann.py", 1),
    ],
)
def test_a_named_bot_that_fails_is_told_of_the_sandbox(referee, spy, bwrap, words, status):
    spy("ann.py", confined="raise")
    referee("run", "sample:dump", "sample:keeper", *BRIEF, "--out=r.db")
    message = said(referee(*words.split(), status=status, input="1\nh\n" * 200))
    assert message.count("ann ran in the sandbox") == 1
    assert "If that bot is your own, pass --trust" in message
    assert not spy.mark.exists()
    referee(*words.split(), "--trust")
    assert spy.mark.exists()


@slow
@pytest.mark.parametrize(
    "words", ["run {} sample:dump sample:keeper --series=1", "check {}", "play {}"]
)
@pytest.mark.parametrize(("file", "source"), [("ann.c", "int main( {"), ("ann.py", "def")])
def test_a_compilers_error_brings_no_word_of_the_sandbox(referee, spy, bwrap, words, file, source):
    require_programs("cc")
    referee.write(file, source)
    status = {"run": 0, "check": 1, "play": 2 * (file == "ann.c")}[words.split()[0]]
    done = referee(*words.format(file).split(), status=status, input="1\nh\n" * 200)
    message = done.stdout + done.stderr
    assert "error" in message.lower() or "had a fault: start" in message
    assert "--trust" not in message


@slow
def test_a_fault_in_play_names_the_sandbox_but_not_for_a_pattern(referee, bwrap):
    for name in ("ann.py", "e/bob.py"):
        referee.write(name, "from referee.bot import run\nrun(lambda view: 1 / 0)")
    message = said(referee("run", "ann.py", "e/*", *BRIEF))
    assert "ann ran in the sandbox" in message
    assert "bob ran" not in message


@slow
@pytest.mark.parametrize("newcomer", ["ann.py", "an*.py"])
def test_a_league_of_own_bots_refuses_a_stranger_until_it_is_fresh(referee, spy, bwrap, newcomer):
    spy("ann.py")
    referee("run", "sample:dump", "sample:keeper", *BRIEF, "--out=r.db")
    message = said(referee("update", "r.db", "--add", newcomer, status=2))
    assert "known to be yours: ann " in message
    assert "--fresh" in message
    referee("update", "r.db", "--add", newcomer, "--fresh", "--strict")
    assert is_sandboxed(referee)
    assert not spy.mark.exists()


@slow
def test_a_newcomer_can_be_trusted_and_a_dry_run_remembers_nothing(referee, spy, no_bwrap):
    path = spy("ann.py").resolve()
    referee("run", "sample:dump", "sample:keeper", *BRIEF, "--out=r.db")
    referee("update", "r.db", "--add=ann.py", "--trust", "--dry-run")
    assert listed() == []
    referee("update", "r.db", "--add=ann.py", "--trust")
    assert (listed(), spy.mark.exists()) == ([str(path)], True)


@slow
def test_in_a_sandboxed_league_trust_is_only_for_what_is_added(referee, spy, bwrap):
    spy("ann.py")
    mine = spy("mine.py", confined="raise").resolve()
    referee("run", "ann.py", "sample:dump", *BRIEF, "--out=r.db")
    message = said(referee("update", "r.db", "--add=mine.py", "--trust"))
    assert "mine ran in the sandbox" in message
    assert "with --fresh and --trust" in message
    assert (listed(), spy.mark.exists()) == ([str(mine)], False)


@slow
def test_no_sandbox_holds_in_later_rounds(referee, spy, no_bwrap):
    spy("e/ann.py")
    referee("run", "e/*", "sample:dump", *BRIEF, "--out=r.db", "--no-sandbox")
    spy("e/bob.py")
    assert "bob" in referee("update", "r.db").stdout
    referee("update", "r.db", "--fresh")
    assert "--fresh" in referee("update", "r.db", "--sandbox", status=2).stderr
    assert listed() == []


@slow
def test_an_entry_that_played_in_the_sandbox_leaves_it_only_when_told(referee, spy, bwrap):
    spy("ann.py")
    referee("run", "ann.py", "sample:dump", *BRIEF, "--out=r.db")
    referee("replay", "r.db", "0.0.0", "--into=ann", "--trust")
    assert (listed(), spy.mark.exists()) == ([], False)
    referee("replay", "r.db", "0.0.0", "--into=ann", "--no-sandbox")
    assert spy.mark.exists()


@pytest.mark.parametrize(
    ("own", "lent", "flag", "asked"),
    [
        ("", "sandbox = false", None, None),
        ("", "sandbox = true", None, True),
        ("sandbox = true", "sandbox = false", None, True),
        ("sandbox = false", "sandbox = true", None, True),
        ("sandbox = false", "", None, False),
        ("sandbox = true", "sandbox = true", False, False),
    ],
)
def test_a_rules_file_can_only_turn_the_sandbox_on(referee, own, lent, flag, asked):
    rules = referee.write("rules.toml", f'{lent}\nsandbox_read = ["."]')
    settings = read_settings(referee.write("t.toml", own), {"preset": str(rules), "sandbox": flag})
    assert settings.sandbox_asked is asked
    assert (settings.sandbox and settings.sandbox.extra) == (None if asked is False else ())


def test_a_command_in_the_tournament_file_is_the_users_own(referee, spy, no_bwrap):
    spy("ann.py")
    referee.write("t.toml", 'bots = ["sample:dump", {command = ["{python}", "ann.py"]}]')
    referee("run", "t.toml", *BRIEF)
    assert spy.mark.exists()


@slow
@pytest.mark.parametrize("line", ["", "sandbox = false"])
def test_a_site_that_takes_uploads_is_always_sandboxed(referee, bwrap, line):
    referee.write("r.toml", f'bots = ["sample:dump", "sample:keeper"]\nseries = 1\n{line}')
    with served(referee, "--submissions", results="r.toml"):
        assert is_sandboxed(referee)
    referee("update", "r.db", "--fresh")
    assert is_sandboxed(referee)


@slow
def test_python_trusts_its_functions_and_a_file_only_when_told(referee, spy, no_bwrap):
    bots, out = [lambda view: view.legal[0], spy("ann.py")], referee.folder / "r.db"
    with pytest.raises(api.Error, match="known to be yours: ann\n"):
        api.run(bots, series=1)
    api.run(bots, series=1, trust=True, out=out)
    assert listed() == [str(bots[1].resolve())]
    referee("update", "r.db", "--fresh")
    assert not is_sandboxed(referee)
