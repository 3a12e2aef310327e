"""`referee audit` on leagues of real bots."""

import csv
import shutil

import pytest

from referee.bots.manifest import Bot
from tests import simulated_rounds
from tests.results.simulation import plan_for
from tests.support import ROOT, Referee

BOTS = ROOT / "tests" / "broken_bots"
KEEPER = (ROOT / "sample_bots" / "keeper" / "bot.py").read_text()
OWN = KEEPER.replace("RANKS.index(rank_of(card))", "-view.value(card)")
RENAMED = OWN.replace("suits", "colours").replace("merit", "worth")
DUMP = (ROOT / "sample_bots" / "dump" / "bot.py").read_text() + "# mine\n"


@pytest.fixture(scope="module")
def league(tmp_path_factory):
    referee = Referee(tmp_path_factory.mktemp("audit"))
    for name, code in {"ann": OWN, "bob": RENAMED, "cy": DUMP, "=di": DUMP}.items():
        referee.write(f"{name}.py", code)
    referee("new", "kit")
    referee("run", "*.py", "kit", "--series=3", "--seed=1", "--out=r.db")
    return referee


def test_copies_are_found_by_files_and_by_play(league):
    found = league.json("audit", "r.db")
    copies = [({*one["bots"]}, one["same_files"], one["agreement"]) for one in found["copies"]]
    assert copies == [({"cy", "=di"}, True, 1), ({"ann", "bob"}, False, 1)]
    assert all(100 <= one["positions"] <= 500 for one in found["copies"])
    assert found["unchanged"] == [{"bot": "kit", "sample": "keeper"}]
    assert found["lopsided"] == []
    assert found["unchecked"] == {"never_met": 0, "few_positions": 0, "gaps": 0}


def test_every_format_shows_the_evidence(league):
    for style in ("text", "markdown", "html"):
        shown = league("audit", "r.db", "--format", style).stdout
        assert all(word in shown for word in ("ann", "100.0%", "keeper", "proof"))
    rows = list(csv.DictReader(league("audit", "r.db", "--format=csv").stdout.splitlines()))
    assert [row["finding"] for row in rows] == ["copies", "copies", "unchanged"]
    assert {rows[0]["bot"], rows[0]["other"]} == {"cy", "'=di"}


def test_format_1_can_be_audited(referee):
    shutil.copy(ROOT / "tests" / "fixtures" / "format-1.db", referee.folder)
    found = referee.json("audit", "format-1.db")
    assert found["unchanged"]
    assert found["copies"] == found["lopsided"] == []


def test_each_round_has_its_own_versions_and_few_positions_give_no_agreement(referee):
    referee.write("ann.py", OWN)
    referee.write("bob.py", OWN)
    referee.write("t.toml", 'bots = ["*.py"]\nseries = 1\n[rules]\nhands = 2\n')
    referee("run", "t.toml", "--seed=1", "--out=r.db")
    referee.write("bob.py", DUMP)
    referee("update", "r.db")
    assert referee.json("audit", "r.db")["copies"] == []
    [pair] = referee.json("audit", "r.db", "--round=1")["copies"]
    assert (pair["same_files"], pair["agreement"]) == (True, None)
    assert 0 < pair["positions"] < 100
    assert "no round 3" in referee("audit", "r.db", "--round=3", status=2).stderr


def test_copies_that_never_met_are_found_by_their_files(referee, tmp_path):
    plan, path = plan_for(1200, 2, opponents=4, series=2), tmp_path / "r.db"
    codes = {7: "ours", 1150: "ours"} | dict.fromkeys(range(100, 1100), "leaked")
    bots = [
        Bot(f"bot{e}", "script", f"/{e}.py", (), likeness=codes.get(e, str(e))) for e in plan.lineup
    ]
    simulated_rounds.begin(path, plan, bots)
    found = referee.json("audit", path)
    pairs = [["bot7", "bot1150"], *(["bot100", f"bot{e}"] for e in range(101, 1100))]
    assert [one["bots"] for one in found["copies"]] == pairs
    assert found["unchecked"] == {"never_met": 719_400, "few_positions": 0, "gaps": 0}
    said = " ".join(referee("audit", path).stdout.split())
    assert "719,400 pairs never met" in said
    assert "beside the first" in said


def test_the_moves_of_a_stand_in_are_not_choices(referee):
    for name in ("ann", "bob"):
        referee.write(f"{name}.py", "from referee.bot import run\nrun(lambda view: 1 / 0)\n")
    referee("run", "*.py", "--series=1", "--seed=1", "--out=r.db")
    assert referee.json("audit", "r.db")["copies"][0]["positions"] == 0


def test_deals_that_are_not_duplicate_give_no_positions(referee):
    referee.write("ann.py", OWN)
    referee.write("bob.py", OWN)
    referee.write("t.toml", 'bots = ["*.py"]\nduplicate = false\nseries = 1\n')
    referee("run", "t.toml", "--out=r.db")
    assert referee.json("audit", "r.db")["copies"][0]["positions"] == 0


@pytest.mark.slow
def test_a_bot_that_throws_its_hands_to_a_friend_is_found(referee):
    pair = [BOTS / "signals_a_friend.py", BOTS / "throws_to_a_friend.py"]
    others = ["sample:random", "sample:dump", "sample:keeper"]
    referee("run", *pair, *others, "--seed=1", "--out=r.db")
    [found] = referee.json("audit", "r.db")["lopsided"]
    assert (found["bot"], found["other"]) == ("signals_a_friend", "throws_to_a_friend")
    assert found["advantage"] > found["expected"] + 10


@pytest.mark.slow
def test_the_samples_are_neither_alike_nor_lopsided(referee):
    for name in ("random", "dump", "keeper", "tracker"):
        code = (ROOT / "sample_bots" / name / "bot.py").read_text()
        referee.write(f"my_{name}.py", code + "# mine\n")
    referee("run", "*.py", "--series=100", "--seed=1", "--out=r.db")
    found = referee.json("audit", "r.db")
    assert found["copies"] == found["unchanged"] == found["lopsided"] == []
