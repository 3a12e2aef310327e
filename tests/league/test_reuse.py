"""Keeping bots running changes nothing but the time taken."""

import json
import subprocess
from collections import Counter

import psutil
import pytest

from referee.game.match import Deals
from referee.game.presets import resolve
from referee.host import idle
from referee.host.limits import Limits
from referee.host.sandbox import Sandbox
from referee.league.match import MatchJob, Worker
from referee.schedule.matches import MatchRecord
from tests import held
from tests.hosted import bot, entry, marked, new_mark
from tests.support import COMMAND, require_programs, wait_until


@pytest.fixture
def worker():
    with Worker() as worker:
        yield worker


def play(worker, call, seed, reuse=True, sandbox=None, leaving=frozenset(), **limits):
    record = MatchRecord(0, 1, 0, 0, 0, 0, 0, 1, (0, 1), (1, 1))
    deals, rules = Deals.casual(seed), resolve("classic", 2, {"hands": 2})
    bots = [bot(call), bot("good")]
    return worker.play(
        MatchJob(
            record, bots, deals, rules, Limits(**limits), sandbox, False, reuse, leaving=leaving
        )
    )


def said(played, word):
    lines = [line.split() for line in played.logs[0].decode().splitlines()]
    return [line[1:] for line in lines if line[0] == word]


def pid(played):
    return int(said(played, "hello")[-1][0])


def test_a_kept_bot_is_suspended_and_its_log_is_that_of_one_match(worker):
    first = play(worker, "stays", "1")
    process = psutil.Process(pid(first))
    wait_until(lambda: process.status() == psutil.STATUS_STOPPED)
    second = play(worker, "stays", "2")
    for played in (first, second):
        assert said(played, "hello") == [[str(process.pid), "1"]]
        assert (said(played, "bye"), len(said(played, "deal"))) == ([[str(process.pid), "True"]], 2)
    assert second.hands == play(worker, "stays", "2", reuse=False).hands
    worker.close()
    assert not process.is_running()


def test_a_kept_bot_plays_its_last_match_and_is_then_ended(worker):
    first = play(worker, "stays", "1", leaving={1})
    last = play(worker, "stays", "2", leaving={0})
    assert (last.faults, said(last, "bye")) == ([], [[str(pid(first)), "None"]])
    assert not psutil.pid_exists(pid(last))


def test_no_process_is_shown_a_deal_twice(worker):
    pids = [pid(play(worker, "stays", seed)) for seed in "112212"]
    assert len({*pids[:2], pids[4]}) == 3
    assert (set(pids[2:4]), pids[5]) == (set(pids[:2]), pids[4])


@pytest.mark.parametrize(
    ("how", "settings"),
    [("declines", {}), ("", {"reuse": False}), ("errs", {}), ("hoards", {"memory_mb": 120})],
)
def test_a_bot_that_may_not_be_kept_gets_a_plain_bye(worker, how, settings):
    played = play(worker, f"stays {how}", "1", **settings)
    assert {reuse for _, reuse in said(played, "bye")} <= {"None"}
    assert (bool(played.faults), psutil.pid_exists(pid(played))) == (how == "errs", False)


@pytest.mark.parametrize("how", ["dies", "leaves", "killed"])
def test_a_bot_loses_nothing_by_dying_between_matches(worker, how):
    first = play(worker, f"stays {how}", "1")
    if how == "killed":
        psutil.Process(pid(first)).kill()
    second = play(worker, f"stays {how}", "2")
    assert (first.faults, second.faults, pid(first) == pid(second)) == ([], [], False)
    assert b"died" not in second.logs[0]


def test_each_match_has_its_own_bank(worker):
    first, second = (play(worker, "stays dawdles", seed, move_ms=5, bank_ms=5000) for seed in "12")
    assert pid(first) == pid(second)
    assert [played.summary.seats[0].banks[0][0] for played in (first, second)] == [1, 1]
    assert second.summary.seats[0].banks[0][1] > first.summary.seats[0].banks[-1][1] - 25


def test_a_bot_cannot_think_while_it_is_idle(worker):
    process = psutil.Process(pid(play(worker, "stays spins", "1")))
    wait_until(lambda: process.status() == psutil.STATUS_STOPPED)
    before = process.cpu_times()
    play(worker, "good", "2")
    assert sum(process.cpu_times()[:2]) - sum(before[:2]) < 0.02


def test_idle_bots_are_capped_by_number_and_by_memory(worker, monkeypatch):
    monkeypatch.setattr(idle, "most_kept", lambda: 2)
    pids = [pid(play(worker, "stays", "1")) for _ in range(3)]
    assert [*map(psutil.pid_exists, pids)] == [False, True, True]
    monkeypatch.setattr(idle, "_SMALL", 0)
    monkeypatch.setattr(idle, "_share_of_memory", lambda: 50_000_000)
    pids.append(pid(play(worker, "stays hoards", "1")))
    assert not any(map(psutil.pid_exists, pids))


def test_a_confined_bot_is_kept_too(worker):
    require_programs("bwrap")
    mark = new_mark()
    play(worker, f"stays '' {mark}", "1", sandbox=Sandbox())
    kept = {one.pid for one in marked(mark)}
    wait_until(lambda: all(one.status() == psutil.STATUS_STOPPED for one in marked(mark)))
    assert not play(worker, f"stays '' {mark}", "2", sandbox=Sandbox()).faults
    assert {one.pid for one in marked(mark)} == kept != set()
    worker.close()
    assert marked(mark) == []


def test_exports_are_the_same_with_reuse_on_and_off_and_starts_are_fewer(referee):
    entry(referee.folder / "stays", "stays")
    bots = json.dumps(["stays", "sample:random", "sample:dump"])
    league = f"bots = {bots}\nseed = 1\nseries = 3\nseries_per_match = 1\nrules.hands = 2\n"
    exports, starts = [], []
    for name, settings, jobs in (("a", "", 1), ("b", "", 3), ("c", "reuse = false", 2)):
        referee.write("t.toml", league + settings)
        referee("run", "t.toml", "--jobs", jobs, "--out", name)
        exports.append(referee.export(name))
        lines = [line.split() for line in referee("logs", name, "stays").stdout.splitlines()]
        starts.append(len({line[1] for line in lines if line[0] == "hello"}))
    assert exports[0] == exports[1] == exports[2]
    assert (starts[0], starts[2]) == (2, 12)


def test_in_a_duel_the_company_never_meets_common_deals_again(referee):
    entry(referee.folder / "stays", "stays")
    duel = ["duel", "sample:dump", "sample:keeper", "--table-size=3", "--with=stays", "--jobs=1"]
    referee.write("rules.toml", "rules.hands = 1")
    referee(*duel, "--series=20", "--rules=rules.toml", "--out=r.db")
    logs = "".join(referee("logs", "r.db", name).stdout for name in ("stays", "stays#2"))
    greeted = Counter(line.split()[1] for line in logs.splitlines() if line.startswith("hello"))
    assert (greeted.total(), max(greeted.values())) == (24, 2)  # one match of each block at most


def test_no_idle_bot_is_left_behind_a_kill(project, gate):
    mark = new_mark()
    entry(project.folder / "entries" / "aaa", f"stays '' {mark}")
    (gate / "hold").touch()
    command = [*COMMAND, "run", "t.toml", "--jobs=1", "--out=r.db"]
    with subprocess.Popen(command, cwd=project.folder) as run:
        wait_until(lambda: held.stored(project.folder / "r.db") >= 6)
        assert marked(mark)
        for process in [*psutil.Process(run.pid).children(), run]:
            process.kill()
    wait_until(lambda: not marked(mark))
