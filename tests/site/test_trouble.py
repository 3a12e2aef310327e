"""Neither the organiser's troubles nor a slow rival cost an entrant an upload or a place."""

import io
import time
from itertools import count
from types import SimpleNamespace

import pytest

from referee.league.context import Context, Unwatched
from referee.league.pool import Done, WorkerDied
from referee.site import disk
from referee.site.health import PLAY, Health, RunnerStatus
from referee.site.runner import chores
from tests.bots.packing import zipped
from tests.served import LEAGUE, bot, in_league, open_league, private_of, served
from tests.stored_runs import store
from tests.support import wait_until
from tests.wheels import index


def test_a_trouble_is_told_once_and_listed_while_it_lasts(capsys):
    health, upload = Health(), SimpleNamespace(id=1, state="accepted")
    health.report_runner(RunnerStatus(troubles={PLAY: "no disk"}))
    (first,) = health.troubles()
    health.report_runner(RunnerStatus(troubles={PLAY: "no disk still"}))
    assert health.troubles() == [("no disk still", first.since)]
    assert capsys.readouterr().err == "referee: no disk\n"
    assert health.delayed([upload]) == [1]
    health.report_runner(RunnerStatus())
    assert (health.troubles(), health.delayed([upload])) == ([], [])


class Bench:
    """The runner's queues, with a clock and a pool that the test works by hand."""

    def __init__(self, referee, monkeypatch):
        store(referee.folder / "r.db", {"a": 0, "b": 1}, series=1)
        self.now, self.jobs, self.tickets = 0, {}, count()
        monkeypatch.setattr(chores, "monotonic", lambda: self.now)
        monkeypatch.setattr(chores.cores, "available", lambda: 1)
        monkeypatch.setattr(disk, "free_bytes", lambda _: disk.TRIALS_NEED)
        self.private, self.chores = private_of(referee), chores.Chores(self)
        context = Context(self.private.results, Unwatched(), 1)
        self.checks = chores.CheckQueue(self.chores, context, self.private)
        self.trials = chores.TrialQueue(self.chores, context, self.private)

    def start(self, work, job, tries):
        self.jobs[ticket := next(self.tickets)] = work, job
        return ticket

    def stop(self, ticket):
        del self.jobs[ticket]

    def upload(self, *names):
        for name in names:
            self.private.uploads.add(name, "bot.py", io.BytesIO(b"x"))

    def try_out(self, *names):
        self.private.links.invite({*names})
        for name in names:
            self.private.trials.add_trial(name, "bot.py", io.BytesIO(b"x"), "mine")

    def play_trials(self):
        """Ends their jobs one by one, and returns what each was."""
        kinds = []
        while running := self.after():
            (subject,) = running
            work = self.chores.running[subject].chore.work
            if work.func is chores.begin_trial:
                kinds.append("first")
                self.end(subject, chores.Attempt("begun"))
            else:
                kinds.append("short" if work.args[2] else "full")
                trials = self.private.trials
                trials.end_trial(trials.trial(int(subject.split()[1])), "answered")
                self.end(subject, chores.Attempt())
        return kinds

    def after(self, seconds=0):
        """What is running then."""
        self.now += seconds
        self.chores.stop_overdue()
        self.checks.step(self.private.uploads.waiting())
        self.trials.step(self.private.trials.waiting_trials())
        return sorted(self.chores.running)

    def end(self, subject, attempt=None, error=None):
        """By default, its job is really done."""
        work, job = self.jobs.pop(ticket := self.chores.running[subject].ticket)
        assert self.chores.take(Done(ticket, attempt or error or work(job), error))


@pytest.fixture
def bench(referee, monkeypatch):
    return Bench(referee, monkeypatch)


def test_an_upload_that_kills_its_check_holds_up_no_newer_one(bench):
    uploads, killed = bench.private.uploads, WorkerDied("a worker was killed")
    bench.upload("ann", "ann")
    assert bench.after() == ["upload 1"]
    bench.end("upload 1", error=killed)
    assert bench.after() == ["upload 2"]
    uploads.accept(uploads.get(2), "digest")
    bench.end("upload 2", chores.Attempt())
    for pause in (1, 2):
        assert (bench.after(pause / 2), bench.after(pause / 2)) == ([], ["upload 1"])
        bench.end("upload 1", error=killed)
    assert "was killed" in bench.chores.troubles()["upload 1"]
    bench.after(4)
    bench.end("upload 1")
    assert "taken its place" in uploads.get(1).reason
    assert not bench.chores.troubles()


def test_a_slow_or_retried_check_gives_way_to_its_authors_newer_upload(bench):
    bench.upload("ann")
    assert (bench.after(), bench.after(100)) == (["upload 1"], ["upload 1"])
    bench.upload("ann")
    assert (bench.after(), bench.after()) == ([], ["upload 2"])
    bench.end("upload 2", chores.Attempt(failure="no disk"))
    assert bench.after(15) == ["upload 1"]
    bench.upload("ann")
    assert (bench.after(), bench.after()) == ([], ["upload 3"])
    assert "upload 3" not in bench.after(3601)
    assert "more than 60 minutes" in bench.chores.troubles()["upload 3"]


def test_retries_leave_room_for_new_uploads_and_crashes_go_one_at_a_time(bench):
    bench.upload(*"abcde")
    assert bench.after() == ["upload 1", "upload 2", "upload 3", "upload 4"]
    for subject in ("upload 1", "upload 2"):
        bench.end(subject, error=WorkerDied("killed"))
    bench.end("upload 3", chores.Attempt(failure="no disk"))
    bench.upload(*"fgh")
    assert bench.after(1) == [f"upload {number}" for number in (1, 3, 4, 5, 6, 7)]


