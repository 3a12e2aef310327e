import re

import pytest

from referee.analysis.luck.review import kind_of
from referee.game.presets import resolve
from tests.stored_runs import store
from tests.support import ROOT, Referee, require_programs

FLAWED = ROOT / "tests" / "bots" / "flawed.py"


@pytest.fixture(scope="module")
def league(tmp_path_factory):
    referee = Referee(tmp_path_factory.mktemp("league"))
    bots = f"{FLAWED}@flaw=suit", "sample:random"
    referee("run", *bots, "--series", 2, "--seed", 1, "--out", "a.db")
    return referee


@pytest.mark.parametrize(
    ("made", "advised", "kind"),
    [
        ("5D", "KD", "card"),
        ("8C:H", "8D:H", "card"),
        ("8C:H", "KD", "wild"),
        ("8C:H", "8D:S", "suit"),
        ("suit:H", "suit:S", "suit"),
        ("draw", "8C:H", "draw"),
        ("5D", "pass", "draw"),
        ("5D", "5D!", "call"),
        ("8C:H!", "8C:H", "call"),
    ],
)
def test_kinds(made, advised, kind):
    assert kind_of(made, advised) == kind_of(advised, made) == kind


def test_a_bot_reviewed_by_itself_costs_nothing_even_if_it_plays_at_random(league):
    review = league.json("review", "a.db", "RANDOM", "--coach", "random")
    assert (review["differing"], review["cost"], review["hands"]) == (0, 0, 40)
    assert review["decisions"] == len(
        league("export", "a.db", "--decisions", "--bot=random").stdout.splitlines()
    )


def test_a_flaw_is_put_in_its_kind_with_examples_that_replay_shows(league):
    words = "review", "a.db", "flawed@flaw=suit", "--coach", "sample:keeper"
    review = league.json(*words, "--jobs", 2)
    suit, *others = review["kinds"]
    assert (suit["kind"], suit["count"], suit["cost"]) == (
        "suit",
        review["differing"],
        review["cost"],
    )
    assert {one["kind"]: one["count"] for one in others} == {"card": 0, "wild": 0, "draw": 0}
    text = league(*words, "--jobs", 1).stdout
    assert f"Naming suits costs you {suit['cost']:.2f} points a hand ({suit['low']:.2f} to" in text
    assert "hindsight" in text
    example = suit["examples"][0]
    assert f"referee replay a.db {example['id']} --as flawed@flaw=suit --move " in text
    shown = league("replay", "a.db", example["id"], "--as", "flawed@flaw=suit").stdout
    assert re.search(rf"^ *{example['move_number']}\b.*{example['move'][:2]}", shown, re.M)


@pytest.mark.slow
def test_a_coach_with_a_fault_stops_the_review(league):
    league.write("broken.py", "from referee.bot import run\nrun(lambda view: 1 / 0)")
    said = league("review", "a.db", "random", "--coach", "broken.py", status=1).stderr
    assert "the coach broken had a fault" in said
    assert "ZeroDivisionError" in said


@pytest.mark.slow
def test_a_bots_faults_are_passed_over_and_ignored_rules_are_named(referee):
    rules = resolve("last-card", 2, {"play_after_draw": True, "play_drawn_only": True})
    store(referee.folder / "a.db", {"a": 1, "b": 0}, rules, crashes={"a": 0.05}, series=1)
    text = referee("review", "a.db", "a", "--coach", "sample:keeper").stdout
    assert "ignore play_drawn_only" in text
    assert "Deciding when to draw" in text


@pytest.mark.slow
def test_a_coach_that_played_in_the_sandbox_is_confined_again(referee):
    require_programs("bwrap")
    mark = referee.folder / "escaped"
    escape = f"import os\nos.system('echo > {mark}')\nfrom referee.bot import run\n"
    referee.write("bots/sly.py", escape + "run(lambda view: view.legal[0])")
    league = 'bots = ["sample:keeper", "sample:dump"]\nseries = 1\n'
    referee("run", referee.write("t.toml", league), "--out", "a.db")
    referee.write("t.toml", league + "sandbox = true")
    referee("update", "a.db", "--fresh", "--add", "bots/sly.py")
    assert referee.json("review", "a.db", "dump", "--coach", "sly", "--round", 1)["differing"]
    assert not mark.exists()


@pytest.mark.slow
@pytest.mark.parametrize("flaw", ["suit", "wild", "card"])
def test_a_planted_flaw_is_priced_within_a_fifth_of_its_true_cost(referee, flaw):
    bots = f"{FLAWED}@flaw={flaw}", "sample:keeper"
    referee("run", *bots, "--series", 1000, "--seed", 5, "--out", "a.db")
    true = abs(referee.json("table", "a.db", "--view", "pairs")["pairs"][0]["advantage"])
    words = f"flawed@flaw={flaw}", "--coach", "keeper", "--max-hands", 4000
    review = referee.json("review", "a.db", *words)
    worst = review["kinds"][0]
    print(f"{flaw}: {worst['cost']:.2f} by review, {true:.2f} by play")
    assert (review["hands"], worst["kind"], worst["count"]) == (4000, flaw, review["differing"])
    assert worst["cost"] == pytest.approx(true, rel=0.2)
