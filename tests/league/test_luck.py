"""`--luck`, through the commands."""

import os
import subprocess
import sys

import pytest

from referee.game.presets import resolve
from referee.results.luck.weighing import dealt_in, luck_of_match, moments
from referee.schedule.measures import LUCK_PARTS
from referee.store.reader import open_results
from tests.stored_runs import store

ADDED = ["luck", "adjusted", "adjusted_low", "adjusted_high"]
TWO = {"weak": 1, "strong": 0}


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    return folder / "referee" / "luck.db"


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
    without = "import sys; sys.modules['numba'] = sys.modules['numpy'] = None; "
    without += "from referee.cli import main; main()"

    def run(*words):
        command = [sys.executable, "-c", without, *words]
        return subprocess.run(command, cwd=referee.folder, capture_output=True, text=True)

    assert run("report", path).returncode == 0
    for words in (["table", path, "--luck"], ["review", path, "weak", "--coach", "sample:dump"]):
        done = run(*words)
        assert (done.returncode, 'pip install ".[lab]"' in done.stderr) == (2, True)
