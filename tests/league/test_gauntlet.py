import csv
import io

import pytest

from referee.store.reader import open_results
from tests.hosted import entry
from tests.support import ROOT, require_programs

BRIEF = ["--rules", "brief.toml", "--seed", "1", "--series", "3"]


@pytest.fixture(autouse=True)
def _brief(referee):
    referee.write("brief.toml", "rules.hands = 2")


def by_name(table):
    return {bot["bot"]: bot for bot in table["standings"]}


@pytest.mark.parametrize("size", [2, 3])
def test_candidates_meet_the_field_alone_on_the_same_deals_and_twins_tie(referee, size):
    field = ["--against=sample:random", "--against=sample:dump"]
    bots = ["sample:keeper", "sample:keeper", "sample:tracker"]
    table = referee.json("gauntlet", *bots, *field, *BRIEF, "--table-size", size, "--out=r.db")
    assert table == referee.json("table", "r.db")
    first, twin, other = (by_name(table)[name] for name in ("keeper", "keeper#2", "tracker"))
    assert (len(table["standings"]), twin["mean"], twin["gap"]) == (3, first["mean"], 0)
    assert other["gap"] == pytest.approx(first["mean"] - other["mean"])
    assert other["gap_low"] < other["gap"] < other["gap_high"]

    hands, deals = referee.export("r.db"), []
    for name, bot in by_name(table).items():
        own = [(hand, hand["bots"].index(name)) for hand in hands if name in hand["bots"]]
        assert all({*hand["bots"]} - {name} <= {"random", "dump"} for hand, _ in own)
        deals.append(sorted((hand["dealt"], seat) for hand, seat in own))
        leads = [(sum(h["scores"]) - size * h["scores"][seat]) / (size - 1) for h, seat in own]
        assert bot["advantage"] == pytest.approx(sum(leads) / len(leads))
    assert deals[0] == deals[1] == deals[2]
    referee("verify", "r.db")


@pytest.mark.slow
def test_a_candidate_added_later_plays_only_its_own_hands_on_the_same_deals(referee):
    referee("gauntlet", "sample:random", "--against=sample:dump", *BRIEF, "--out=r.db")
    referee("report", "r.db", "--out=one.html")
    assert referee.json("update", "r.db", "--series=14")["played"] == 11 * 4
    referee.write("twin.py", (ROOT / "sample_bots/random/bot.py").read_text())
    table = referee.json("update", "r.db", "--add", "twin.py")
    assert (table["played"], table["seed"], by_name(table)["twin"]["gap"]) == (14 * 4, None, 0)
    assert list(by_name(referee.json("table", "r.db", "--only=twin"))) == ["twin"]
    assert "cannot" in referee("update", "r.db", "--settle=1", status=2).stderr
    fresh = referee.json("update", "r.db", "--fresh")
    assert (fresh["played"], by_name(fresh)["twin"]["gap"]) == (112, 0)
    with open_results(referee.folder / "r.db") as results:
        assert [one.seed == "1" for one in results.rounds.values()] == [True, True, True, False]
    referee("verify", "r.db")


@pytest.mark.slow
def test_a_teacher_gets_a_gradebook_and_pages_without_the_seed(referee):
    require_programs("bwrap")
    entry(referee.folder / "class" / "amy", "good")
    entry(referee.folder / "class" / "bob", "quits exit start")
    entry(referee.folder / "class" / "cat", "quits exit turn")
    gauntlet = ["gauntlet", "class/*", "--against=sample:dump", "--sandbox", "--rules=brief.toml"]
    shown = referee(*gauntlet, "--series=3", "--out=r.db", "--format=csv").stdout
    verdicts = {row["bot"]: row["verdict"] for row in csv.DictReader(io.StringIO(shown))}
    assert verdicts.pop("bob").startswith("excluded: exited with status 3")
    assert (verdicts["cat"], set(verdicts)) == ("worse than the field", {"amy", "cat"})
    referee("report", "r.db")
    referee("feedback", "r.db", "--out=pages")
    pages = [referee.folder / "r.html", *(referee.folder / "pages").iterdir()]
    with open_results(referee.folder / "r.db") as results:
        seed = results.round.seed
    assert (len(pages), any(seed in page.read_text() for page in pages)) == (4, False)
    assert "in use" in referee("export", "r.db", "--public=p.db", status=2).stderr


@pytest.mark.slow
def test_a_small_field_fills_a_larger_table_and_an_interrupted_gauntlet_resumes(referee):
    entry(referee.folder / "bad", "quits exit turn")
    gauntlet = [
        "gauntlet",
        "bad",
        "sample:dump",
        "--against=sample:keeper",
        "--table-size=3",
        *BRIEF,
    ]
    referee(*gauntlet, "--strict", "--out=r.db", status=1)
    assert "UNFINISHED" in referee("table", "r.db").stdout
    assert "played keeper and keeper#2" in " ".join(referee("resume", "r.db").stdout.split())
