"""What a sandboxed bot spends, and what its build writes, is counted however it is hidden."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import trio

from referee.host import cpu_counter, written
from referee.host.build import run_build
from referee.host.launch import Program
from referee.host.limits import Limits
from referee.host.player import hosting
from referee.host.sandbox import Sandbox
from tests.hosted import seat
from tests.support import ROOT, require_programs


@pytest.fixture(autouse=True)
def _bubblewrap():
    require_programs("bwrap")


def as_an_ordinary_user(code):
    """What it prints, with this module's names at hand."""
    argv = [sys.executable, "-c", f"from {__name__} import *\n{code}"]
    if not os.getuid():
        # Python or the checkout may be in root's home, so the user is shown those and no more.
        needed = {Path(sys.base_prefix), Path(sys.prefix), ROOT}
        view = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", Path.home()]
        for path in sorted(path for path in needed if path.is_relative_to(Path.home())):
            for parent in reversed(path.parents):
                view += ["--dir", parent]
            view += ["--ro-bind", path, path]
        argv = [*view, "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", *argv]
    done = subprocess.run(argv, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


async def charged(how, each_ms):
    """Seconds, for a move that follows 0.3 s of work out of turn."""
    async with hosting(Limits(), Sandbox()) as sit:
        player = seat(sit, f"hides_brief_work {how} {each_ms}")
        assert await player.start({"type": "hello"}) is None
        while not player.log.tail():
            await trio.sleep(0.02)
        await trio.sleep(0.02)
        assert await player.choose({"type": "turn", "id": 1, "legal": ["draw"]}) == "draw"
        return player.seconds


def require_a_counter():
    counter = cpu_counter.open_counter(os.getpid())
    if counter is None:
        pytest.skip("this system refuses perf_event_open")
    os.close(counter)


@pytest.mark.slow
@pytest.mark.parametrize("how", ["ignored", "flagged", "orphaned", "waited"])
async def test_brief_children_are_charged_once(how):
    require_a_counter()
    open_before = len(os.listdir("/proc/self/fd"))
    assert 0.27 < await charged(how, 10) < 0.55
    assert len(os.listdir("/proc/self/fd")) <= open_before + 2  # the watchdog and the load


@pytest.mark.slow
def test_brief_children_are_charged_by_an_ordinary_user():
    assert as_an_ordinary_user("print(trio.run(charged, 'flagged', 10))") > 0.15


@pytest.mark.slow
@pytest.mark.parametrize("how", ["flagged", "orphaned"])
async def test_brief_children_are_charged_where_the_kernel_will_not_count(monkeypatch, how):
    monkeypatch.setattr(cpu_counter, "open_counter", lambda _: None)
    assert 0.1 < await charged(how, 10) < 0.55


async def built(folder, script):
    """Why it failed. A script that ends by sleeping can only be stopped while it runs."""
    limits = Limits(build_mb=2, build_ms=20_000)
    fault = await run_build(Program(("sh", "-c", script), folder), limits, Sandbox())
    return fault and fault.detail


@pytest.mark.parametrize(
    "script",
    [
        "head -c 3M /dev/zero > big",
        "head -c 3M /dev/zero > big; sleep 60",
        "mkdir -p .git/a; for n in 1 2 3; do head -c 1M /dev/zero > .git/a/$n; done; sleep 60",
        "truncate -s 1G holes",
        "exec 3> gone; rm gone; head -c 3M /dev/zero >&3; sleep 60",
    ],
)
async def test_a_build_is_stopped_at_its_limit_on_bytes(tmp_path, script):
    assert "wrote more than the limit of 2 MB" in await built(tmp_path, script)


async def test_a_build_is_stopped_at_its_limit_on_files(tmp_path, monkeypatch):
    monkeypatch.setattr(written, "MOST_FILES", 20)
    assert await built(tmp_path, "touch $(seq 20)") is None
    assert "limit of 20 files" in await built(tmp_path, "touch $(seq 21 41); sleep 60")


async def test_only_what_a_build_adds_to_its_folder_counts(tmp_path):
    (tmp_path / "model").write_bytes(bytes(3 << 20))
    script = "head -c 1M model > a; ln a b; ln a c; ln -s /usr d; cp model /tmp; sleep 0.1"
    assert await built(tmp_path, script) is None


async def test_a_build_may_use_a_named_pipe_but_not_leave_one(tmp_path):
    assert await built(tmp_path, "mkfifo pipe; sleep 0.1; rm pipe") is None
    assert "left a named pipe" in await built(tmp_path, "mkdir a; mkfifo a/pipe")


def test_a_folder_too_deep_to_measure_is_past_the_limit(tmp_path):
    limit = written.WriteLimit(tmp_path, 2)
    subprocess.run(["mkdir", "-p", "/".join(["n" * 200] * 22)], cwd=tmp_path, check=True)
    assert "too deeply nested" in limit.verdict()


@pytest.mark.slow
def test_an_ordinary_users_build_cannot_hide_what_it_writes():
    shut, removed = as_an_ordinary_user(
        "from referee.bots.folders import scratch\n"
        "def tried(script):\n"
        "    with scratch() as folder:\n"
        "        return trio.run(built, folder, script)\n"
        "shut = tried('mkdir -m 300 shut; head -c 3M /dev/zero > shut/big; sleep 60')\n"
        "removed = tried('exec 3> gone; rm gone; head -c 3M /dev/zero >&3; sleep 60')\n"
        "print(json.dumps([shut, removed]))"
    )
    assert "unreadable" in shut
    assert "limit of 2 MB" in removed
