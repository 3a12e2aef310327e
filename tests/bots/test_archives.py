"""What an archive may hold, and what comes out of it."""

import gzip
import os
import random
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest

from referee.bots.archives import members
from referee.bots.build import prepared
from referee.bots.references import find_bot, find_bots
from referee.bots.versions import Written, digest_of
from referee.host.limits import Limits
from tests.bots.packing import BOT, tarred, with_field, zipped

ONE = {"bot.py": BOT}
ACCENTED = {"Zoé/bot.py": BOT, "Zoé/données/é.txt": "x"}
APART = {name.replace("é", "e\u0301"): text for name, text in ACCENTED.items()}
LITTER = {"__MACOSX/Zoé/._bot.py": "x", "Zoé/._bot.py": "x", ".DS_Store": "x"}


def header(size, kind=tarfile.REGTYPE, name="bot.py"):
    info = tarfile.TarInfo(name)
    info.size, info.type = size, kind
    return gzip.compress(info.tobuf(tarfile.GNU_FORMAT))


SAME = {
    "flagged.zip": zipped(ACCENTED),
    "windows.ZIP": zipped(
        {"Zoé\\": ""} | {name.replace("/", "\\"): text for name, text in ACCENTED.items()}, "cp437"
    ),
    "macos.zip": zipped(APART | LITTER, "utf-8"),
    "macos.TGZ": tarred({f"./{name}": text for name, text in (APART | LITTER).items()}),
    "unzipped by a browser.tar.gz": tarred(ACCENTED, "w"),
    "wrapped twice.zip": zipped({f"a/{k}": v for k, v in ACCENTED.items()} | {"README.md": ""}),
}
BAD = {
    "empty file": (b"", "damaged"),
    "torn zip": (zipped(ONE)[:-30], "damaged"),
    "torn gzip": (tarred(ONE)[:-4], "damaged"),
    "torn tar": (tarred(ONE | {"more": "x"}, "w")[:1100], "damaged"),
    "encrypted": (with_field(zipped(ONE), 8, b"\1"), "no password"),
    "bzip2": (zipped(ONE, method=zipfile.ZIP_BZIP2), "Deflate"),
    "claims less": (with_field(zipped(ONE), 24, b"\1"), "damaged"),
    "claims more": (with_field(zipped(ONE), 25, b"\1"), "damaged"),
    "huge zip": (with_field(zipped(ONE), 27, b"\x20"), "256 MiB"),
    "huge tar": (header(2**40), "256 MiB"),
    "huge litter": (header(2**40, name=".DS_Store"), "256 MiB"),
    "huge header": (header(2**40, tarfile.XHDTYPE), "limit"),
    "zip link": (zipped(ONE | {"x": "/etc"}, modes={"x": 0o120777}), "a link, 'x'"),
    "soft link": (tarred(ONE | {"x": ""}, x=tarfile.SYMTYPE), "a link, 'x'"),
    "hard link": (tarred(ONE | {"x": ""}, x=tarfile.LNKTYPE), "a link, 'x'"),
    "pipe": (tarred(ONE | {"x": ""}, x=tarfile.FIFOTYPE), "a device"),
    "up": (tarred(ONE | {"a/../../x": ""}), "outside its folder"),
    "up on Windows": (zipped(ONE | {"..\\x": ""}), "outside its folder"),
    "absolute": (zipped(ONE | {"/x": ""}), "outside its folder"),
    "drive": (zipped(ONE | {"C:\\x": ""}), "outside its folder"),
    "case": (zipped(ONE | {"BOT.py": ""}), "'BOT.py' and also 'bot.py'"),
    "case of folders": (zipped(ONE | {"a/x": "", "A/y": ""}), "'A' and also 'a'"),
    "file and folder": (zipped(ONE | {"bot.py/x": ""}), "twice"),
    "long name": (zipped(ONE | {"x" * 256: ""}), "too long"),
    "deep": (zipped(ONE | {"d/" * 101 + "x": ""}), "limit of 100"),
    "nothing": (zipped({}), "it is empty"),
    "inner": (zipped({"bot.zip": ""}), "an archive inside"),
    "two scripts": (zipped({"a.py": "", "b.py": ""}), "name the one to run bot.py"),
    "bad toml": (zipped({"a/bot.toml": "command"}), "bot.toml: not valid TOML"),
}


def found_in(folder, name, packed):
    (folder / name).write_bytes(packed)
    return find_bots([name], folder)


