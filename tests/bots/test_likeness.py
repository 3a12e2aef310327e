"""Which entries count as the same code."""

import pytest
from msgspec.structs import replace

from referee.bots import kits, samples
from referee.bots.languages import EDITORS_STARTER
from referee.bots.likeness import likeness_of, same_files, sample_behind
from referee.bots.manifest import Bot, from_folder, from_script
from referee.bots.versions import Written

CODE = b"import sys\n\nprint(1)\n"


def folder(home, files):
    for name, content in {"bot.toml": b'command = "python bot.py"', **files}.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(content)
    return from_folder(home)


def likeness(bot, **written):
    return likeness_of(bot, Written(**written), None)


def test_names_line_endings_clutter_and_builds_make_no_difference(tmp_path):
    original = likeness(folder(tmp_path / "ann", {"bot.py": CODE}))
    files = {
        "bot.toml": b'name = "Bob"\ncommand = "python mine.py"',
        "mine.py": b"\xef\xbb\xbfimport sys  \r\nprint(1)",
        "README.md": b"All my own work",
        "__MACOSX/._mine.py": b"junk",
        "out/built": b"Tuesday",
    }
    copy = folder(tmp_path / "bob", files)
    assert likeness(copy, made=frozenset({"out/built"})) == original != likeness(copy)
    (tmp_path / "cy.py").write_bytes(CODE)
    assert likeness(from_script(tmp_path / "cy.py")) == original
    assert likeness(folder(tmp_path / "di", {"bot.py": CODE.replace(b"1", b"2")})) != original


def test_a_bot_with_a_copy_is_known_by_its_copy(tmp_path):
    bot = folder(tmp_path / "ann", {"bot.py": CODE})
    assert likeness(replace(bot, path=str(tmp_path / "ann.zip"), copy=bot.path)) == likeness(bot)


def test_bots_that_are_only_commands_differ_by_them(tmp_path):
    one, other = (Bot(n, "inline", str(tmp_path), ("player", n)) for n in "ab")
    one, other = (replace(bot, likeness=likeness(bot)) for bot in (one, other))
    assert not same_files(one, other)
    assert same_files(one, replace(one, name="c"))


@pytest.mark.parametrize("language", kits.KITS)
def test_a_kit_is_known_until_it_is_edited(tmp_path, language):
    kit = kits.find(language)
    kit.copy_to(tmp_path)
    bot = from_folder(tmp_path)
    assert sample_behind(replace(bot, likeness=likeness(bot))) == kit.sample
    with (tmp_path / kit.strategy).open("a") as file:
        file.write("more\n")
    assert sample_behind(replace(bot, likeness=likeness(bot))) is None


def test_the_editors_starter_is_known_until_it_is_edited(tmp_path):
    def behind(code, params=()):
        (tmp_path / "mybot.py").write_text(code)
        bot = replace(from_script(tmp_path / "mybot.py"), params=params)
        return sample_behind(replace(bot, likeness=likeness(bot)))

    code = EDITORS_STARTER.read_text()
    assert behind(code) == "starter"
    assert behind(code.replace("# points +=", "points +=")) is None
    assert behind(code, params=(("depth", 2),)) is None


def test_a_kit_that_its_author_built_is_still_untouched(tmp_path):
    kits.find("c").copy_to(tmp_path)
    (tmp_path / "bot").write_bytes(b"\x7fELF")
    assert likeness(from_folder(tmp_path)) == likeness(samples.sample("c"))
