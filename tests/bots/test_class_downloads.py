"""A whole class's files, as each platform hands them to the teacher."""

import os
import struct
import zlib
from pathlib import Path

import pytest

from referee.bots.archives import unpacking
from referee.bots.manifest import Intake
from referee.bots.references import find_bots
from referee.errors import BadInput
from tests.bots.packing import BOT, zipped
from tests.bots.test_uploads import ONE, hand_in

ZIP, NOON = zipped(ONE), 1_700_000_000
MOODLE = r"^.+?_\d+(?=_assignsubmission)"
CANVAS = r"^(?P<name>[^_]+)_(?:(?:LATE|late)_)?(?P<id>\d+)"
BRIGHTSPACE = r"^(?P<id>\d+)-\d+ - (?P<name>.+?) ?- "
CLASSROOM = r"^\d+"
SAM, KIT = "Sam First_11_assignsubmission_file", "Kit Second_13_assignsubmission_file"
NOTE = {"Kit Second_13_assignsubmission_onlinetext/onlinetext.html": "<p>Sorry!</p>"}


def found(folder, pattern="^[^_]+", glob="e/*"):
    return find_bots([glob], folder, intake=Intake(uploads=True, name_pattern=pattern))


def playing(folder, *how):
    entries = found(folder, *how)
    assert entries.excluded == []
    return {bot.name: Path(bot.path).relative_to(folder / "e").as_posix() for bot in entries.bots}


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        (
            MOODLE,
            {
                f"{SAM}/bot.zip": "Sam First_11",
                "Sam First_12_assignsubmission_file_/mine.py": "Sam First_12",
                "Sam First_14_assignsubmission_file_bot_2.py": "Sam First_14",
            },
        ),
        (
            CANVAS,
            {
                "firstsam_502_9002_bot.py": "firstsam_502",
                "firstsam_503_9003_bot-1.zip": "firstsam_503",
                "firstsam_LATE_504_9004_bot.py": "firstsam_504",
            },
        ),
        (
            BRIGHTSPACE,
            {
                "71-900 - Sam First - Oct 5, 2026 1159 PM - bot.py": "71_Sam First",
                "72-900 - Sam First- Oct 5, 2026 901 AM - bot.zip": "72_Sam First",
                "73-900 - Kit Second-Third - Oct 5, 2026 902 AM/bot.zip": "73_Kit Second-Third",
            },
        ),
        (
            CLASSROOM,
            {"0071.py": "0071", "0072 bot(1).zip": "0072", "bot.py": "bot", "bot(1).py": "bot(1)"},
        ),
    ],
)
def test_each_platforms_pattern_keeps_namesakes_apart(tmp_path, pattern, names):
    files = {name: ZIP if name.endswith(".zip") else BOT for name in names}
    hand_in(tmp_path, files | {"index.html": ""}, at=NOON)
    assert set(playing(tmp_path, pattern)) == set(names.values())


@pytest.mark.slow
def test_a_zip_in_a_students_folder_plays_and_can_be_replaced(referee):
    hand_in(referee.folder, {f"{SAM}/bot.zip": ZIP, f"{KIT}/bot.py": BOT} | NOTE)
    keys = f"bots = ['e/*']\nuploads = true\nname_pattern = '{MOODLE}'\nseries = 1\nrules.hands = 2"
    referee.write("t.toml", keys)
    referee("run", "t.toml", "--out=r.db")
    hand_in(referee.folder, {f"{SAM}/bot.zip": zipped({"bot.py": BOT + "\n"})})
    rows = referee.json("update", "r.db")["standings"]
    assert {row["bot"]: (row["version"], row["faults"]) for row in rows} == {
        "Sam First_11": (2, 0),
        "Kit Second_13": (1, 0),
    }


def test_a_folders_archive_is_its_bot_only_if_nothing_else_could_be(tmp_path):
    files = dict.fromkeys(["a/x.zip", "b/bot.zip", "b/report.zip", "c/data.zip"], ZIP)
    files |= {"a/report.pdf": "", "c/mine.py": BOT, "d/x.zip": ZIP, "d/y.zip": ZIP, "f/a.md": ""}
    hand_in(tmp_path, files)
    os.symlink("../a/x.zip", tmp_path / "e/f/bot.zip")
    entries = found(tmp_path)
    assert [Path(bot.path).name for bot in entries.bots] == ["x.zip", "bot.zip", "c"]
    assert [gone.bot for gone in entries.excluded] == ["d", "f"]


