"""A class's uploads, through the commands."""

import os
import shutil
from importlib.util import find_spec
from itertools import count

import pytest

from referee.bots.manifest import Intake
from referee.bots.references import find_bots
from referee.errors import BadInput
from tests import held
from tests.bots.packing import BOT, tarred, with_field, zipped
from tests.support import local_cluster, require, require_programs

LEAGUE = 'bots = ["e/*", "sample:dump"]\nseries = 1\nrules.hands = 2\n'
LEAGUE += 'uploads = true\nname_pattern = "^[^_]+"\n'
ONE = {"bot.py": BOT}
BUILT = {
    "a/bot.toml": 'command = "{python} made.py"\nbuild = ["{python}", "make.py"]',
    "a/make.py": f"open('made.py', 'x').write({BOT!r})",
}
CLASS = {
    "ann_101_bot.py": BOT,
    "bob_102_Bot.ZIP": zipped({"My Bot\\main.py": "import é", "My Bot\\é.py": BOT}, "cp437"),
    "chloe\u0301_103_Archive.zip": zipped({"b/c.py": BOT, "__MACOSX/b/._c.py": "x"}, "utf-8"),
    "dev_104_bot.tar.gz": tarred(BUILT),
    "eve_105_bot.tgz": tarred({"./bot.py": BOT, "./test_bot.py": "", "./.venv/x.py": ""}),
    "fay_106_bot/crazy/bot.toml": 'command = "{python} -m play"',
    "fay_106_bot/crazy/play.py": BOT,
    "gus_107_bot/eights.py": "\ufeff" + BOT.replace("\n", "\r\n"),
    "hal_108_bot.zip": zipped({"bot.py": "broken("}),
    "hal_109_bot-1.zip": zipped(ONE),
    "ida_110_final.zip": zipped({"report.pdf": "x", "code/bot.py": BOT}),
    "jon_111_bot.zip": zipped(ONE)[:-9],
    "kim_112_bot.zip": with_field(zipped(ONE), 8, b"\1"),
    "lee_113_bot.zip": zipped({"first.py": BOT, "second.py": BOT}),
    "max_114_bot.rar": "Rar!",
}
MINUTES = count(1_700_000_000, 60)


