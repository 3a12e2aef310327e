"""Kills, slow bots and sly ones lose nobody an upload."""

import csv
import shutil
from contextlib import suppress

import psutil
import pytest

from referee.store.reader import open_results, read_present
from tests.bots.packing import zipped
from tests.served import LEAGUE, bearer, bot, gone, in_league, open_league, served
from tests.support import wait_until

pytestmark = pytest.mark.slow


@pytest.fixture
def held(gate):
    """A league's settings, and a line of a bot's that waits while the gate is shut."""
    (gate / "hold").touch()
    settings = f"sandbox_read = ['{gate}']\nlimits.start_ms = 600000\n{LEAGUE}"
    return settings, f"while __import__('os').path.exists('{gate}/hold'): time.sleep(0.02)"


def bots_of(site):
    def is_bot(process):
        try:
            return process.cmdline()[1:] == ["./mybot.py"]
        except psutil.Error:
            return False

    return [*filter(is_bot, site.descendants())]


def test_uploads_outlive_a_killed_server_and_the_latest_counts(referee, gate, held):
    settings, waits = held
    [token] = open_league(referee, "ann", settings=settings).values()
    with served(referee, "--submissions") as site:
        for source in (bot(waits), bot("print('SECOND')"), "broken"):
            assert site.send_in(token, source).status_code == 202
        wait_until(lambda: bots_of(site))
        children = site.descendants()
        site.process.kill()
        wait_until(lambda: gone(children))
    (gate / "hold").unlink()
    with served(referee, "--submissions") as site:
        states = ["accepted", "accepted", "rejected"]
        wait_until(lambda: [one["state"] for one in site.submissions(token)] == states)
        wait_until(lambda: "SECOND" in site.get(f"/join/{token}", follow_redirects=True).text)


def test_a_slow_bot_holds_up_nobody_and_a_killed_runner_is_replaced(referee, gate, held):
    settings, waits = held
    slow, quick = open_league(referee, "slow", "quick", settings=settings).values()
    with served(referee, "--submissions", "--jobs=1") as site:
        site.hand_in(slow, bot(each_move=in_league(waits)))
        wait_until(lambda: site.standing("slow") and bots_of(site))
        said = referee("update", "r.db", status=2).stderr
        assert "Try again when its round is over" in said

        site.hand_in(quick, bot())
        wait_until(lambda: site.standing("quick").get("hands") == 16)  # all but against slow
        assert site.standing("slow")["hands"] == 0

        wait_until(lambda: bots_of(site))
        children = site.descendants()
        (runner,) = psutil.Process(site.process.pid).children()
        runner.kill()
        wait_until(lambda: gone(children))
        (gate / "hold").unlink()
        site.wait_for("slow", 1)
        assert {one["hands"] for one in site.table()["standings"]} == {24}
        children = site.descendants()
    assert site.process.returncode == 130
    assert gone(children)
    assert (referee.folder / "r.db").read_bytes()[18] == 1  # SQLite's mark of a file with no log
    referee("verify", "r.db")


def test_a_bot_that_stops_starting_takes_the_faults_and_stops_nobody(referee, gate, held):
    sly, other = open_league(referee, "sly", "other", settings=held[0]).values()
    with served(referee, "--submissions") as site:
        site.hand_in(sly, bot(f"open('{gate}/hold')"))
        site.wait_for("sly", 1)
        (gate / "hold").unlink()
        site.hand_in(other, bot())
        site.wait_for("other", 1)
        assert site.standing("sly")["faults"] == 8


def test_the_organiser_drops_and_restores_an_entrant_while_the_site_runs(referee):
    [token] = open_league(referee, "ann").values()
    with served(referee, "--submissions") as site:
        site.get(f"/join/{token}")
        site.hand_in(token, bot())
        site.wait_for("ann", 1)
        site.hand_in(token, bot(), "same.py")
        wait_until(lambda: "joining" not in site.get("/me/status").text)
        assert (site.table()["round"], "Playing as version 1" in site.get("/me").text) == (2, True)
        referee("update", "r.db", "--drop", "ann")
        wait_until(lambda: "This entry is withdrawn" in site.get("/me").text)
        referee("update", "r.db", "--add", "ann")
        site.wait_for("ann", 1)
    referee.write("t.toml", LEAGUE.replace("sandbox = true", "sandbox = false"))
    assert "must stay sandboxed" in referee("update", "r.db", "--fresh", status=2).stderr


