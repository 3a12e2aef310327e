"""An upload is built once, by its check, and plays from that copy."""

import io
import shutil
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from referee.bots import build, copies, startup_check
from referee.bots.archives import unpacking
from referee.errors import BadInput, CannotContinue
from referee.league import admission, upload_check
from referee.league.changes import PutSettings, StartAfresh
from referee.league.context import Context, Unwatched
from referee.league.run import resume
from referee.league.update import Request, update
from referee.league.upload_check import Outdated, check_upload
from referee.site.runner.jobs import admit_again
from referee.store.private.uploads import StoredUploads
from referee.store.reader import open_results, read_present
from tests.bots.packing import BOT, tarred, zipped
from tests.served import bot, change, private_of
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
        self.context = Context(referee.folder / "r.db", Unwatched(), 1)
        self.private = private_of(referee)
        self.uploads = self.private.uploads

    def counting(self, word, real):
        """In a file, since it is a worker that builds and starts bots."""

        def counted(*given):
            if getattr(given[0], "kind", "") != "sample":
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
        return self.uploads.get(self.uploads.add("ann", label, io.BytesIO(contents)))

    def check(self, upload):
        check_upload(self.context, self.private, upload)
        return self.uploads.get(upload.id)

    def hand_in(self, contents, label="bot.zip"):
        return self.check(self.add(contents, label))

    def tidy(self):
        admission.discard_unused(self.context.path)

    def play(self, **request):
        """Ann's version, and whether she played without a fault."""
        update(self.context, Request(**request))
        table = self.referee.json("table", "r.db")["standings"]
        (ann,) = (one for one in table if one["bot"] == "ann")
        return ann["version"], ann["hands"] > 0 and not ann["faults"]

    def copies(self):
        return sorted(self.referee.folder.glob("r.db.private/copies/*/files"))


@pytest.fixture
def league(referee, monkeypatch):
    require_programs("bwrap")
    league = League(referee)
    monkeypatch.setattr(build, "run_build", league.counting("build", build.run_build))
    monkeypatch.setattr(startup_check, "started", league.counting("start", startup_check.started))
    return league


def test_an_upload_is_built_and_started_once_and_a_failed_check_rejects_one(league, monkeypatch):
    assert league.hand_in(zipped(files())).state == "accepted"
    assert league.work() == ["build", "start"]
    failed = league.hand_in(b"raise SystemExit('oh no')", "bot.py")
    assert (failed.state, league.work()) == ("rejected", ["start"])
    assert "oh no" in failed.output
    league.tidy()
    monkeypatch.setattr(unpacking, "contents", league.counting("read", unpacking.contents))
    assert league.play() == (1, True)
    update(league.context, Request())
    assert league.work() == []
    assert len(league.copies()) == 1


@pytest.mark.slow
@pytest.mark.parametrize("label", ["bot.zip", "bot.py"])
def test_a_copy_outlasts_a_clearing_while_it_is_checked(league, monkeypatch, label):
    def amid_a_clearing(real):
        def step(*given):
            done = real(*given)
            league.tidy()
            return done

        return step

    for step in ("put_in_place", "mark_built"):
        monkeypatch.setattr(copies, step, amid_a_clearing(getattr(copies, step)))
    monkeypatch.setattr(upload_check, "admitted", amid_a_clearing(upload_check.admitted))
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
    assert league.play() == (3, True)
    assert [(copy / "made.py").read_text()[-1] for copy in league.copies()] == ["3"]


@pytest.mark.slow
def test_a_lost_copy_is_built_again_but_only_from_the_same_files(league):
    upload = league.hand_in(zipped(files()))
    with open_results(league.context.path) as results:
        version = results.version(results.moment.ids["ann"], 1)
    league.work()
    shutil.rmtree(league.copies()[0].parent)
    admit_again(league.context, version)
    assert league.work() == ["build", "start"]
    shutil.rmtree(league.copies()[0].parent)
    assert league.play(fresh=True) == (1, True)
    assert league.work() == ["build", "start"]

    shutil.rmtree(league.copies()[0].parent)
    file = league.uploads.path_of(upload)
    for spoil in (lambda: file.write_bytes(zipped(files(2))), file.unlink):
        spoil()
        with pytest.raises(CannotContinue, match="missing or has changed"):
            admit_again(league.context, version)
        assert read_present(league.context.path).entries["ann"].version == 1


