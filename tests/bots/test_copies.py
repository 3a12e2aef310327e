"""A version's digest is that of the files that were checked, and its copy is its own."""

import io
from pathlib import Path

import pytest
from msgspec.structs import replace

from referee.bots import copies, startup_check
from referee.bots.manifest import Version, override
from referee.bots.references import find_bot
from referee.bots.versions import Written, digest_of
from referee.league.admission import admit, discard_unused, intact
from referee.league.apply import apply, create
from referee.league.changes import Enter, Host, SetStatus, SetUnchecked
from referee.league.context import Context, Unwatched
from referee.schedule.tournament_file import read_settings
from referee.store.private import PrivateFolder
from referee.store.writer import open_writer
from tests.bots.packing import BOT, zipped
from tests.support import require_programs

BUILT = """
command = "{python} bot.py"
build = ["{python}", "-c", "import os; open('made', 'w').write(os.urandom(8).hex())"]
params.boldness = 1
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "r.db"


def settings(sandbox=False):
    if sandbox:
        require_programs("bwrap")
    return read_settings(None, {"sandbox": sandbox})


def admitted(path, *bots, sandbox=False):
    done = admit(Context(path, Unwatched()), settings(sandbox), [*bots], {})
    assert not any(one.refusal for one in done)
    return done


def archive(path, name, code=BOT):
    (file := path.with_name(f"{name}.zip")).write_bytes(zipped({"bot.py": code}))
    return find_bot(str(file))


def folder(referee):
    referee.write("mine/bot.toml", BUILT)
    return find_bot(str(referee.write("mine/bot.py", BOT).parent))


@pytest.mark.parametrize("sandbox", [False, True])
def test_an_edit_during_admission_never_hides_behind_the_old_digest(
    referee, path, monkeypatch, sandbox
):
    bot, build, edits = folder(referee), startup_check.build, [BOT + "# edited"]
    before = digest_of(bot, Written(), path)

    def edit_and_build(*given):
        if edits:
            referee.write("mine/bot.py", edits.pop())
        return build(*given)

    monkeypatch.setattr(startup_check, "build", edit_and_build)
    ((ready, _, written),) = admitted(path, bot, sandbox=sandbox)
    if sandbox:
        assert (ready.digest, Path(ready.copy, "bot.py").read_text()) == (before, BOT)
        assert not Path(bot.path, "made").exists()
    else:
        assert (ready.digest, ready.copy) == (digest_of(bot, written, path), "")
        assert (ready.digest != before, written) == (True, Written(frozenset({"made"})))
        assert not path.with_name("r.db.private").exists()


def test_one_folder_with_two_sets_of_parameters_is_built_once(referee, path):
    bot = folder(referee)
    bolder = replace(override(bot, {"boldness": 2}), name="bolder")
    made = {Path(one.bot.copy, "made") for one in admitted(path, bot, bolder, sandbox=True)}
    assert (len(made), len({file.read_text() for file in made})) == (2, 1)


def test_twins_have_a_copy_each_which_is_found_under_a_later_name(path):
    ann, bob = (one.bot for one in admitted(path, archive(path, "ann"), archive(path, "bob")))
    assert ann.digest == bob.digest == digest_of(ann, Written(), path)
    assert ann.copy != bob.copy
    renamed = Version(0, 1, replace(ann, name="bob", copy=""))
    assert intact(renamed, settings(), path).copy == ann.copy
    Path(ann.copy).with_name(copies.BUILT).unlink()
    assert intact(renamed, settings(), path) is None


def test_only_the_copies_that_nothing_needs_are_removed(path):
    names = ["out", "waiting", "rejected", "replaced"]
    bots = [one.bot for one in admitted(path, *(archive(path, name) for name in names))]
    ((newer, *_),) = admitted(path, archive(path, "replaced", BOT + "# newer"))
    first = [Host(), Enter(bots[0]), Enter(bots[3]), Enter(newer), SetStatus("out", "withdrawn")]
    create(path, settings(), [*first, SetUnchecked("organiser's")])
    PrivateFolder(path).folder.mkdir()
    PrivateFolder(path).uploads.add("waiting", "bot.zip", io.BytesIO(b""))

    def left():
        discard_unused(path)
        return [Path(bot.copy).exists() for bot in (*bots, newer)]

    assert all(left())
    with open_writer(path) as output:
        apply(output, SetUnchecked(""))
    with copies.taking(archive(path, "rejected"), path):
        assert left() == [True, True, True, False, True]
    assert left() == [True, True, False, False, True]
