"""The fair clock. Each verdict here must hold however busy the machine is."""

import os
import subprocess
import sys

import pytest
import trio

from referee.host import clock, cores
from referee.host.limits import Limits
from referee.host.player import hosting
from referee.host.process_tree import ProcessTree
from tests.hosted import kinds, marked, match, new_mark, seat
from tests.support import wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux reports CPU waits")


@pytest.fixture
def one_core():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(allowed)})
    yield
    os.sched_setaffinity(0, allowed)


@pytest.fixture
def busy_machine(one_core):
    loops = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(6)]
    yield
    for loop in loops:
        loop.kill()
        loop.wait()


@pytest.mark.usefixtures("busy_machine")
def test_six_busy_loops_cost_an_honest_bot_nothing():
    played = match("computes 50 2", "good", hands=1)
    assert (played.faults, [seat.banks for seat in played.summary.seats]) == ([], [[], []])
    assert played.summary.seats[0].slowest >= 0.045


@pytest.mark.usefixtures("one_core")
def test_an_opponent_that_spins_costs_an_honest_bot_nothing():
    played = match("computes 50 99", "spins", hands=1, bank_ms=1)
    assert (kinds(played), played.summary.seats[0].banks) == ([], [])
    assert played.summary.seats[0].decisions > 2


async def test_computing_out_of_turn_is_charged():
    mark, turn = new_mark(), {"type": "turn", "id": 1, "legal": ["draw"]}
    async with hosting(Limits(bank_ms=0), None) as sit:
        player = seat(sit, f"spins {mark}")
        assert await player.start({"type": "hello"}) is None
        wait_until(lambda: max(sum(one.cpu_times()[:2]) for one in marked(mark)) > 0.4)
        fault = await player.choose(turn)
    assert (fault.kind, "out of its turn" in fault.cause) == ("timeout", True)


async def test_work_in_a_child_that_is_never_waited_for_is_charged(tmp_path):
    async with hosting(Limits(bank_ms=0), None) as sit:
        player = seat(sit, f"hides_work {tmp_path / 'done'}")
        assert await player.start({"type": "hello"}) is None
        while not (tmp_path / "done").exists():
            await trio.sleep(0.02)
        await trio.sleep(0.05)
        fault = await player.choose({"type": "turn", "id": 1, "legal": ["draw"]})
    assert fault.kind == "timeout"


def test_time_that_we_spend_on_a_bots_output_is_no_stall_of_ours(monkeypatch):
    times = {"monotonic": 0.0, "thread_time": 0.0}
    for name in times:
        monkeypatch.setattr(clock, name, lambda name=name: times[name])
    for our_work, expired in ((0.0, False), (1.0, True)):
        watch = clock.Stopwatch(clock.CpuMeter(ProcessTree("")), allowance=0.5)
        for _ in range(2):
            watch.next_look()
            times["monotonic"] += 1.0
            times["thread_time"] += our_work
            watch.look()
        assert watch.expired == expired


@pytest.mark.parametrize(("how", "cause"), [("sleeps", "idle"), ("computes", "computing")])
def test_twice_the_move_time_is_a_timeout(how, cause):
    played = match(f"{how} 200 1", "good", hands=1, bank_ms=0)
    assert kinds(played) == ["timeout"]
    assert played.faults[0].fault.used_ms >= 100
    assert cause in played.faults[0].fault.cause or played.faults[0].fault.got


def test_the_bank_pays_for_overtime_and_a_restart_does_not_refill_it():
    played = match("sleeps 150 9", "good", hands=2, move_ms=50, bank_ms=250)
    left = [bank for _, bank in played.summary.seats[0].banks]
    assert kinds(played) == ["timeout", "timeout"]
    assert (left == sorted(left, reverse=True), left[0] <= 155, left[-1]) == (True, True, 0)
    assert played.summary.seats[0].decisions <= 2


def test_pinning_stays_inside_the_mask_and_two_matches_never_share_a_claim():
    allowed = os.sched_getaffinity(0)
    with cores.one_core():
        first = os.sched_getaffinity(0)
        os.sched_setaffinity(0, allowed)
        with cores.one_core():
            second = os.sched_getaffinity(0)
    assert os.sched_getaffinity(0) == allowed
    assert first | second <= allowed
    assert allowed in (first, second) or not first & second