@pytest.mark.slow
def test_under_new_limits_an_upload_is_started_again_but_not_built(league):
    league.hand_in(zipped(files()))
    league.work()
    league.referee.write("t.toml", LEAGUE + "limits.move_ms = 500")
    assert league.play(fresh=True) == (1, True)
    assert league.work() == ["start"]


@pytest.mark.slow
def test_the_latest_accepted_upload_plays_in_whatever_order_they_are_checked(league):
    first, second = (league.add(f"{BOT}# {n}".encode(), "bot.py") for n in (1, 2))
    assert [league.check(one).state for one in (second, first)] == ["accepted"] * 2
    assert league.hand_in(b"broken", "bot.py").line == 1
    assert read_present(league.context.path).entries["ann"].upload == second.id


def test_an_upload_that_was_entered_just_before_a_kill_ends_up_accepted(league, monkeypatch):
    upload = league.add(BOT.encode(), "bot.py")
    with monkeypatch.context() as patch:
        patch.setattr(StoredUploads, "accept", lambda *_: None)
        assert (league.check(upload).state, league.work()) == ("waiting", ["start"])
    upload = league.check(upload)
    assert (upload.state, league.work()) == ("accepted", [])  # for a second check might fail
    assert league.copies()[0].parent.name.startswith(upload.digest[:32])


@pytest.mark.slow
def test_an_upload_waits_if_the_limits_change_during_its_check(league, monkeypatch):
    def change_limits(_, settings):
        change(
            league.referee,
            PutSettings(replace(settings, limits=replace(settings.limits, move_ms=7))),
        )

    monkeypatch.setattr(upload_check, "faults_in_test_hands", change_limits)
    with pytest.raises(Outdated):
        league.hand_in(BOT.encode(), "bot.py")
    assert "ann" not in read_present(league.context.path).entries


@pytest.mark.slow
def test_the_sandbox_is_tried_only_for_a_refusal_that_it_could_explain(league, monkeypatch):
    tried = []
    monkeypatch.setattr(admission.Sandbox, "require", lambda _: tried.append(1))
    assert (league.hand_in(b"def (", "bot.py").state, tried) == ("rejected", [])
    assert (league.hand_in(b"raise SystemExit(1)", "bot.py").state, tried) == ("rejected", [1])


@pytest.mark.slow
def test_an_upload_that_prints_what_bubblewrap_would_is_rejected(league):
    failed = league.hand_in(b"raise SystemExit('bwrap: Creating new namespace failed')", "bot.py")
    assert (failed.state, league.work()) == ("rejected", ["start", "start"])


@pytest.mark.slow
@pytest.mark.parametrize(
    "words",
    [
        "bwrap: hello",
        "bwrap: fork: Resource temporarily unavailable",
        "OSError: [Errno 28] No space left on device",
        "ERROR: HTTP error 503 while getting a package",
    ],
)
def test_nothing_that_a_bot_prints_keeps_it_waiting(league, monkeypatch, words):
    monkeypatch.setattr(admission.shutil, "disk_usage", lambda _: SimpleNamespace(free=200 << 20))
    failed = league.hand_in(f"raise SystemExit({words!r})".encode(), "bot.py")
    assert (failed.state, failed.output) == ("rejected", words)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "line"), [(bot("while True: pass"), 3), (bot(each_move="while True: pass"), 5)]
)
def test_a_looping_upload_is_told_its_line_and_replaces_nothing(league, source, line):
    working = league.hand_in(BOT.encode(), "bot.py")
    settings = read_present(league.context.path).settings
    limits = replace(settings.limits, move_ms=20, bank_ms=0, start_ms=1500)
    change(league.referee, PutSettings(replace(settings, limits=limits)))
    failed = league.hand_in(source.encode(), "my bot.py")
    assert (failed.state, failed.line) == ("rejected", line)
    assert "probably loops" in failed.reason
    assert f"line {line} of my bot.py" in failed.reason
    assert "can be raised" not in failed.reason
    assert read_present(league.context.path).entries["ann"].upload == working.id


