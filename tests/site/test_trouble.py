"""Neither the organiser's troubles nor a slow rival cost an entrant an upload or a place."""

import io
import time
from types import SimpleNamespace

import psutil
import pytest
import trio

from referee.site import background
from referee.site.background import Background
from referee.site.check_queue import CheckQueue
from referee.site.health import Health, PlayerStatus
from referee.site.supervisor import Supervisor
from referee.store.inbox import Inbox
from referee.store.reader import open_results
from tests.bots.packing import zipped
from tests.served import LEAGUE, bot, in_league, open_league, served
from tests.support import wait_until
from tests.wheels import index


def test_a_trouble_is_told_once_and_listed_while_it_lasts(capsys):
    health, upload = Health(), SimpleNamespace(id=1, state="accepted")
    health.report_player(PlayerStatus(trouble="no disk"))
    (first,) = health.troubles()
    health.report_player(PlayerStatus(trouble="no disk still"))
    assert health.troubles() == [("no disk still", first.since)]
    assert capsys.readouterr().err == "referee: no disk\n"
    assert health.delayed([upload]) == [1]
    health.report_player(PlayerStatus())
    assert (health.troubles(), health.delayed([upload])) == ([], [])


def inbox_of(referee):
    with open_results(referee.folder / "r.db") as results:
        return Inbox(results)


async def until(condition):
    with trio.fail_after(60):
        while not condition():
            await trio.sleep(0.02)


@pytest.mark.slow
async def test_an_upload_that_kills_its_checker_holds_up_no_newer_one(referee):
    open_league(referee, "ann")
    inbox, health, tried = inbox_of(referee), Health(), []

    async def run(task, _, number, **__):
        tried.append(int(number))
        if number == "1":
            return "ended with status -9"
        inbox.accept(inbox.waiting()[-1])
        return None

    supervisor = SimpleNamespace(health=health, run=run)
    inbox.add("ann", "bot.py", io.BytesIO(b"x"))
    inbox.add("ann", "bot.py", io.BytesIO(b"y"))
    async with trio.open_nursery() as tasks:
        background = Background(supervisor, inbox, 1)
        checks = CheckQueue(supervisor, inbox, background._announce_change)
        tasks.start_soon(background._work_through, checks)
        await until(lambda: len(tried) == 3)
        assert [one.state for one in inbox.submissions("ann")] == ["waiting", "accepted"]
        assert "status -9" in health.troubles()[0].what
        await until(lambda: not health.troubles())
        tasks.cancel_scope.cancel()
    assert tried == [1, 2, 1, 1]
    assert "taken its place" in inbox.submissions("ann")[0].reason


@pytest.mark.slow
async def test_the_player_says_what_it_plays_and_is_restarted_if_it_hangs(referee, monkeypatch):
    open_league(referee, "ann")
    inbox, supervisor = inbox_of(referee), Supervisor(referee.folder / "r.db")
    inbox.add("ann", "bot.py", io.BytesIO(bot(each_move="time.sleep(600)").encode()))
    inbox.accept(inbox.waiting()[0])
    health = supervisor.health
    async with trio.open_nursery() as tasks:
        await tasks.start(Background(supervisor, inbox, 1).run)
        await until(lambda: health.player.under_way)
        assert health.player.state == "playing"
        assert "ann" in health.player.under_way[0]
        assert health.player.left == {"ann": 4, "dump": 2, "keeper": 2}
        last = health.player
        monkeypatch.setattr(background, "_SILENT_SECONDS", 0.5)
        await until(lambda: health.player is not last)
        for child in psutil.Process().children():
            if "serve-child" in child.cmdline():
                child.suspend()
        await until(health.troubles)
        assert "took too long, and will be restarted" in health.troubles()[0].what
        tasks.cancel_scope.cancel()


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
    assert said.count("under the stored settings") == 1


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