@pytest.mark.parametrize("name", SAME)
def test_the_same_files_come_out_however_they_were_packed(tmp_path, name):
    (bot,) = found_in(tmp_path, name, SAME[name]).bots
    (plain,) = found_in(tmp_path, "plain.zip", zipped({"données/é.txt": "x"} | ONE)).bots
    assert bot.name == name.split(".")[0]
    assert digest_of(bot, Written(), None) == digest_of(plain, Written(), None)
    with prepared(bot, Limits(), None) as ready:
        home = Path(ready.copy)
        names = {path.relative_to(home).as_posix() for path in home.rglob("*")}
        assert names == {"bot.py", "données", "données/é.txt"}
    assert not home.exists()


@pytest.mark.parametrize("name", BAD)
def test_a_bad_archive_is_excluded_with_the_reason(tmp_path, name):
    packed, reason = BAD[name]
    (gone,) = found_in(tmp_path, "ann.zip", packed).excluded
    assert reason in gone.reason
    assert (gone.bot, os.sep + "tmp" in gone.reason) == ("ann", False)
    assert os.listdir(tmp_path) == ["ann.zip"]


def test_folders_count_towards_the_limit_on_files(tmp_path, monkeypatch):
    monkeypatch.setattr(members, "MAX_FILES", 3)
    assert found_in(tmp_path, "a.zip", zipped(ONE | {"a/b": ""})).bots
    assert (
        "more than" in found_in(tmp_path, "c.zip", zipped(ONE | {"a/b/c": ""})).excluded[0].reason
    )


@pytest.mark.parametrize(
    "packed", [zipped(ACCENTED), tarred(ACCENTED), tarred(ACCENTED, "w")[:5000]]
)
def test_damage_anywhere_is_an_exclusion_or_harmless(tmp_path, packed):
    chance, excluded = random.Random(1), 0
    for number in range(150):
        damaged = bytearray(packed)
        for _ in range(chance.randint(1, 3)):
            damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        entries = found_in(tmp_path, f"{number}.zip", damaged)
        assert len(entries.bots) + len(entries.excluded) == 1
        excluded += len(entries.excluded)
    assert excluded > 20


def test_programs_can_be_run_and_gain_no_other_rights(tmp_path):
    files = ONE | {"marked": "x", "script": "#!/bin/sh\n"}
    (tmp_path / "a.zip").write_bytes(zipped(files, modes={"marked": 0o104777}))
    with prepared(find_bot(str(tmp_path / "a.zip")), Limits(), None) as bot:
        modes = {file.name: file.stat().st_mode & 0o7777 for file in Path(bot.copy).iterdir()}
    assert modes == {"bot.py": 0o644, "marked": 0o755, "script": 0o755}


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_FILES"])
def test_an_archive_that_is_too_large_names_what_fills_it(pack, limit, tmp_path, monkeypatch):
    monkeypatch.setattr(members, limit, 20 if limit == "MAX_FILES" else 1000)
    files = {"mine/bot.py": BOT} | {f"mine/target/debug/{n}": "x" * 99 for n in range(30)}
    (tmp_path / "bot.zip").write_bytes(pack(files))
    [gone] = find_bots(["bot.zip"], tmp_path).excluded
    assert "most of it is 'mine/target/', which a build makes" in gone.reason


@pytest.mark.skipif(os.name == "nt", reason="npm makes no links on Windows")
@pytest.mark.parametrize("packing", ["tar", "zip"])
def test_a_link_of_npms_still_runs_its_program_and_is_no_link(packing, tmp_path):
    link, target = "node_modules/.bin/tool", "../it's/cli"
    files = ONE | {"node_modules/it's/cli": '#!/bin/sh\necho "ran $1"'}
    archive = tmp_path / f"bot.{packing}"
    if packing == "zip":
        archive.write_bytes(zipped(files | {link: target}, modes={link: 0o120777}))
    else:
        archive.write_bytes(tarred(files, "w"))
        with tarfile.open(archive, "a") as tar:
            info = tarfile.TarInfo(link)
            info.type, info.linkname = tarfile.SYMTYPE, target
            tar.addfile(info)
    with prepared(find_bot(str(archive)), Limits(), None) as bot:
        tool = Path(bot.copy, link)
        assert not tool.is_symlink()
        assert subprocess.check_output([tool, "well"]) == b"ran well\n"
