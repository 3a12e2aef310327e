"""`--luck`, through the commands."""

import json
import os
import subprocess
import sys

import pytest

from referee import api
from referee.game.presets import resolve
from referee.results.luck.weighing import dealt_in, luck_of_match, moments
from referee.schedule.designs import Duel
from referee.schedule.measures import LUCK_PARTS
from referee.site.pages.visitors import Visitors
from referee.store.reader import open_results
from tests.display.pages.test_page import words
from tests.stored_runs import store

ADDED = ["luck", "adjusted", "adjusted_low", "adjusted_high"]
TWO = {"weak": 1, "strong": 0}


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    return folder / "referee" / "luck.db"


def without_numba(referee, *asked):
    program = "import sys; sys.modules['numba'] = sys.modules['numpy'] = None; "
    program += "from referee.cli import main; main()"
    command = [sys.executable, "-c", program, *asked]
    return subprocess.run(command, cwd=referee.folder, capture_output=True, text=True)


def test_luck_is_added_to_the_real_table_and_the_file_is_left_alone(referee):
    path = store(referee.folder / "a.db", TWO)
    before, real = path.read_bytes(), referee.json("table", path)["standings"]
    lucky = referee.json("table", path, "--luck")["standings"]
    assert [{k: v for k, v in bot.items() if k not in ADDED} for bot in lucky] == real
    for bot in lucky:
        assert bot["luck"] != 0
        assert bot["adjusted"] == pytest.approx(bot["mean"] + bot["luck"])  # a penalty
        assert bot["adjusted_low"] < bot["adjusted"] < bot["adjusted_high"]
    assert path.read_bytes() == before
    assert os.listdir(referee.folder) == ["a.db"]


@pytest.mark.slow
def test_another_files_luck_or_a_broken_cache_changes_nothing(referee, cache):
    path = store(referee.folder / "a.db", TWO, series=1)
    first = referee.json("table", path, "--luck")["standings"]
    path.unlink()
    second = referee.json("table", store(path, TWO, series=1, seed="2"), "--luck")["standings"]
    cache.write_text("not a database")
    assert referee.json("table", path, "--luck")["standings"] == second
    assert first[0]["luck"] != second[0]["luck"]


def test_twins_stay_exactly_equal(referee):
    path = store(referee.folder / "a.db", {"one": 0, "other": 0})
    one, other = referee.json("table", path, "--luck")["standings"]
    assert [one[key] for key in ADDED] == [other[key] for key in ADDED]


@pytest.mark.parametrize("command", ["run", "duel"])
def test_a_share_of_series_has_no_luck_and_nothing_is_played(referee, command):
    bots = "sample:keeper", "sample:dump"
    said = referee(command, *bots, "--rules", "target", "--luck", status=2).stderr
    assert "rank by series won" in said
    assert os.listdir(referee.folder) == []


@pytest.mark.slow
def test_a_gauntlet_is_judged_by_the_adjusted_figures(referee):
    bots = "sample:keeper", "sample:dump", "--against", "sample:random"
    table = referee.json("gauntlet", *bots, "--series", 2, "--seed", 1, "--luck")
    by_name = {bot["bot"]: bot for bot in table["standings"]}
    assert table["luck"] is True
    gap = by_name["keeper"]["adjusted"] - by_name["dump"]["adjusted"]
    assert by_name["dump"]["gap"] == pytest.approx(gap)


@pytest.mark.slow
def test_a_duel_stops_sooner(referee):
    duel = "duel", "sample:keeper", "sample:keeper@suit_weight=1", "--seed", 3
    plain, lucky = referee.json(*duel), referee.json(*duel, "--luck")
    assert (plain["verdict"], lucky["verdict"], lucky["luck"]) == ("equal", "equal", True)
    assert lucky["hands"] < plain["hands"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "command", [("duel", "sample:dump"), ("gauntlet", "--against", "sample:dump")], ids=str
)
def test_a_run_played_with_luck_keeps_its_verdict_everywhere(referee, command):
    path, (design, *rest) = referee.folder / "a.db", command
    options = "--series", 4, "--seed", 1, "--luck", "--out", path
    reached = referee.json(design, "sample:keeper", *rest, *options)
    found = reached if design == "duel" else reached["standings"][0]
    gap = f"{abs(found['advantage']):.2f} points a hand"

    table = json.loads(without_numba(referee, "table", path, "--format=json").stdout)
    assert table == referee.json("table", path, "--luck")
    assert table.get("duel", table["standings"][0])["advantage"] == found["advantage"]
    assert api.load(path).summary() == reached
    without_numba(referee, "report", path)
    without_numba(referee, "feedback", path, "--out", "own")
    pages = [(referee.folder / name).read_text() for name in ("a.html", "own/keeper.html")]
    with open_results(path) as results:
        site = Visitors(results, list(results.summaries()), closed=True)
    assert json.loads(site.table_json()).items() <= table.items()
    for page in [*pages, site.table_page(None)]:
        assert gap in words(page)
        assert "luck taken out" in words(page)


@pytest.mark.slow
def test_a_duel_whose_luck_was_not_stored_is_weighed_again(referee):
    path = store(referee.folder / "a.db", TWO, design=Duel(1, 40, luck=True))
    assert referee.json("table", path) == referee.json("table", path, "--luck")
    said = " ".join(without_numba(referee, "table", path).stdout.split())
    assert "That goes by the real scores" in said


@pytest.mark.parametrize("preset", ["classic", "last-card", "switch"])
def test_the_viewers_draws_add_up_to_the_tables_luck(tmp_path, preset):
    path = store(tmp_path / "a.db", TWO, resolve(preset, 2, {"hands": 2}), series=1)
    with open_results(path) as results:
        dealt = dealt_in(results, results.match(0))
    steps = [one.luck for row in dealt.hands for one in moments(dealt, row) if one.luck]
    told = [sum(seat) for seat in zip(*steps, strict=True)]
    [counted] = luck_of_match(dealt)
    assert told == pytest.approx([luck / LUCK_PARTS for luck in counted], abs=0.01)


def test_numba_is_needed_only_for_luck_and_review(referee):
    path = store(referee.folder / "a.db", TWO, series=1)
    assert without_numba(referee, "report", path).returncode == 0
    for asked in (["table", path, "--luck"], ["review", path, "weak", "--coach", "sample:dump"]):
        done = without_numba(referee, *asked)
        assert (done.returncode, 'pip install ".[lab]"' in done.stderr) == (2, True)
