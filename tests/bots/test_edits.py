"""Which changes to a bot that runs in place are its author's."""

import pytest
from msgspec.structs import replace

from referee.bots.edits import Edited, Edits
from referee.bots.manifest import from_folder, from_script
from referee.bots.versions import Written, digest_of

FILES = {"bot.toml": 'command = "{python} bot.py"', "bot.py": "a", "lib.py": "b", "state": "0"}


@pytest.fixture
def home(tmp_path):
    (home := tmp_path / "mine").mkdir()
    for name, text in FILES.items():
        (home / name).write_text(text)
    return home


def admitted(bot):
    return replace(bot, digest=digest_of(bot, Written(), None))


def watching(bot, home):
    return Edits([bot], {}, home.parent / "r.db")


def save(file, text):
    """As a new file, so that it differs even if the disk's clock has not moved."""
    (new := file.with_name("new")).write_text(text)
    new.replace(file)


@pytest.mark.parametrize("early", [False, True])
@pytest.mark.parametrize("name", ["lib.py", "bot.toml", "random.py"])
def test_changed_or_new_code_is_an_edit_even_before_the_first_match(home, name, early):
    bot = admitted(from_folder(home))
    if early:
        (home / name).write_text("other")
    edits = watching(bot, home)
    if not early:
        assert edits.look() is False
        (home / name).write_text("other")
    with pytest.raises(Edited) as edit:
        edits.look()
    assert edit.value.name == "mine"
    assert early or edit.value.file == name
    assert edits.written() == {}


def test_a_deleted_source_file_or_an_edited_script_is_an_edit(home):
    for bot, file in (from_folder(home), "lib.py"), (from_script(home / "bot.py"), "bot.py"):
        edits = watching(admitted(bot), home)
        (home / file).unlink()
        with pytest.raises(Edited, match=file):
            edits.look()


@pytest.mark.parametrize("name", ["lib.py", "kit/__init__.py", "kit/deep.py"])
def test_a_module_that_a_script_imports_from_beside_it_is_watched(home, name):
    (home / "kit").mkdir()
    sources = {"bot.py": "import os, lib", "lib.py": "import kit", "kit/deep.py": "import lib"}
    for file, text in (sources | {"kit/__init__.py": "from . import deep", "rival.py": ""}).items():
        (home / file).write_text(text)
    edits = watching(admitted(from_script(home / "bot.py")), home)
    save(home / "rival.py", "other")
    assert edits.look() is False
    save(home / name, "other")
    with pytest.raises(Edited) as edit:
        edits.look()
    assert (edit.value.file, edit.value.in_version, edits.written()) == (name, False, {})


def test_a_data_file_that_changes_in_play_is_named_the_first_time(referee):
    source = "from referee.bot import run\n"
    source += "run(lambda view: open('weights', 'a').write('1') and view.legal[0])"
    for name, text in (FILES | {"bot.py": source, "weights": "0"}).items():
        referee.write(f"mine/{name}", text)
    said = referee("run", "mine", "sample:dump", "--series=1", "--no-sandbox", "--out=r.db").stderr
    assert "mine: weights changed during play" in said
    assert "changed during play" not in referee("update", "r.db", "--fresh").stderr


def test_an_edit_that_is_put_back_has_the_matches_played_again(home):
    edits = watching(admitted(from_folder(home)), home)
    (home / "lib.py").write_text("other")
    save(home / "lib.py", FILES["lib.py"])
    assert [edits.look(), edits.look()] == [True, False]


def test_a_bot_that_keeps_writing_the_same_code_gets_to_play(home):
    edits, looks = watching(admitted(from_folder(home)), home), []
    for _ in range(5):
        save(home / "lib.py", FILES["lib.py"])
        looks.append(edits.look())
    assert looks == [True, True, True, False, False]
    save(home / "lib.py", "other")
    with pytest.raises(Edited):
        edits.look()


@pytest.mark.parametrize("write", [lambda file: file.write_text("1"), lambda file: file.unlink()])
def test_what_a_bot_writes_makes_no_new_version(home, write):
    bot = admitted(from_folder(home))
    edits = watching(bot, home)
    write(home / "state")
    (home / "log").write_text("won")
    (home / ".#bot.py").write_text("an editor's")
    assert edits.look() is False
    (home / "lib.py").write_text("other")
    written = edits.written()["mine"]
    assert digest_of(bot, written, None) != bot.digest
    (home / "lib.py").write_text(FILES["lib.py"])
    assert digest_of(bot, written, None) == bot.digest


def test_a_private_folder_is_not_among_a_bots_files(home):
    bot = admitted(from_folder(home))
    (home / "r.db.private").mkdir()
    (home / "r.db.private" / "bot.py").write_text("a rival's")
    assert digest_of(bot, Written(), None) == bot.digest
