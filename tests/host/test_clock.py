"""The fair clock on real processes. Each verdict here must hold however busy the machine is."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import psutil
import pytest
import trio

from referee.host import cores, process_tree
from referee.host.limits import Limits
from referee.host.player import hosting
from tests.hosted import kinds, marked, match, new_mark, seat
from tests.support import ROOT, wait_until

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


@pytest.mark.parametrize("everything", [False, True], ids=["the referee", "everything"])
@pytest.mark.slow
def test_stops_cost_prompt_bots_nothing(everything):
    play = "match('sleeps 5 999', 'sleeps 5 999', hands=3, move_ms=50, bank_ms=0)"
    code = f"from tests.hosted import match; print({play}.faults)"
    with psutil.Popen([sys.executable, "-c", code], cwd=ROOT, stdout=subprocess.PIPE) as referee:
        while referee.poll() is None:
            bots = referee.children(recursive=True)
            held = [referee, *bots * everything] if bots else []
            for sent, seconds in [(signal.SIGSTOP, 0.07), (signal.SIGCONT, 0.04)]:
                for process in held if sent == signal.SIGSTOP else reversed(held):
                    with suppress(psutil.NoSuchProcess):
                        process.send_signal(sent)
                time.sleep(seconds)
        assert referee.stdout.read() == b"[]\n"


def test_a_child_is_found_though_the_load_average_never_changes(monkeypatch, tmp_path):
    (tmp_path / "loadavg").write_bytes(b"0.00 0.00 0.00 0/0 0\n")
    mark = new_mark()
    tree = process_tree.new_tree(mark)
    with open(tmp_path / "loadavg", "rb") as frozen:
        monkeypatch.setattr(process_tree, "_load_average", frozen.fileno)
        assert not tree.holds_more_than(0)
        with subprocess.Popen(
            ["cat"], stdin=subprocess.PIPE, env=os.environ | {process_tree.TAG: mark}
        ):
            wait_until(lambda: tree.holds_more_than(0), 10)


@pytest.mark.parametrize(("schedstat", "said"), [("5 0 1\n", 0), ("0 0 0\n", 1), (None, 1)])
@pytest.mark.slow
def test_a_run_says_once_that_the_clock_is_plain_wall_time(schedstat, said, tmp_path):
    if schedstat:
        (tmp_path / "schedstat").write_text(schedstat, "utf-8")
    code = (
        "import runpy, referee.host.process_tree as tree; "
        f"tree._OWN_SCHEDSTAT = {str(tmp_path / 'schedstat')!r}; "
        "runpy.run_module('referee', run_name='__main__')"
    )
    (tmp_path / "t.toml").write_text('bots = ["sample:dump", "sample:keeper"]\nseries = 1', "utf-8")
    run = [sys.executable, "-c", code, "run", "t.toml"]
    ran = subprocess.run(run, cwd=tmp_path, capture_output=True, check=True)
    assert ran.stderr.count(b"plain wall time") == said