@pytest.mark.slow
def test_an_upload_that_is_rejected_during_its_check_is_not_entered(league, monkeypatch):
    upload = league.add(BOT.encode(), "bot.py")
    monkeypatch.setattr(
        upload_check, "faults_in_test_hands", lambda *_: league.uploads.reject(upload, "no")
    )
    assert league.check(upload).reason == "no"
    assert "ann" not in read_present(league.context.path).entries


@pytest.mark.slow
def test_an_upload_whose_build_writes_too_much_is_rejected_and_not_kept(league):
    manifest = 'command = "true"\nbuild = "truncate -s 330M big"'
    failed = league.hand_in(zipped({"bot.toml": manifest}))
    assert (failed.state, league.copies()) == ("rejected", [])
    assert "more than the limit of 256 MB" in failed.reason


@pytest.mark.slow
def test_a_build_that_lacks_the_room_that_it_is_allowed_is_not_blamed(league, monkeypatch):
    manifest = 'command = "true"\nbuild = "cp bot.toml /dev/full"'
    upload = league.add(zipped({"bot.toml": manifest}), "bot.zip")
    with monkeypatch.context() as patch:
        patch.setattr(admission.shutil, "disk_usage", lambda _: SimpleNamespace(free=255 << 20))
        with pytest.raises(CannotContinue, match="too full"):
            league.check(upload)
    assert league.uploads.waiting() == [upload]
    league.check(upload)
    assert league.uploads.waiting() == []


def test_trouble_on_this_side_leaves_an_upload_waiting(league, monkeypatch):
    upload, path = league.add(b"raise SystemExit", "bot.py"), league.context.path

    def said():
        with pytest.raises((BadInput, CannotContinue, OSError)) as raised:
            league.check(upload)
        assert league.uploads.waiting() == [upload]
        return str(raised.value)

    path.rename(path.with_name("away"))
    assert "r.db" in said()
    path.with_name("away").rename(path)
    with monkeypatch.context() as patch:
        patch.setattr(admission.shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
        assert "too full" in said()
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        assert "bwrap was not found" in said()
    league.uploads.path_of(upload).unlink()
    assert "No such file" in said()


@pytest.mark.slow
def test_a_file_or_folder_added_under_an_entrants_name_is_their_newest_upload(league):
    referee = league.referee
    league.hand_in(BOT.encode(), "bot.py")
    league.play()
    referee.write("Ann.py", f"{BOT}# 2")
    assert "Changed: ann" in referee("update", "r.db", "--add=Ann.py", "--dry-run").stdout
    assert len(league.uploads.of("ann")) == 1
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
    shutil.rmtree(league.private.folder.parent)
    for command in (["update"], ["invite", "bob"], ["serve", "--submissions", "--port=0"]):
        said = referee(command[0], "r.db", *command[1:], status=2).stderr
        assert "r.db.private" in said
        assert "mkdir" in said
    assert len(referee.json("table", "r.db")["standings"]) == 3
    league.private.folder.mkdir(parents=True)
    assert "Withdrawn: ann" in referee("update", "r.db").stderr


@pytest.mark.slow
def test_an_upload_needs_no_tournament_file(league):
    (league.referee.folder / "t.toml").unlink()
    league.hand_in(BOT.encode(), "bot.py")
    change(league.referee, StartAfresh())
    resume(league.context, False, None)
    table = league.referee.json("table", "r.db")["standings"]
    assert {(one["bot"], one["version"]) for one in table} == {
        ("ann", 1),
        ("dump", 1),
        ("keeper", 1),
    }