def hand_in(folder, uploads, at=None):
    """Each a minute after the last, unless all are handed in `at` one time."""
    for name, data in uploads.items():
        (path := folder / "e" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        os.utime(path, (at or next(MINUTES),) * 2)


def test_every_upload_of_a_class_is_accounted_for(referee):
    hand_in(referee.folder, CLASS | {"__MACOSX/x": ""})
    referee.write("t.toml", LEAGUE + "table_size = 5\nmax_tables = 2")
    table = referee.json("run", "t.toml", "--out=r.db")
    playing = ["ann", "bob", "chloé", "dev", "dump", "eve", "fay", "gus", "hal", "ida"]
    assert {one["bot"]: one["faults"] for one in table["standings"]} == dict.fromkeys(playing, 0)
    assert {one["bot"]: one["reason"].split("; ")[1] for one in table["excluded"]} == {
        "jon": "pack it again, and hand that in",
        "kim": "zip it again with no password",
        "lee": "name the one to run bot.py",
    }
    assert {one["file"]: one["reason"] for one in table["skipped"]} == {
        "__MACOSX": "left by a system or a tool",
        "hal_108_bot.zip": "hal_109_bot-1.zip is newer, and is taken instead",
        "max_114_bot.rar": "not a folder, source file, .zip, .tar.gz or .tgz; hand in one of those",
    }


def test_a_glob_takes_uploads_only_when_asked_and_says_how_to_ask(tmp_path):
    hand_in(tmp_path, {"a.zip": zipped(ONE), "b/x.py": BOT, "c.py": BOT, "c.tgz": tarred(ONE)})
    plain = find_bots(["e/*"], tmp_path)
    assert ([bot.name for bot in plain.bots], plain.excluded[0].bot) == (["c"], "b")
    assert [one.file for one in plain.skipped if "uploads" in one.reason] == ["a.zip", "c.tgz"]
    assert "--uploads" in find_bots(["e/[bc]"], tmp_path).notices[0]
    with pytest.raises(BadInput, match="--uploads"):
        find_bots(["e/*.zip"], tmp_path)
    taken = find_bots(["e/*"], tmp_path, intake=Intake(uploads=True))
    assert [bot.kind for bot in taken.bots] == ["archive", "folder", "script"]
    assert taken.notices == ["Skipped c.tgz: c.py has the same name, and is taken instead"]
    assert [bot.name for bot in find_bots(["e/a.zip", "e/b"], tmp_path).bots] == ["a", "b"]


def test_the_newest_is_by_time_and_not_by_name(tmp_path):
    hand_in(tmp_path, dict.fromkeys(["a_3.py", "a_1.py", "a_2.py", "_b.py"], BOT))
    bots = find_bots(["e/*"], tmp_path, intake=Intake(name_pattern="^[^_]+")).bots
    assert {bot.name: bot.command[-1] for bot in bots} == {"_b": "./_b.py", "a": "./a_2.py"}


def test_a_link_is_no_wrapping_folder(tmp_path):
    hand_in(tmp_path, {"ann/bot.py": BOT, "bob/README.md": ""})
    os.symlink("../ann", tmp_path / "e/bob/code")
    assert find_bots(["e/*"], tmp_path, intake=Intake(uploads=True)).excluded[0].bot == "bob"


@pytest.mark.parametrize("sandboxed", [pytest.param(False, marks=pytest.mark.slow), True])
@pytest.mark.slow
def test_a_resubmission_is_a_new_version_only_if_its_files_are(referee, sandboxed):
    if sandboxed:
        require_programs("bwrap")
    hand_in(referee.folder, {"ann_1.zip": zipped(BUILT), "bob_1.py": BOT})
    referee.write("t.toml", LEAGUE + "sandbox = true" * sandboxed)
    referee("run", "t.toml", "--out=r.db")
    (made,) = referee.folder.glob("r.db.private/copies/*/files/made.py")
    built = made.stat().st_mtime_ns
    hand_in(referee.folder, {"ann_2.tgz": tarred(BUILT), "bob_2.py": BOT})
    assert "Nothing to play" in referee("update", "r.db").stderr
    assert made.stat().st_mtime_ns == built

    hand_in(referee.folder, {"ann_3.zip": b"PK", "cy_1.zip": zipped(ONE)})
    done = referee("update", "r.db")
    assert ("Rejected the new ann" if sandboxed else "Excluded ann") in done.stderr
    faults = {one["bot"]: one["faults"] for one in referee.json("table", "r.db")["standings"]}
    assert faults == dict.fromkeys(["bob", "cy", "dump", *["ann"] * sandboxed], 0)

    hand_in(referee.folder, {"ann_4.zip": zipped(ONE)})
    shutil.rmtree(referee.folder / "r.db.private")
    table = referee.json("update", "r.db")
    assert {one["bot"]: (one["version"], one["faults"]) for one in table["standings"]} == {
        "ann": (2, 0),
        **dict.fromkeys(["bob", "cy", "dump"], (1, 0)),
    }


@pytest.mark.slow
@pytest.mark.parametrize("how", [[], ["--sandbox"]])
def test_every_command_that_starts_a_bot_takes_an_archive(referee, how):
    require_programs(*["bwrap"] * len(how))
    hand_in(referee.folder, {"ann.zip": zipped(BUILT)})
    referee("check", "e/*", "--uploads", "--rules=classic", "--table-size=2", *how)
    assert "ann" in referee("play", "e/*", "--uploads", *how, input="q\n").stdout
    referee("duel", "e/*", "sample:dump", "--uploads", "--max-hands=20", "--out=r.db", *how)
    hand = referee.export("r.db")[0]["id"]
    for into in ("ann", "e/ann.zip"):
        referee("replay", "r.db", hand, "--into", into)
    assert os.listdir(referee.folder / "e") == ["ann.zip"]


@pytest.mark.slow
@pytest.mark.parametrize("sandboxed", [False, True])
@pytest.mark.parametrize("since", ["packed again", "copy lost", "changed", "torn"])
def test_an_archive_s_run_resumes(referee, tmp_path_factory, sandboxed, since):
    require_programs(*["bwrap"] * sandboxed)
    gate = tmp_path_factory.mktemp("gate")
    gate.chmod(0o755)
    held.prepare(referee, gate, sandboxed)
    files = {"bot.py": (referee.folder / "entries/mine/bot.py").read_text()}
    shutil.rmtree(referee.folder / "entries/mine")
    referee.write("t.toml", "uploads = true\n" + (referee.folder / "t.toml").read_text())
    (archive := referee.folder / "entries/mine.zip").write_bytes(zipped(files))
    held.interrupted(referee, gate)
    archive.write_bytes({"changed": zipped(ONE), "torn": b"PK"}.get(since, tarred(files)))
    if since == "copy lost":
        shutil.rmtree(referee.folder / "r.db.private")
    if changed := since in ("changed", "torn"):
        assert "mine have changed" in referee("resume", "r.db", status=2).stderr
    table = referee.json("resume", "r.db", *["--allow-changed"] * changed)
    assert (table["complete"], table["changed"]) == (True, ["mine"] * (since == "changed"))
    assert not any(one["faults"] for one in table["standings"])
    plays = "mine" in [one["bot"] for one in table["standings"]]
    assert plays == (since != "torn" or sandboxed)


@pytest.mark.slow
def test_archives_play_on_a_cluster_as_they_do_here(referee, tmp_path_factory):
    require(find_spec("distributed"), "needs the extra named cluster")

    built = BUILT | {"a/make.py": BUILT["a/make.py"].replace("'x'", "'w'")}  # built there again
    hand_in(referee.folder, {"ann_1.zip": zipped(built)})
    referee.write("t.toml", LEAGUE + "seed = 1\nlimits.move_ms = 600000")
    with local_cluster(tmp_path_factory.mktemp("workers")) as cluster:
        ways = {"here.db": [], "there.db": ["--cluster", cluster.scheduler_address]}
        for results, how in ways.items():
            referee("run", "t.toml", "--out", results, *how)
        hand_in(referee.folder, {"ann_2.tgz": tarred(built), "bob_1.zip": zipped(ONE)})
        for results, how in ways.items():
            assert not any(b["faults"] for b in referee.json("update", results, *how)["standings"])
    assert referee.export("there.db") == referee.export("here.db")
