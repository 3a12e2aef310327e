"""The fair clock on real processes. Each verdict here must hold however busy the machine is."""

import os
import socket
import subprocess
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
import trio

from referee.host import cores
from referee.host.limits import Limits
from referee.host.player import hosting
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


@pytest.mark.parametrize("how", ["sleeps", "computes"])
def test_twice_the_move_time_is_a_timeout(how):
    played = match(f"{how} 200 1", "good", hands=1, bank_ms=0)
    assert kinds(played) == ["timeout"]
    assert played.faults[0].fault.used_ms >= 100


@pytest.fixture
def free_cores(monkeypatch):
    """Two cores, under claims of this test's own: any other run may hold the real ones."""
    mark, allowed = new_mark(), os.sched_getaffinity(0)
    if len(allowed) < 2:
        pytest.skip("on one core, pinning changes nothing")

    class Claim(socket.socket):
        def bind(self, name):
            super().bind(name + mark)

    monkeypatch.setattr(cores, "socket", SimpleNamespace(socket=Claim, AF_UNIX=socket.AF_UNIX))
    two = set(sorted(allowed)[-2:])
    os.sched_setaffinity(0, two)
    yield two
    os.sched_setaffinity(0, allowed)


def test_each_match_claims_a_core_of_its_own_until_none_is_free(free_cores):
    for _ in range(2):  # the second time shows that the claims were given up
        masks = []
        with ExitStack() as matches:
            for _ in range(3):
                os.sched_setaffinity(0, free_cores)  # as in another worker
                matches.enter_context(cores.one_core())
                masks.append(os.sched_getaffinity(0))
        assert sorted(map(sorted, masks[:2])) == [[core] for core in sorted(free_cores)]
        assert masks[2] == free_cores


def test_pinned_bots_share_one_core_and_we_get_ours_back(free_cores):
    def masks(pin):
        played = match("lists_cores", "lists_cores", hands=1, pin=pin)
        return [set(map(int, log.split())) for log in played.logs]

    assert masks(pin=True) in [[{core}, {core}] for core in free_cores]
    assert masks(pin=False) == [free_cores, free_cores]