@pytest.mark.parametrize("at", [None, NOON])
@pytest.mark.parametrize("note", [NOTE, {"Kit Second_14_report.zip": zipped({"a.pdf": ""})}])
def test_a_note_never_displaces_a_bot(tmp_path, note, at):
    hand_in(tmp_path, {f"{KIT}/bot.py": BOT} | note, at)
    assert playing(tmp_path) == {"Kit Second": KIT}
    assert found(tmp_path).skipped[0].reason == f"{KIT} holds a bot, and is taken instead"


def test_nor_does_a_folder_of_notes_displace_the_archive_of_its_name(tmp_path):
    hand_in(tmp_path, {"ann.zip": ZIP, "ann/notes.md": ""})
    assert playing(tmp_path) == {"ann": "ann.zip"}


def test_a_folder_is_as_new_as_its_code(tmp_path):
    hand_in(tmp_path, {"a_2/bot.py": BOT, "a_1/bot.py": BOT, "a_2/notes.md": ""})
    assert playing(tmp_path) == {"a": "a_1"}


@pytest.mark.parametrize(
    ("pattern", "files", "names"),
    [
        ("", [f"{KIT}/bot.py", f"{SAM}/bot.zip"], ["bot", "bot#2"]),
        ("^[^_]+", [f"{KIT}/bot.py", f"{SAM}/bot.zip"], ["Kit Second", "Sam First"]),
        (MOODLE, [f"{KIT}/my_bot.py", f"{SAM}/my_bot.zip"], ["Kit Second_13", "Sam First_11"]),
        ("^[^_]+", ["ann/bot.py", "bob/bot.zip"], ["ann", "bob"]),
        ("^[^_]+", ["week_1/ann_1.py", "week_1/bob_1.zip"], ["ann", "bob"]),
    ],
)
def test_files_matched_inside_folders_all_play(tmp_path, pattern, files, names):
    hand_in(tmp_path, dict(zip(files, [BOT, ZIP], strict=True)) | NOTE)
    assert playing(tmp_path, pattern, "e/*/*") == dict(zip(names, files, strict=True))


@pytest.mark.parametrize("later", [0, 0.004, 2])
def test_a_guess_between_files_of_one_time_is_refused(tmp_path, later):
    hand_in(tmp_path, {"firstsam_502_9002_bot.py": BOT}, NOON)
    hand_in(tmp_path, {"firstsam_503_9003_bot.py": BOT}, NOON + later)
    with pytest.raises(BadInput, match=r"firstsam_502_9002_bot.py and firstsam_503_9003_bot.py"):
        found(tmp_path)


def test_so_is_a_guess_between_two_folders_files_of_one_name(tmp_path):
    hand_in(tmp_path, {"ann/my_bot.py": BOT, "bob/my_bot.py": BOT})
    with pytest.raises(BadInput, match=r"ann/my_bot.py and bob/my_bot.py are each named my\."):
        found(tmp_path, glob="e/*/*")


def with_unicode_path(folder, name, of="бот.py"):
    field = struct.pack("<BL", 1, zlib.crc32(of.encode("cp866"))) + name.encode()
    extra = struct.pack("<HHBHH", 0x5455, 1, 0, 0x7075, len(field)) + field
    (folder / "a.zip").write_bytes(zipped({"бот.py": BOT}, "cp866", extra=extra))
    return list(unpacking.contents(folder / "a.zip").digests)


def test_a_zips_unicode_path_names_its_file(tmp_path):
    assert with_unicode_path(tmp_path, "бот.py") == ["бот.py"]


def test_a_unicode_path_that_is_out_of_date_is_ignored(tmp_path):
    assert with_unicode_path(tmp_path, "old.py", of="old.py") == ["í«Γ.py"]


def test_a_unicode_path_cannot_leave_the_folder(tmp_path):
    with pytest.raises(BadInput, match="outside its folder"):
        with_unicode_path(tmp_path, "../bot.py")
