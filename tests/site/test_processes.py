"""The web process has a runner only while it needs one, and outlasts one that dies or hangs."""

import io
import sys

import psutil
import pytest
import trio
import trio.testing

from referee.league.changes import StartAfresh
from referee.site.runner import Runner, supervising
from referee.store.reader import open_results
from tests.served import bot, change, in_league, open_league, private_of
from tests.stored_runs import store

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="needs signals"),
]


async def until(condition):
    with trio.fail_after(60):
        while not condition():
            await trio.sleep(0.02)


def runners():
    return [one for one in psutil.Process().children() if "serve-runner" in command_of(one)]


def command_of(process):
    try:
        return process.cmdline()
    except psutil.Error:
        return []


@pytest.fixture
def path(tmp_path):
    return store(tmp_path / "r.db", {"ann": 0, "bob": 1}, series=1)


async def test_a_site_with_no_uploads_has_a_runner_only_for_an_audit(nursery, path, tmp_path):
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    runner = Runner(path, 1, takes_uploads=False, plays=False)
    await nursery.start(runner.run)
    await trio.testing.wait_all_tasks_blocked()
    assert not runners()
    runner.audits.start()
    await until(lambda: not (runner.audits.latest.running or runners()))
    assert "copies" in runner.audits.latest.found
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before

    path.unlink()
    runner.audits.start()
    await until(lambda: not (runner.audits.latest.running or runners()))
    assert "no such file" in runner.audits.latest.failure
    assert not runner.health.troubles()


async def test_a_runner_for_a_first_round_ends_with_it(nursery, referee):
    referee("run", "sample:keeper", "sample:dump", "--series", "1", "--out", "r.db")
    change(referee, StartAfresh())
    await nursery.start(Runner(referee.folder / "r.db", 1, takes_uploads=False, plays=True).run)
    await until(runners)
    await until(lambda: not runners())
    assert [file.name for file in referee.folder.glob("r.db*")] == ["r.db"]
    with open_results(referee.folder / "r.db") as results:
        assert (results.complete, results.round.stored) == (True, 2)


async def test_the_runner_says_what_it_plays_and_is_restarted_if_it_hangs(
    nursery, referee, monkeypatch
):
    open_league(referee, "ann")
    hangs = bot(each_move=in_league("time.sleep(600)"))
    private_of(referee).uploads.add("ann", "bot.py", io.BytesIO(hangs.encode()))
    runner = Runner(referee.folder / "r.db", 1, takes_uploads=True, plays=True)
    health = runner.health
    await nursery.start(runner.run)
    await until(lambda: health.runner.queue == ["ann"])
    assert health.runner.state == "playing"
    assert "ann" in health.runner.under_way[0]
    assert health.runner.left == {"ann": 4, "dump": 2, "keeper": 2}
    last, (first,) = health.runner, runners()
    with monkeypatch.context() as patch:
        patch.setattr(supervising, "_SILENT_SECONDS", 0.5)
        await until(lambda: health.runner is not last)
        first.suspend()
    await until(health.troubles)
    assert "took too long, and will be restarted" in health.troubles()[0].what
    await until(lambda: health.runner.under_way)
    assert not first.is_running()
