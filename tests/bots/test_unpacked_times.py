"""Neither the order nor the times in an archive let an old product play."""

import io
import subprocess
import tarfile
import time
import zipfile

import pytest

from referee.bots.archives.unpacking import contents, unpack
from tests.support import require_programs

THEN = 1_600_000_000
MANIFEST = {"bot.toml": ('command = ["./bot"]\nbuild = ["make"]', THEN)}


def unpacked(folder, files, packing="tar"):
    archive = folder / f"bot.{packing}"
    with tarfile.open(archive, "w") if packing == "tar" else zipfile.ZipFile(archive, "w") as out:
        for name, (text, when) in (MANIFEST | files).items():
            if packing == "tar":
                info = tarfile.TarInfo(name)
                info.size, info.mtime = len(text), when
                out.addfile(info, io.BytesIO(text.encode()))
            else:
                out.writestr(zipfile.ZipInfo(name, time.gmtime(when)[:6]), text)
    unpack(archive, contents(archive), folder / "files")
    return folder / "files"


@pytest.mark.parametrize("packing", ["tar", "zip"])
def test_files_keep_their_times(packing, tmp_path):
    home = unpacked(tmp_path, {"b.c": ("", THEN + 60), "lib/a.jar": ("", THEN + 20)}, packing)
    assert [(home / name).stat().st_mtime - THEN for name in ("b.c", "lib/a.jar")] == [60, 20]


def test_times_to_come_move_back_in_their_order(tmp_path):
    home = unpacked(tmp_path, {"c": ("", 2**62), "b": ("", 2**33), "a": ("", -5)})
    a, b, c = ((home / name).stat().st_mtime for name in "abc")
    assert 0 < a < THEN < b < c < time.time()


@pytest.mark.parametrize("lead", [-60, 0, 60, 10**9])
@pytest.mark.parametrize(
    ("target", "product", "text"),
    [
        ("$(NAME)", "bot", "\x7fELF"),
        ("$(NAME).jar", "bot.jar", "PK"),
        ("out/$(NAME).js", "out/bot.js", "old"),
        ("play.sh", "play.sh", "old"),
        ("made", "made/old.txt", "old"),
    ],
)
def test_a_product_is_built_again_whatever_its_time(target, product, text, lead, tmp_path):
    require_programs("make")
    makefile = f"NAME = bot\n{target}: bot.c\n\ttouch rebuilt\nbot.c: bot.h\n"
    files = dict.fromkeys(["bot.c", "bot.h"], ("", THEN)) | {"Makefile": (makefile, THEN)}
    home = unpacked(tmp_path, files | {product: (text, THEN + lead)}, "zip")
    subprocess.run(["make", "-s"], cwd=home, check=True)
    assert (home / "rebuilt").exists()
