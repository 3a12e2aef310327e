"""A version plays as it was admitted, and is found again when its project moves."""

import json
import os
import shutil
import stat

import pytest

from referee.store.reader import open_results
from tests.held import held_run, interrupted, prepare, write_bot
from tests.hosted import entry
from tests.support import Referee, require_programs

LOOKS_AROUND = """
import json, os
from referee.bot import run
seen = [os.getcwd(), os.readlink("link"), os.path.exists("link"), os.listdir("empty")]
print(json.dumps([*seen, os.listdir("../..")]))
run(lambda view: view.legal[0])
"""


@pytest.fixture
def sandboxed(project, gate):
    require_programs("bwrap")
    prepare(project, gate, sandbox=True)
    return project


@pytest.mark.slow
def test_a_sandboxed_entry_plays_from_its_copy_whatever_happens_to_its_folder(sandboxed, gate):
    sandboxed("run", "t.toml", "--out=unbroken.db")
    with held_run(sandboxed, gate) as run:
        write_bot(sandboxed, gate, move=-1)
        shutil.rmtree(sandboxed.folder / "entries")
    assert (run.said, json.loads(run.printed)["changed"]) == ("Playing 3 tables, 18 hands.\n", [])
    shutil.rmtree(sandboxed.folder / "r.db.private")
    assert sandboxed.export("r.db") == sandboxed.export("unbroken.db")


def test_a_copy_keeps_links_and_its_path_and_is_private(referee):
    require_programs("bwrap")
    home = referee.write("entries/mine/bot.py", LOOKS_AROUND).parent
    referee.write("entries/mine/bot.toml", 'command = "{python} bot.py"')
    (home / "empty").mkdir()
    os.symlink(referee.write("secret", "the seed"), home / "link")
    run = ["run", "sample:dump", "entries/*", "--sandbox", "--series=1"]
    referee(*run, "--out=r.db")
    seen = json.loads(referee("logs", "r.db", "mine").stdout.splitlines()[1])
    assert seen == [str(home), str(referee.folder / "secret"), False, [], ["entries"]]
    private = referee.folder / "r.db.private"
    assert stat.S_IMODE(private.stat().st_mode) == 0o700
    assert [link.is_symlink() for link in private.rglob("link")] == [True]
    for pattern in ("*.private", "*/*/*/files"):
        assert "matches no folder" in referee("run", "sample:dump", pattern, status=2).stderr


def test_a_run_that_cannot_start_leaves_no_copy(referee):
    require_programs("bwrap")
    entry(referee.folder / "bad", "quits exit start")
    referee("run", "bad", "sample:dump", "--sandbox", status=2)
    assert [path.name for path in referee.folder.iterdir()] == ["bad"]


@pytest.mark.slow
def test_an_edit_during_play_stops_the_run_and_resume_finishes_it(project, gate):
    project("run", "t.toml", "--out=unbroken.db")
    with held_run(project, gate) as run:
        write_bot(project, gate, move=-1)
    assert run.returncode
    assert "mine was changed during play (bot.py)" in run.said
    write_bot(project, gate)
    assert project.json("resume", "r.db")["changed"] == []
    assert project.export("r.db") == project.export("unbroken.db")


def test_a_new_or_merely_touched_file_is_no_change(project, gate):
    with held_run(project, gate) as run:
        write_bot(project, gate)
        project.write("entries/mine/notes.txt", "")
    assert (run.said, json.loads(run.printed)["changed"]) == ("Playing 3 tables, 18 hands.\n", [])


@pytest.mark.slow
def test_changed_files_that_are_let_through_are_a_new_version(sandboxed, gate):
    interrupted(sandboxed, gate)
    write_bot(sandboxed, gate, move=-1)
    assert "files of mine have changed" in sandboxed("resume", "r.db", status=2).stderr
    assert sandboxed.json("resume", "r.db", "--allow-changed")["changed"] == ["mine"]
    with open_results(sandboxed.folder / "r.db") as results:
        last = results.match(results.match_ids()[-1])
        versions = dict(zip(results.seated(last), last.versions, strict=True))
    assert (versions.pop("mine"), *versions.values()) == (2, 1)
    shown = sandboxed("replay", "r.db", f"{last.id}.0.2", "--into", "mine").stdout
    assert ("Started mine, version 2, from" in shown, "chose the same" in shown) == (True, True)
    sandboxed("verify", "r.db")


@pytest.mark.parametrize("where", ["project", "sandboxed"])
@pytest.mark.slow
def test_a_renamed_project_resumes(request, where, gate, tmp_path):
    project = request.getfixturevalue(where)
    interrupted(project, gate, "results/r.db")
    moved = Referee(project.folder.rename(tmp_path / "renamed"))
    table = moved.json("resume", "results/r.db")
    assert (table["complete"], table["changed"]) == (True, [])
    assert not any(bot["faults"] for bot in table["standings"])


def test_into_starts_a_copys_own_bot_and_results_alone_find_the_first(project, gate, tmp_path):
    project("run", "t.toml", "--out=r.db")
    hand = next(hand["id"] for hand in project.export("r.db") if "mine" in hand["bots"])
    copy = Referee(shutil.copytree(project.folder, tmp_path / "copy"))
    write_bot(copy, gate, move=-1)
    shown = copy("replay", "r.db", hand, "--into", "mine").stdout
    assert f"Started mine, changed since version 1, from {copy.folder}/entries/mine\n" in shown
    assert "answered differently" in shown
    alone = shutil.copy(project.folder / "r.db", tmp_path)
    shown = project("replay", alone, hand, "--into", "mine").stdout
    assert f"Started mine, version 1, from {project.folder}/entries/mine\n" in shown