def test_neither_a_bottomless_build_nor_a_clash_of_names_stops_the_league(referee):
    deep, carol = open_league(referee, "deep", "carol").values()
    referee("update", "r.db", "--add", referee.write("carol.py", bot()))
    digs = "import os\nfor _ in range(1200):\n    os.mkdir('down')\n    os.chdir('down')"
    files = {"bot.toml": 'command = "x"\nbuild = "{python} digs.py"', "digs.py": digs}
    with served(referee, "--submissions") as site:
        assert "too deeply nested" in site.hand_in(deep, zipped(files), "a.zip")["reason"]
        site.hand_in(carol, bot("print()"))
        site.wait_for("carol", 2)


def staff_of(referee):
    said = referee("invite", "r.db", "--staff", "boss").stdout
    return bearer(next(csv.DictReader(said.splitlines()))["token"])


def test_a_disqualification_stops_a_bots_matches_while_a_final_settles(referee, gate):
    chancy = bot("import os, random", "return random.choice(view.legal)")
    hangs = f"os.path.exists('{gate}/hold') and os.execvp('sleep', ['sleep', '600'])\n    return"
    referee.write("a.py", chancy)
    referee.write("b.py", f"{chancy}# b")
    settings = LEAGUE.replace('"sample:keeper", "sample:dump"', '"a.py", "b.py"')
    [token] = open_league(referee, "sly", settings=f"sandbox_read = ['{gate}']{settings}").values()
    path, staff = referee.folder / "r.db", staff_of(referee)

    def hanging():
        with suppress(psutil.Error):
            return [one for one in site.descendants() if one.cmdline() == ["sleep", "600"]]

    def seated_after(last):
        with open_results(path) as results:
            later = results.match_ids(as_finished=True)[last:]
            return [results.seated(results.match(number)) for number in later]

    with served(referee, "--submissions") as site:
        site.hand_in(token, chancy.replace("return", hangs, 1))
        site.post("/api/staff/league", headers=staff, json={"final": 1}).raise_for_status()
        wait_until(lambda: read_present(path).state.settling.first_match)
        (gate / "hold").touch()
        stuck = wait_until(hanging)
        out = {"status": "disqualified", "reason": "Copied"}
        site.post("/api/staff/entries/sly", headers=staff, json=out).raise_for_status()
        before = len(seated_after(0))
        wait_until(lambda: gone(stuck))
        wait_until(lambda: len(seated_after(before)) >= 4)
        assert {name for names in seated_after(before) for name in names} == {"a", "b"}
        assert not hanging()


def test_an_upload_puts_no_edit_in_force_but_the_staff_do(referee):
    referee.write("teacher.py", bot())
    settings = f'{LEAGUE}baselines = ["teacher.py"]\n'
    [token] = open_league(referee, "ann", settings=settings).values()
    path, staff = referee.folder / "r.db", staff_of(referee)
    was = read_present(path).settings
    with served(referee, "--submissions") as site:
        referee.write("teacher.py", bot(each_move="raise ValueError"))
        edited = settings.replace("series = 2", "series = 3")
        referee.write("t.toml", edited.replace('"teacher.py"', '"teacher.py", "sample:random"'))
        site.hand_in(token, bot())
        site.wait_for("ann", 1)
        assert read_present(path).settings == was
        assert [site.standing("teacher")[key] for key in ("version", "faults")] == [1, 0]
        assert not site.standing("random")

        digest = site.get("/api/staff/settings", headers=staff).json()["digest"]
        site.post("/api/staff/settings", headers=staff, json={"digest": digest}).raise_for_status()
        site.wait_for("teacher", 2)
        assert site.standing("random")["hands"]
        assert (read_present(path).settings.series, read_present(path).state.unchecked) == (3, "")


def test_play_goes_on_when_moved_results_and_lost_copies_come_back(referee, gate, held):
    settings, waits = held
    [token] = open_league(referee, "ann", settings=settings).values()
    path, away = referee.folder / "r.db", referee.folder / "away.db"
    with served(referee, "--submissions") as site:
        site.hand_in(token, bot(each_move=in_league(waits)))
        playing = wait_until(lambda: bots_of(site))
        path.rename(away)
        wait_until(lambda: gone(playing) and "nothing can be played" in site.log.read_text())
        shutil.rmtree(referee.folder / "r.db.private/copies")
        (gate / "hold").unlink()
        away.rename(path)
        site.wait_for("ann", 1)
        assert site.standing("ann")["faults"] == 0
    referee("verify", "r.db")
