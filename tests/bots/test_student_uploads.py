"""Uploads as students make them, and what they are told."""

import io
import tarfile
from pathlib import Path

import pytest

from referee.bots.archives import members, unpacking
from referee.bots.archives.names import stored_name
from referee.bots.manifest import Intake
from referee.bots.references import find_bots
from referee.store.reader import read_present
from tests.bots.packing import BOT, tarred, zipped
from tests.bots.test_uploads import ONE, hand_in

KIT = "from referee.bot import run\ndef choose(view):\n    return view.legal[0]\n"
BESIDE = ["LICENSE", ".gitignore", ".github/x.py", "docs/conf.py", "tests/bot.py", "setup.py"]
REPO = {f"r-main/{name}": "" for name in [*BESIDE, "requirements.txt"]}
REPO["r-main/mybot/bot.py"] = BOT


def found(folder, uploads):
    hand_in(folder, uploads)
    return find_bots(["e/*"], folder, intake=Intake(uploads=True))


def test_a_repository_plays_its_one_bot_with_the_requirements_at_its_top(tmp_path):
    two = zipped({"a/bot.py": BOT, "b/bot.py": BOT})
    entries = found(tmp_path, REPO | {"a.zip": zipped(REPO), "two.zip": two})
    assert [bot.command[-1] for bot in entries.bots] == ["./bot.py", "./mybot/bot.py"]
    assert "(a/, b/)" in entries.excluded[0].reason
    unpacking.unpack(tmp_path / "e/a.zip", unpacking.contents(tmp_path / "e/a.zip"), tmp_path / "u")
    assert {path.name for path in (tmp_path / "u").iterdir()} == {"bot.py", "requirements.txt"}


@pytest.mark.parametrize("home", ["env/", "my tools/", ""])
def test_the_links_and_size_of_an_environment_do_not_count(tmp_path, monkeypatch, home):
    monkeypatch.setattr(members, "MAX_BYTES", 1000)
    files = {f"{home}lib/big.py": "x" * 2000, f"{home}bin/python": "", f"{home}pyvenv.cfg": ""}
    found(tmp_path, {"a.tgz": tarred(files | ONE, **{f"{home}bin/python": tarfile.SYMTYPE})})
    assert list(unpacking.contents(tmp_path / "e/a.tgz").digests) == ["bot.py"]


@pytest.mark.parametrize("files", [{"env/pyvenv.cfg": ""}, {"pyvenv.cfg": "", "lib/a.py": ""}])
def test_even_a_small_environment_is_left_out(tmp_path, files):
    found(tmp_path, {"a.zip": zipped({"mine/bot.py": BOT} | files)})
    assert set(unpacking.contents(tmp_path / "e/a.zip").digests) == {"bot.py"}


def test_a_renamed_archive_is_one_but_a_document_is_not(tmp_path):
    uploads = dict.fromkeys(["a.tar(1).gz", "b.tar (1).gz", "c.gz"], tarred(ONE))
    uploads |= dict.fromkeys(["d.zip (1)", "e.rar", "f", "report.docx"], zipped(ONE))
    uploads["g.tar"] = tarred(ONE, "w")
    names = [bot.name for bot in found(tmp_path, uploads).bots]
    assert names == ["a(1)", "b (1)", "c", "d (1)", "e", "f", "g"]
    stored = {Path(stored_name(name, io.BytesIO(data))).suffix for name, data in uploads.items()}
    assert stored == {".gz", ".zip", ".docx"}


def test_the_site_keeps_a_scripts_name_unless_it_would_do_harm():
    labels = ["My Bot (1).py", "kite.py.txt", "random.py", "referee.py", "-c.py", "{python}.py"]
    stored = [stored_name(label, io.BytesIO(b"")) for label in labels]
    assert stored == [*labels[:2], *["bot.py"] * 4]


def test_each_slip_is_named(referee):
    needs = {"bot.py": "import absent", "requirements.txt.txt": "absent"}
    slips = {
        "a.py": (KIT, "add run(choose) as the last line"),
        "b.py": (KIT + "if __name__ == 'main':\n    run(choose)", "reaching run(…) on line 5"),
        "c.py": (KIT + "run(choose())", "write run(choose), with no brackets"),
        "d.py": (KIT + "int(input('Level?'))\nrun(choose)", "d.py calls input() on line 4"),
        "e.zip": (zipped(needs), "rename it requirements.txt "),
        "f.zip": (zipped({"bot.py.txt": BOT}), "rename it bot.py "),
        "g.zip": (zipped({"bot.toml.txt": "", "bot.js": ""}), "rename it bot.toml "),
    }
    hand_in(referee.folder, {name: data for name, (data, _) in slips.items()})
    referee.write("t.toml", 'bots = ["e/*", "sample:dump", "sample:random"]\nuploads = true\n')
    excluded = referee.json("run", "t.toml", "--series=1", "--out=r.db")["excluded"]
    reasons = {one["bot"]: one["reason"] for one in excluded}
    for name, (_, advice) in slips.items():
        assert advice in reasons[name[0]]
    entries = read_present(referee.folder / "r.db").entries
    assert [entries[name].refusal.line for name in "abd"] == [None, 5, 4]
