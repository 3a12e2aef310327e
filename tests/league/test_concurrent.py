"""Many matches at once, and the limit on a move."""

import resource
from types import SimpleNamespace

import pytest

from referee.errors import BadInput
from referee.host import room
from referee.host.limits import Limits
from referee.league.match import MatchJob
from referee.league.pool import Done
from referee.league.workers import ConcurrentWorkers
from referee.schedule.designs import Duel
from referee.store.reader import open_results
from tests.results.simulation import plan_for

# No process moves until three have been asked, so with fewer at once it times out.
GATHERS = """
import os, pathlib, time
from referee.bot import run

def choose(view):
    pathlib.Path(GATE, str(os.getpid())).touch()
    while len(os.listdir(GATE)) < 3:
        time.sleep(0.02)
    return view.legal[0]

run(choose)
"""
BOTS = ("sample:keeper", "sample:dump")


def test_matches_play_at_once_and_give_the_same_hands(referee, gate):
    referee.write("asks.py", GATHERS.replace("GATE", repr(str(gate))))
    same = 'bots = ["asks.py", "sample:keeper"]\nseed = 1\nseries = 2\n'
    referee.write("many.toml", same + "concurrency = 3")
    referee.write("one.toml", same + "series_per_match = 1")
    referee("run", "many.toml", "--out", "many.db", "--move-ms", 20_000, "--jobs", 1, "--strict")
    referee("run", "one.toml", "--out", "one.db", "--jobs", 1)
    assert referee.export("many.db") == referee.export("one.db")


def test_the_flags_last_through_an_update(referee):
    referee("run", *BOTS, "--series", 1, "--move-ms", 700, "--concurrency", 2, "--out", "r.db")
    referee("update", "r.db", "--series", 2)
    with open_results(referee.folder / "r.db") as results:
        plan = results.plan
    assert (plan.round, plan.limits.move_ms, plan.settings.concurrency) == (2, 700, 2)
    assert "--fresh" in referee("update", "r.db", "--move-ms", 800, status=2).stderr


@pytest.mark.slow
def test_a_duel_gives_the_same_hands(referee):
    duel = "duel", "sample:keeper", "sample:random", "--seed", 1, "--series", 5
    referee(*duel, "--concurrency", 4, "--out", "many.db")
    referee(*duel, "--concurrency", 1, "--out", "one.db")
    assert referee.export("many.db") == referee.export("one.db")


class ScriptedPool:
    """The latest job finishes first, and only once every job under way has started its bots."""

    size = 8

    def __init__(self):
        self.started, self.busy, self.count = set(), [], 0
        self.most_busy = self.most_starting = self.most_ahead = 0

    def start(self, work, jobs):
        assert [(job.pin, job.reuse) for job in jobs] == [(False, False)]
        self.busy.append(self.count)
        self.count += 1
        self.most_busy = max(self.most_busy, len(self.busy))
        self.most_starting = max(self.most_starting, len({*self.busy} - self.started))
        self.most_ahead = max(self.most_ahead, self.count - self.busy[0])
        return self.count - 1

    def finished(self):
        if self.started.issuperset(self.busy):
            yield Done(self.busy.pop())
        self.started.update(self.busy)


def scripted(monkeypatch, in_order, free_mb=10_000):
    monkeypatch.setattr("referee.host.cores.available", lambda: 1)
    monkeypatch.setattr(room, "free_mb", lambda: free_mb)
    pool, notices = ScriptedPool(), []
    job = MatchJob(None, [], None, None, Limits(start_ms=10**6), pin=True, reuse=True)
    settings = plan_for(2, 2, design=Duel(1, 9) if in_order else None).settings
    workers = ConcurrentWorkers(pool, settings, notices.append)
    while pool.count < 30:
        while pool.count < 30 and workers.room(len(pool.busy), 30 - pool.count):
            workers.start([job])
        list(workers.finished())
    return pool, notices


@pytest.mark.parametrize(("in_order", "ahead"), [(True, 8), (False, 30)])
def test_starts_are_staggered_and_a_duel_stays_near_its_verdict(monkeypatch, in_order, ahead):
    pool, _ = scripted(monkeypatch, in_order)
    assert (pool.most_busy, pool.most_starting, pool.most_ahead) == (8, 2, ahead)


def test_no_more_start_while_memory_is_short(monkeypatch):
    pool, notices = scripted(monkeypatch, False, free_mb=100)
    assert (pool.most_busy, len(notices)) == (1, 1)


def test_too_little_memory_is_refused(monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=2**30))
    with pytest.raises(BadInput, match=r"1,024 MB is free\. Pass --concurrency 19,"):
        room.require(100, 2)
    room.require(19, 2)


def test_the_memory_limit_of_a_container_counts(tmp_path):
    (tmp_path / "cgroup").write_text("0::/\n")
    (tmp_path / "mountinfo").write_text(f"1 1 0:1 / {tmp_path} rw - cgroup2 cgroup2 rw\n")
    (tmp_path / "memory.max").write_text(f"{50 << 20}\n")
    (tmp_path / "memory.stat").write_text(f"anon {20 << 20}\nfile {25 << 20}\n")
    assert room.free_mb(tmp_path) == 30


@pytest.mark.parametrize(
    ("hard", "status"), [(150, 2), pytest.param(1024, 0, marks=pytest.mark.slow)]
)
def test_the_limit_on_open_files_is_raised_or_the_run_is_refused(referee, hard, status):
    done = referee(
        *("run", *BOTS, "--series", 6, "--concurrency", 12, "--out", "r.db"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, hard)),
        status=status,
    )
    assert ("Pass --concurrency 7," in done.stderr) == bool(status)
    assert (referee.folder / "r.db").exists() != bool(status)
