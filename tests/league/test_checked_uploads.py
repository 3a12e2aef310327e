"""An upload is built once, by the checker, and plays from that copy."""

import io
import shutil
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from referee.bots import build, startup_check
from referee.bots.archives import unpacking
from referee.bots.versions import copies
from referee.display.terminal.progress import Progress
from referee.league import admission
from referee.league.context import Context
from referee.league.update import Request, update
from referee.site.checker import check_upload
from referee.store.inbox import Inbox
from referee.store.reader import open_results
from referee.store.writer import open_writer
from tests.bots.packing import BOT, tarred, zipped
from tests.support import require_programs

LEAGUE = 'bots = ["sample:dump", "sample:keeper"]\nseries = 1\nsandbox = true\nrules.hands = 1\n'


def files(version=1):
    """It can play only once it is built."""
    manifest = 'command = "{python} made.py"\nbuild = "cp bot.py made.py"'
    return {"bot.toml": manifest, "bot.py": f"{BOT}# {version}"}


class League:
    def __init__(self, referee):
        referee.write("t.toml", LEAGUE)
        referee("run", "t.toml", "--out=r.db")
        self.referee, self.log = referee, referee.write("log", "")
        self.context = Context(referee.folder / "r.db", Progress(), 1)
        with open_results(self.context.path) as results:
            self.inbox = Inbox(results)
        self.inbox.prepare()

    def counting(self, word, real):
        """In a file, since it is a worker that builds and starts bots."""

        def counted(*given):
            with self.log.open("a") as log:
                print(word, file=log)
            return real(*given)

        return counted

    def work(self):
        """What has been done since this was last asked."""
        done = self.log.read_text().split()
        self.log.write_text("")
        return done

    def add(self, contents, label="bot.zip"):
        return self.inbox.add("ann", label, io.BytesIO(contents))

    def hand_in(self, contents, label="bot.zip"):
        check_upload(self.context, self.add(contents, label))
        return self.inbox.submissions("ann")[-1]

    def play(self, **request):
        """Ann's version, and whether she played without a fault."""
        update(self.context, Request(unattended=True, **request))
        table = self.referee.json("table", "r.db")["standings"]
        (ann,) = (one for one in table if one["bot"] == "ann")
        return ann["version"], ann["hands"] > 0 and not ann["faults"]

    def copies(self):
        return sorted(self.referee.folder.glob(".r.db.referee/copies/*/bot.*"))


@pytest.fixture
def league(referee, monkeypatch):
    require_programs("bwrap")
    league = League(referee)
    monkeypatch.setattr(build, "run_build", league.counting("build", build.run_build))
    monkeypatch.setattr(startup_check, "_start", league.counting("start", startup_check._start))
    return league


def test_an_upload_is_built_and_started_once_and_a_failed_check_rejects_one(league, monkeypatch):
    assert league.hand_in(zipped(files())).state == "accepted"
    assert league.work() == ["build", "start"]
    failed = league.hand_in(b"raise SystemExit('oh no')", "bot.py")
    assert (failed.state, league.work()) == ("rejected", ["start"])
    assert "oh no" in failed.output
    copies.discard_unused([], league.context.path)  # as a round that opens meanwhile does
    monkeypatch.setattr(unpacking, "contents", league.counting("read", unpacking.contents))
    assert league.play() == (1, True)
    update(league.context, Request(unattended=True))
    assert league.work() == []
    assert len(league.copies()) == 1


@pytest.mark.slow
@pytest.mark.parametrize("label", ["bot.zip", "bot.py"])
def test_a_copy_outlasts_a_round_that_opens_while_it_is_checked(league, monkeypatch, label):
    def amid_a_clearing(real):
        def step(*given):
            done = real(*given)
            copies.discard_unused([], league.context.path)
            return done

        return step

    monkeypatch.setattr(copies, "unpack", amid_a_clearing(copies.unpack))
    monkeypatch.setattr(copies, "_copy", amid_a_clearing(copies._copy))
    monkeypatch.setattr(copies, "take_copy", amid_a_clearing(copies.take_copy))
    contents = zipped(files()) if label == "bot.zip" else BOT.encode()
    assert league.hand_in(contents, label).state == "accepted"
    assert league.work().count("start") == 1
    assert league.play() == (1, True)
    assert league.work() == []


@pytest.mark.slow
def test_a_copy_in_play_is_left_alone_until_a_newer_version_is_seated(league):
    league.hand_in(zipped(files()))
    league.play()
    (first,) = league.copies()
    (first / "in use").touch()
    league.work()
    assert league.hand_in(tarred(files()), "bot.tar.gz").state == "accepted"
    assert league.work() == ["start"]
    assert league.play(fresh=True) == (1, True)
    league.hand_in(zipped(files(2)))
    league.hand_in(zipped(files(3)))
    assert (first / "in use").exists()
    assert len(league.copies()) == 3
    assert league.play() == (2, True)
    assert [(copy / "made.py").read_text()[-1] for copy in league.copies()] == ["3"]


