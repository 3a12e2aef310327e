"""Whole runs, through the command."""

import json
import re

import pytest

from referee.display.narration import Ink
from referee.display.terminal.replay import tell
from referee.game.presets import PRESETS
from referee.results.hands.replay import replay
from referee.results.verify import verify
from referee.store.reader import open_results
from referee.store.records import HandId
from tests.hosted import entry
from tests.support import ROOT

SAMPLES = ["sample:keeper", "sample:dump", "sample:random"]


def test_the_export_is_the_same_at_any_jobs_and_the_table_follows_from_it(referee):
    run = ["run", *SAMPLES, "--series", "2", "--seed", "7"]
    table = referee.json(*run, "--jobs", "1", "--out", "1.db")
    quiet = referee(*run, "--jobs", "2", "--no-pin", "--out", "deep/2.db")
    assert referee("export", "1.db").stdout == referee("export", "deep/2.db").stdout
    assert quiet.stderr == "Playing 3 tables, 120 hands.\n"

    hands = referee.export("1.db")
    assert [hand["id"] for hand in hands[:11]] == [*(f"0.0.{n}" for n in range(10)), "0.1.0"]
    assert " ".join(hands[0]) == (
        "id match series number table bots dealer dealt starter buried events ending winner "
        "penalties scores faults round"
    )
    assert (table["seed"], table["complete"], table["hands"]) == ("7", True, len(hands))
    assert (table["scoring"], table["ranked_by"], len(hands)) == ("penalty", "score", 120)
    for bot in table["standings"]:
        own = [
            (hand, hand["bots"].index(bot["bot"])) for hand in hands if bot["bot"] in hand["bots"]
        ]
        assert bot["hands"] == len(own) == 10 * sum(bot["series"].values())
        assert bot["total"] == sum(hand["scores"][seat] for hand, seat in own)
        assert bot["hands_won"] == sum(hand["winner"] == seat for hand, seat in own)
        assert bot["low"] < bot["mean"] == bot["total"] / bot["hands"] < bot["high"]
    means = [bot["mean"] for bot in table["standings"]]
    assert means == sorted(means)
    blocked = sum(hand["winner"] is None for hand in hands) / len(hands)
    assert f"{blocked:.1%} with no winner" in quiet.stdout


def test_faults_are_reported_as_they_come_and_explained_afterwards(referee):
    entry(referee.folder / "bad bot", "quits exit turn")
    run = referee("run", "bad bot", "sample:dump", "--series", "1", "--out", "r.db")
    assert run.stderr.count("First fault by bad bot") == 1
    assert re.search(r"bad bot .* 0-0-2 +20\n", run.stdout)
    shown = referee("table", "r.db", "--view", "faults").stdout
    for text in ("14 out, 6 crash", "hand 0.0.0", '"type": "turn"', "legal", " ms", "status 3"):
        assert text in shown
    assert "last words" in shown
    assert "referee replay r.db 0.0.0 --into 'bad bot'" in shown
    assert referee("logs", "r.db", "BAD BOT").stdout.count("crash: exited") == 6
    assert len(referee.json("table", "r.db", "--view", "faults")["faults"]) == 6


def test_too_few_bots_after_exclusions_is_bad_input(referee):
    entry(referee.folder / "bad", "quits exit start")
    said = referee("run", "bad", "sample:dump", status=2).stderr
    assert ("Excluded bad" in said, "too few bots" in said) == (True, True)


def test_a_sample_of_tables_is_declared(referee):
    bots = json.dumps(SAMPLES * 2)
    referee.write("t.toml", f"bots = {bots}\ntable_size = 3\nmax_tables = 3\nseries = 1")
    assert "a balanced sample of 2 out of 20" in referee("run", "t.toml").stdout


@pytest.mark.slow
def test_a_duels_verdict_does_not_depend_on_jobs_and_it_is_stored_like_any_run(referee):
    duel = ["duel", "sample:random", "sample:keeper", "--seed", "1"]
    result = referee.json(*duel, "--jobs", "1", "--out", "1.db")
    said = referee(*duel, "--jobs", "3", "--out", "3.db").stdout
    assert referee("export", "1.db").stdout == referee("export", "3.db").stdout
    assert (result["verdict"], result["hands"]) == ("worse", 600)
    assert result["low"] < result["advantage"] < result["high"] < 0
    assert said.startswith(
        f"random is worse than keeper by {-result['advantage']:.2f} points a hand"
    )
    keeper, random = referee.json("table", "1.db")["standings"]
    assert keeper["mean"] - random["mean"] == pytest.approx(result["advantage"])
    assert "Verified 600 hands" in referee("verify", "1.db").stdout


def test_at_a_larger_table_the_rivals_take_the_same_seat_on_the_same_deals(referee):
    duel = ["duel", "sample:keeper", "sample:keeper", "--table-size=3", "--with=sample:random"]
    result = referee.json(*duel, "--max-hands=130", "--out=r.db")
    assert (result["verdict"], result["advantage"], result["hands"]) == ("undecided", 0, 120)
    hands = referee.export("r.db")
    for first, second in zip(hands[:60], hands[60:], strict=True):
        assert first["events"] == second["events"]
        assert [name.replace("keeper#2", "keeper") for name in second["bots"]] == first["bots"]


@pytest.mark.slow
def test_a_duel_says_when_faults_decided_it(referee):
    entry(referee.folder / "bad", "quits exit turn")
    said = referee("duel", "sample:dump", "bad").stdout
    assert "faults decided it (bad had 600)" in said.replace("\n", " ")


EXAMPLES = sorted(ROOT.glob("tournaments/*.toml"))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
@pytest.mark.slow
def test_an_example_plays_without_a_fault_and_verifies(referee, example):
    if example.stem in ("demo", "ladder"):  # the README plays one, and the other takes minutes
        assert "Scoring" in referee("rules", example).stdout
        return
    table = referee.json("run", example, "--series", "1", "--out", "r.db")
    assert table["hands"]
    assert not table["excluded"]
    assert not any(bot["faults"] for bot in table["standings"])
    with open_results(referee.folder / "r.db") as results:
        assert not any(checked.problems for checked in verify(results))
        first = HandId(0, 0, 0)
        assert "played" in tell(first, replay(results, first), Ink(True, True))


def test_every_preset_has_an_example():
    assert set(PRESETS) <= {example.stem for example in EXAMPLES}
