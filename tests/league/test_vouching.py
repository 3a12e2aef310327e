"""A results file runs more than a stranger's may only while it bears its user's signature."""

import shutil
import sqlite3
import stat
from contextlib import closing, contextmanager

import pytest

from referee.bots.trust import config_folder
from referee.errors import BadInput
from referee.league.changes import SetFrozen, SetStatus, SetUnchecked, StartAfresh
from referee.league.update import check_bots, proposal
from referee.league.vouching import vouch
from referee.store import signature
from referee.store.reader import open_results
from tests.served import bot, change
from tests.support import Referee, require_programs

pytestmark = pytest.mark.usefixtures("real_default")
SMALL = "series = 1\nrules.hands = 1\nlimits.move_ms = 600000\n"
SAMPLES = 'bots = ["sample:keeper", "sample:dump"]\n'
WITH_ANN = 'bots = ["sample:keeper", "ann"]\n'
ANN = "UPDATE versions SET version = json_set(version, {}) WHERE entry = 1"
SETTINGS = "UPDATE settings SET settings = json_set(settings, {})"


def make(folder, settings):
    referee = Referee(folder)
    referee.write("ann/bot.py", bot())
    referee.write("ann/bot.toml", 'command = ["{python}", "bot.py"]')
    referee("run", referee.write("t.toml", SMALL + settings), "--out", "r.db")
    return folder


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Gives a copy of a league with these settings. It is played only once."""
    folders = {}

    def copy(settings, to):
        if "sandbox = true" in settings:
            require_programs("bwrap")
        if settings not in folders:
            folders[settings] = make(tmp_path_factory.mktemp("made"), settings)
        return Referee(shutil.copytree(folders[settings], to / "project"))

    return copy


@pytest.fixture
def unsandboxed(made, tmp_path):
    return made(WITH_ANN + "sandbox = false", tmp_path)


@pytest.fixture
def sandboxed(made, tmp_path):
    return made(WITH_ANN + "sandbox = true", tmp_path)


@pytest.fixture
def of_samples(made, tmp_path):
    return made(SAMPLES, tmp_path)


@pytest.fixture
def become_another(tmp_path, monkeypatch):
    return lambda: monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "another"))


def is_signed(referee, name="r.db"):
    with open_results(referee.folder / name) as results:
        return signature.is_signed(results.rows)


def edit(referee, script):
    with closing(sqlite3.connect(referee.folder / "r.db")) as database:
        database.executescript(script)


@contextmanager
def refused(risk):
    with pytest.raises(BadInput, match=f"(?s)does not bear your signature.*{risk}.*--trust"):
        yield


def go_on(referee):
    vouch(referee.folder / "r.db", False, print)


def test_its_maker_may_copy_and_change_a_file_and_a_public_copy_has_no_signature(unsandboxed):
    change(unsandboxed, SetStatus("ann", "withdrawn"), SetFrozen(True))
    change(unsandboxed, SetStatus("ann", "playing"), SetFrozen(False))
    unsandboxed("update", "r.db", "--add", "sample:dump")
    assert is_signed(unsandboxed)
    unsandboxed("export", "r.db", "--public", "public.db")
    assert b"signature" not in (unsandboxed.folder / "public.db").read_bytes()


@pytest.mark.parametrize(
    "script",
    [
        ANN.format("'$.bot.command[1]', 'other.py'"),
        ANN.format("'$.beside', '/elsewhere'"),
        SETTINGS.format("'$.source', '/elsewhere/t.toml'"),
        SETTINGS.format("'$.added_by_a_later_release', 1"),
        "UPDATE entry_states SET state = json_set(state, '$.origin', 'matched')",
        "CREATE TRIGGER later AFTER INSERT ON events BEGIN SELECT 1; END",
    ],
)
def test_an_altered_file_is_unsigned_and_no_write_signs_it(unsandboxed, script):
    edit(unsandboxed, script)
    change(unsandboxed, SetFrozen(True), SetStatus("keeper", "withdrawn"))
    with refused("run ann .* outside the sandbox"):
        go_on(unsandboxed)


@pytest.mark.parametrize(
    "command",
    [
        ["update", "r.db"],
        ["resume", "r.db"],
        pytest.param(["review", "r.db", "ann", "--coach", "ann"], marks=pytest.mark.slow),
        ["replay", "r.db", "0.0.0", "--into", "ann"],
    ],
)
def test_a_strangers_bot_runs_unsandboxed_only_after_trust(unsandboxed, become_another, command):
    if "resume" in command:
        change(unsandboxed, StartAfresh())
    become_another()
    before = (unsandboxed.folder / "r.db").read_bytes()
    assert "run ann (" in unsandboxed(*command, status=2).stderr
    assert (unsandboxed.folder / "r.db").read_bytes() == before
    assert "Signed r.db" in unsandboxed(*command, "--trust").stderr
    assert is_signed(unsandboxed)
    assert stat.S_IMODE((config_folder() / "secret").stat().st_mode) == 0o600


def test_a_strangers_file_does_not_unsandbox_a_bot_named_by_its_path(unsandboxed, become_another):
    become_another()
    assert "run ann (" in unsandboxed("replay", "r.db", "0.0.0", "--into", "./ann", status=2).stderr


def test_reading_needs_no_signature_and_nor_does_a_bot_that_the_user_names(
    unsandboxed, become_another
):
    become_another()
    unsandboxed("verify", "r.db")
    unsandboxed("update", "r.db", "--dry-run")
    unsandboxed("replay", "r.db", "0.0.0", "--into", "sample:dump", "--as", "ann", "--trust")
    assert not is_signed(unsandboxed)


@pytest.mark.parametrize(
    "league", [pytest.param("sandboxed", marks=pytest.mark.slow), "of_samples"]
)
def test_a_harmless_league_goes_on_and_stays_unsigned(request, become_another, league):
    referee = request.getfixturevalue(league)
    become_another()
    assert referee.json("update", "r.db", "--add", "sample:random")["round"] == 2
    assert not is_signed(referee)


def test_a_sample_never_runs_the_command_that_a_file_gives_it(of_samples, tmp_path):
    touch = f"json_array('touch', '{tmp_path / 'ran'}')"
    edit(of_samples, ANN.format(f"'$.bot.command', {touch}, '$.bot.build', {touch}"))
    change(of_samples, StartAfresh())
    assert of_samples.json("resume", "r.db")["complete"]
    # With an override that it does not take, it cannot be had afresh from this release.
    unknown = """'$.bot.params', json('[["x", 1]]'), '$.bot.overridden', json_array('x')"""
    edit(of_samples, ANN.format(unknown))
    with refused("run dump .* outside the sandbox"):
        go_on(of_samples)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("script", "risk"),
    [
        (SETTINGS.format("'$.sandbox.extra', json_array('KEYS')"), "let every bot read .*keys"),
        (SETTINGS.format("'$.sandbox', NULL"), "run ann .* outside the sandbox"),
        (SETTINGS.format("'$.intake.install_requirements', json('true')"), "install packages"),
        (ANN.format("'$.bot.install_requirements', json('true')"), "install packages"),
        (ANN.format("'$.bot.path', 'KEYS'"), "let ann read .*keys"),
        (ANN.format("'$.bot.path', 'KEYS', '$.bot.kind', 'inline'"), "let ann read .*keys"),
        (ANN.format("'$.bot.path', 'KEYS/key', '$.bot.kind', 'script'"), "let ann read .*key"),
        (ANN.format("'$.bot.path', 'KEYS', '$.bot.kind', 'sample'"), "outside the sandbox"),
        (ANN.format("'$.bot.digest', 'another/files/link'"), "let ann read .*link"),
        (ANN.format("'$.bot.path', 'KEYS/../project/r.db.private/copies/later'"), "read .*later"),
        (ANN.format("'$.bot.command', json_array('cat', 'bot.py')"), "let ann read .*ann"),
        ("CREATE TRIGGER later AFTER INSERT ON events BEGIN SELECT 1; END", "run SQL"),
    ],
)
def test_a_strangers_sandbox_shows_nothing_of_the_users(sandboxed, tmp_path, script, risk):
    Referee(tmp_path).write("keys/key", "private")
    edit(sandboxed, script.replace("KEYS", str(tmp_path / "keys")))
    with refused(risk):
        go_on(sandboxed)


def test_the_home_is_no_bot_even_if_it_looks_like_one(sandboxed, become_another, monkeypatch):
    become_another()
    go_on(sandboxed)
    monkeypatch.setenv("HOME", str(sandboxed.folder / "ann"))
    with refused("let ann read"):
        go_on(sandboxed)


def test_a_copy_that_is_a_link_is_refused(sandboxed, become_another, tmp_path):
    become_another()
    (copy,) = sandboxed.folder.glob("r.db.private/copies/*/files")
    copy.symlink_to(copy.rename(tmp_path / "keys"))
    with refused("let ann read .*keys"):
        go_on(sandboxed)


def test_a_strangers_tournament_file_cannot_turn_the_sandbox_off(sandboxed, become_another):
    become_another()
    sandboxed.write("t.toml", SMALL + WITH_ANN + "sandbox = false")
    assert "run ann (" in sandboxed("update", "r.db", "--fresh", status=2).stderr


def test_a_strangers_tournament_file_cannot_add_a_command(of_samples, become_another):
    become_another()
    command = '{name = "new", command = ["touch", "ran"]}'
    of_samples.write("t.toml", f'{SMALL}bots = ["sample:keeper", "sample:dump", {command}]')
    assert "run new (" in of_samples("update", "r.db", status=2).stderr
    assert not (of_samples.folder / "ran").exists()


def test_the_staff_widen_the_sandbox_only_of_a_signed_file(sandboxed, become_another, tmp_path):
    (tmp_path / "keys").mkdir()
    sandboxed.write("t.toml", f'{SMALL}{WITH_ANN}sandbox = true\nsandbox_read = ["../keys"]')
    assert [one.key for one in proposal(sandboxed.folder / "r.db").changes] == ["sandbox_read"]
    become_another()
    with refused("let every bot read .*keys.*referee serve"):
        proposal(sandboxed.folder / "r.db")


def test_a_runner_starts_no_command_among_a_strangers_references(sandboxed):
    command = """json('{"name": "new", "command": ["ls"]}')"""
    edit(sandboxed, SETTINGS.format(f"'$.references[#]', {command}"))
    change(sandboxed, SetUnchecked("all"))
    with refused("let new read"):
        check_bots(sandboxed.folder / "r.db")


def test_a_site_that_would_play_is_refused_before_it_listens(sandboxed, tmp_path):
    edit(sandboxed, SETTINGS.format(f"'$.sandbox.extra', json_array('{tmp_path}/keys')"))
    said = sandboxed("serve", "r.db", "--submissions", "--port", "0", status=2).stderr
    assert "let every bot read" in said


@pytest.mark.slow
def test_a_home_that_cannot_be_written_stops_nothing(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "file" / "config"))
    require_programs("bwrap")
    (tmp_path / "tools").mkdir()
    settings = WITH_ANN + 'sandbox = true\nsandbox_read = ["../tools"]'
    referee = Referee(make(tmp_path / "project", settings))
    assert "only this once" in referee("update", "r.db", "--fresh", "--trust").stderr