@pytest.mark.slow
def test_a_round_builds_an_upload_that_has_no_copy(league):
    league.add(zipped(files()))
    league.inbox.accept(league.inbox.waiting()[0])  # as the release da826ad left it
    assert league.play() == (1, True)
    assert league.work() == ["build", "start"]
    shutil.rmtree(league.copies()[0].parent)
    assert league.play(fresh=True) == (1, True)
    assert league.work() == ["build", "start"]


@pytest.mark.slow
def test_under_new_limits_an_upload_is_started_again_but_not_built(league):
    league.hand_in(zipped(files()))
    league.work()
    league.referee.write("t.toml", LEAGUE + "limits.move_ms = 500")
    assert league.play(fresh=True) == (1, True)
    assert league.work() == ["start"] * 3


@pytest.mark.slow
def test_each_entrants_latest_accepted_upload_is_the_one_that_plays(league):
    inbox = league.inbox
    for name in ("cy", "ann", "cy", "bob", "ann", "cy"):
        inbox.add(name, "bot.py", io.BytesIO(b"x"))
    for one in inbox.waiting()[:3]:
        inbox.accept(one)
    inbox.reject(inbox.waiting()[-1], "no")
    assert [(one.name, one.id) for one in inbox.playing()] == [("ann", 2), ("cy", 3)]


def test_trouble_on_this_side_leaves_an_upload_waiting(league, monkeypatch, capsys):
    number, path = league.add(b"raise SystemExit", "bot.py"), league.context.path

    def said():
        check_upload(league.context, number)
        assert [one.id for one in league.inbox.waiting()] == [number]
        return capsys.readouterr().out

    path.rename(path.with_name("away"))
    assert "r.db" in said()
    path.with_name("away").rename(path)
    with monkeypatch.context() as patch:
        patch.setattr(admission.shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
        assert "too full" in said()
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        assert "bwrap was not found" in said()
    league.inbox.path_of(league.inbox.waiting()[0]).unlink()
    assert "No such file" in said()


@pytest.mark.slow
def test_a_file_or_folder_added_under_an_entrants_name_is_their_newest_upload(league):
    referee = league.referee
    league.hand_in(BOT.encode(), "bot.py")
    league.play()
    referee.write("Ann.py", f"{BOT}# 2")
    assert "Changed: ann" in referee("update", "r.db", "--add=Ann.py", "--dry-run").stdout
    assert len(league.inbox.submissions("ann")) == 1
    assert "Changed: ann, version 2" in referee("update", "r.db", "--add=Ann.py").stderr
    (referee.folder / "ann").mkdir()
    for name, text in files(3).items():
        referee.write(f"ann/{name}", text)
    referee("update", "r.db", "--add=./ann")
    referee.write("Ann.py", "broken")
    assert "Rejected Ann.py" in referee("update", "r.db", "--add=Ann.py").stderr
    assert league.play() == (3, True)
    league.hand_in(f"{BOT}# 4".encode(), "bot.py")
    assert league.play() == (4, True)


@pytest.mark.slow
def test_without_the_private_folder_nobody_is_withdrawn_until_it_is_given_up(league):
    referee = league.referee
    league.hand_in(BOT.encode(), "bot.py")
    league.play()
    shutil.rmtree(league.inbox.folder.parent)
    for command in (["update"], ["invite", "bob"], ["serve", "--submissions", "--port=0"]):
        said = referee(command[0], "r.db", *command[1:], status=2).stderr
        assert ".r.db.referee" in said
        assert "mkdir" in said
    assert len(referee.json("table", "r.db")["standings"]) == 3
    league.inbox.folder.mkdir(parents=True)
    assert "Withdrawn: ann" in referee("update", "r.db").stderr


@pytest.mark.slow
@pytest.mark.parametrize("released", [False, True])
def test_stored_settings_need_no_tournament_file(league, released):
    if released:
        with open_results(league.context.path) as results:
            plan = replace(results.plan, references=None)
        with open_writer(league.context.path, print) as output:
            output.revise(plan)
            output.seal()
    (league.referee.folder / "t.toml").unlink()
    league.hand_in(BOT.encode(), "bot.py")
    assert league.play(stored_settings=True) == (1, True)
    assert league.play(stored_settings=True, fresh=True) == (1, True)
    table = league.referee.json("table", "r.db")["standings"]
    assert {(one["bot"], one["version"]) for one in table} == {
        ("ann", 1),
        ("dump", 1),
        ("keeper", 1),
    }