def test_slow_checks_give_up_their_places_until_there_are_too_many(bench):
    bench.upload(*(f"entrant{number}" for number in range(30)))
    assert [len(bench.after(seconds)) for seconds in (0, 1, 2, 0)] == [4, 4, 8, 8]
    assert [len(bench.after(3)) for _ in range(4)] == [12, 16, 20, 20]


def test_a_check_is_stopped_when_its_upload_is_rejected(bench):
    bench.upload("ann", "ann", "bob")
    assert bench.after() == ["upload 1", "upload 3"]
    for number in (1, 3):
        bench.private.uploads.reject(bench.private.uploads.get(number), "by the staff")
    assert (bench.after(), len(bench.jobs), bench.chores.setbacks) == (["upload 2"], 1, {})


def test_slow_first_hands_give_up_their_place_and_a_failed_trial_is_not_run_again(bench):
    bench.try_out(*"aabcdefg")
    assert (bench.after(), bench.after(1)) == (["trial 1"], ["trial 1"])
    assert bench.after(2) == ["trial 1", "trial 3"]
    assert bench.after(3) == ["trial 1", "trial 3", "trial 4"]
    bench.end("trial 1", chores.Attempt(failure="no disk"))
    assert bench.after() == ["trial 3", "trial 4", "trials"]
    bench.end("trials")
    assert bench.private.trials.trial(1).state == "broken"
    assert bench.trials.trouble == "trial 1 could not be run: no disk"


def test_a_crowd_has_first_hands_first_and_short_trials_until_the_queue_is_empty(bench):
    bench.try_out(*"abcdef")
    assert bench.play_trials() == ["first"] * 6 + ["short"] * 6
    bench.try_out(*"ab")
    assert bench.play_trials() == ["first", "first", "full", "full"]


def test_a_long_run_keeps_its_place_and_first_hands_do_not_wait_for_it(bench):
    bench.try_out("a")
    bench.after()
    bench.end("trial 1", chores.Attempt("begun"))
    assert bench.after() == ["trial 1"]
    bench.try_out("b")
    assert bench.after() == ["trial 1", "trial 2"]
    bench.end("trial 2", chores.Attempt("begun"))
    assert bench.after(100) == ["trial 1"]


def test_begun_trials_do_not_pile_up_on_a_disk_that_is_short(bench, monkeypatch):
    monkeypatch.setattr(disk, "free_bytes", lambda _: disk.TRIALS_NEED - 1)
    bench.try_out(*"ab")
    assert bench.play_trials() == ["first", "full"] * 2


@pytest.mark.slow
def test_builds_that_never_end_hold_up_no_check_or_trial(referee):
    settings = f"{LEAGUE}limits.build_ms = 3600000"
    *slow, quick = open_league(referee, *"vwxyz", settings=settings).values()
    endless = zipped({"bot.toml": 'command = "true"\nbuild = "sleep 3600"'})
    with served(referee, "--submissions", "--jobs=1") as site:
        for token in slow:
            site.send_in(token, endless, "a.zip")
        for token in slow[:2]:
            site.try_out(token, endless, "a.zip")
        assert site.hand_in(quick, bot())["state"] == "accepted"
        assert "SyntaxError" in site.tried(quick, "def")["log"]
        assert {site.submissions(token)[0]["state"] for token in slow} == {"waiting"}


@pytest.mark.slow
def test_an_upload_outlasts_an_index_that_is_down_and_a_changed_limit(referee, monkeypatch):
    settings = f"install_requirements = true\n{LEAGUE}"
    files = {"bot.py": bot("import a"), "requirements.txt": "a"}
    with index(referee.folder, monkeypatch) as server:
        [token] = open_league(referee, "ann", settings=settings).values()
        server.trouble = 503
        with served(referee, "--submissions") as site:
            referee.write("t.toml", f"{settings}limits.start_ms = 12345")
            site.get(f"/join/{token}")
            site.send_in(token, zipped(files), "a.zip")
            wait_until(lambda: "counts as on time" in site.get("/me/status").text)
            assert site.submissions(token)[0]["state"] == "waiting"
            server.trouble = None
            site.wait_for("ann", 1)
            assert "counts as on time" not in site.get("/me/status").text
    said = site.log.read_text()
    assert said.count("the package index answered 503") == 1


@pytest.mark.slow
@pytest.mark.parametrize("jobs", [1, 2])
def test_a_slow_bot_that_is_handed_in_again_and_again_keeps_nobody_unranked(referee, jobs):
    settings = 'bots = ["sample:keeper", "sample:dump"]\nsandbox = true\nlimits.start_ms = 60000'
    slow, fast = open_league(referee, "slow", "fast", settings=settings).values()
    with served(referee, "--submissions", f"--jobs={jobs}") as site:

        def hand_in_slow():
            each_move = in_league("time.sleep(0.09)")
            site.send_in(slow, bot(f"time.sleep(3)  # {time.time()}", each_move))
            return time.monotonic()

        hand_in_slow()
        wait_until(lambda: site.standing("slow"))
        began = last = hand_in_slow()
        site.send_in(fast, bot())
        while site.standing("fast").get("mean") is None:
            assert time.monotonic() - began < 60, site.table()
            last = hand_in_slow() if time.monotonic() - last > 20 else last
            time.sleep(0.1)
        print(f"With {jobs} jobs, ranked after {time.monotonic() - began:.1f} s.")
