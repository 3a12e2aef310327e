import csv
import re

import pytest

from referee import api
from referee.game.presets import resolve
from referee.results.luck.review import Cost, kind_of, situations_of
from tests.stored_runs import store
from tests.support import ROOT, Referee, require_programs

FLAWED = ROOT / "tests" / "broken_bots" / "flawed.py"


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


@pytest.mark.slow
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
    assert (review["unit"], suit["cost"], suit["verdict"]) == (
        "share",
        pytest.approx(1),
        "weakness",
    )
    assert "Naming suits is a weakness, and makes up about 100% of the difference." in text
    assert "In all, keeper chooses better than you." in text
    assert "points a hand" not in text
    assert "hindsight" in text
    assert "Your play when a rival is nearly out" in text
    assert "Your rival held" in " ".join(text.split())
    example = suit["examples"][0]
    assert f"referee replay a.db {example['id']} --as flawed@flaw=suit --move " in text
    shown = league("replay", "a.db", example["id"], "--as", "flawed@flaw=suit").stdout
    assert re.search(rf"^ *{example['move_number']}\b.*{example['move'][:2]}", shown, re.M)


@pytest.mark.parametrize(
    ("cost", "low", "high", "verdict"),
    [
        (0.5, 0.1, 0.9, "weakness"),
        (-0.5, -0.9, -0.1, "strength"),
        (0.5, -0.1, 1.1, "unclear"),
        (0.0, 0.0, 0.0, "unclear"),
        (1.0, None, None, "unclear"),
    ],
)
def test_a_verdict_needs_an_interval_that_is_clear_of_nothing(cost, low, high, verdict):
    assert Cost(1, cost, low, high, []).verdict == verdict


@pytest.mark.parametrize("most", [1, pytest.param(25, marks=pytest.mark.slow)])
def test_max_hands_can_end_within_a_series(league, most):
    words = "review", "a.db", "random", "--coach", "sample:dump", "--jobs", 1, "--format", "csv"
    review = league.json(*words[:-2], "--max-hands", most)
    assert (review["hands"], review["low"] is None) == (most, most == 1)
    reviewed = {one["id"] for kind in review["kinds"] for one in kind["examples"]}
    assert 0 < len(reviewed) <= most
    if most > 1:
        some, every = (
            {row["id"] for row in csv.DictReader(league(*words, *more).stdout.splitlines())}
            for more in (["--max-hands", most], [])
        )
        beyond = {f"0.1.{n}" for n in range(3, 10)} | {f"1.1.{n}" for n in range(2, 10)}
        assert some == every - beyond != every


def test_where_each_situation_begins():
    rules = resolve("classic")
    assert situations_of(rules, held=7, fewest=3, stock=1) == ["other"]
    all_three = ["rival_nearly_out", "big_hand", "empty_stock"]
    assert situations_of(rules, held=8, fewest=2, stock=0) == all_three


@pytest.mark.slow
def test_situations_add_up_from_the_decisions_and_examples_are_mistakes(league):
    words = "review", "a.db", "random", "--coach", "sample:dump", "--jobs", 1
    review = league.json(*words)
    lines = league(*words, "--format", "csv").stdout.splitlines()
    assert lines[0] == "id,move_number,kind,move,coach,cost,held,fewest,stock"
    rows = list(csv.DictReader(lines))
    assert len(rows) == review["differing"]
    assert sum(abs(kind["cost"]) for kind in review["kinds"]) == pytest.approx(1)
    for part in review["situations"]:
        costs = [
            float(row["cost"])
            for row in rows
            if part["situation"]
            in situations_of(resolve(), *(int(row[key]) for key in ("held", "fewest", "stock")))
        ]
        assert part["count"] == len(costs) == sum(kind["count"] for kind in part["kinds"])
        assert part["cost"] == pytest.approx(sum(costs) / review["hands"])
        assert part["low"] <= part["cost"] <= part["high"]
        worst = sorted((cost for cost in costs if cost > 0), reverse=True)[:3]
        assert [one["cost"] for one in part["examples"]] == worst
    example = review["kinds"][0]["examples"][0]
    view = api.load(league.folder / "a.db").game(example["id"], example["move_number"]).view()
    assert (example["held"], example["stock"]) == (len(view.hand), view.stock)
    assert example["rivals"] == [view.counts[1 - view.seat]] == [example["fewest"]]


@pytest.mark.slow
def test_csv_can_have_a_row_for_each_kind_and_the_page_has_situations(league):
    words = "review", "a.db", "random", "--coach", "sample:dump", "--format"
    assert league(*words, "csv", "--kinds").stdout.startswith("kind,count,cost,low,high\n")
    assert "Your play when a rival is nearly out" in league(*words, "html").stdout


@pytest.mark.slow
def test_a_coach_with_a_fault_stops_the_review(league):
    league.write("broken.py", "from referee.bot import run\nrun(lambda view: 1 / 0)")
    said = league("review", "a.db", "random", "--coach", "broken.py", status=1).stderr
    assert "the coach broken had a fault" in said
    assert "ZeroDivisionError" in said


@pytest.mark.slow
def test_a_bots_faults_are_passed_over_and_no_rule_is_ignored(referee):
    rules = resolve("last-card", 2, {"play_after_draw": True, "play_drawn_only": True})
    store(referee.folder / "a.db", {"a": 1, "b": 0}, rules, crashes={"a": 0.05}, series=1)
    text = referee("review", "a.db", "a", "--coach", "sample:keeper").stdout
    assert "play_drawn_only" not in text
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
def test_two_planted_flaws_are_weaknesses_in_the_order_of_their_cost_in_play(referee):
    both = "flawed@flaw=suit-wild"
    alone = f"{FLAWED}@flaw=suit", f"{FLAWED}@flaw=wild"
    gaps = []
    for number, bot in enumerate(alone):
        referee("run", bot, "sample:keeper", "--series", 50, "--seed", 5, "--out", f"{number}.db")
        pair = referee.json("table", f"{number}.db", "--view", "pairs")["pairs"][0]
        gaps.append(abs(pair["advantage"]))
    bots = f"{FLAWED}@flaw=suit-wild", "sample:keeper"
    referee("run", *bots, "--series", 50, "--seed", 5, "--out", "a.db")
    kinds = referee.json("review", "a.db", both, "--coach", "keeper")["kinds"]
    found = {one["kind"]: one for one in kinds}
    assert found["suit"]["verdict"] == found["wild"]["verdict"] == "weakness"
    assert gaps[0] > gaps[1]
    assert found["suit"]["cost"] > found["wild"]["cost"]
