"""Who gets to see what: in feedback, in the report and in a public copy, across rounds."""

import json
import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from referee.bots.manifest import Excluded
from referee.display.pages import feedback
from referee.errors import BadInput
from referee.game.presets import resolve
from referee.schedule.designs import Duel
from referee.store.reader import open_results
from tests import leaky_league
from tests.display.pages.test_page import BRIEF, TWO, words
from tests.leaky_league import MARKS, alter, as_if_confined, marks_in, unplay
from tests.stored_runs import store
from tests.support import ROOT, Referee

ANNS = {"ANN-LOG", "ANN-MOVE", "ANN-REASON", "ANN-OUTPUT"}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ORGANISER")
    leaky_league.play(Referee(folder))
    return folder / "r.db"


@pytest.fixture
def league(original, tmp_path):
    return shutil.copy(original, tmp_path / "r.db")


def pages_in(folder):
    return {path.stem: path.read_text(encoding="utf-8") for path in folder.iterdir()}


def data(page, name):
    found = re.search(f'id="{name}">(.*?)</script>', page)
    return found and json.loads(found[1])


def test_each_entrant_sees_their_own_words_alone(referee, league, tmp_path):
    as_if_confined(league)
    referee("feedback", "r.db", "--out=out")
    pages = pages_in(tmp_path / "out")
    assert {name: marks_in(page) for name, page in pages.items()} == {
        "ann": ANNS,
        "bob": {"BOB-LOG", "BOB-SOURCE"},
        "cat": {"CAT-SOURCE"},
        "eve": {"EVE-LOG"},
        "dump": set(),
    }
    table = referee.json("table", "r.db")
    assert not any("ORGANISER" in page or table["seed"] in page for page in pages.values())
    for bot in table["standings"]:
        said = words(pages[bot["bot"]])
        assert f"{bot['bot']} ranks {bot['rank']} of 4" in said
        assert f"{bot['low']:z.2f} to {bot['high']:z.2f}" in said
        assert [len(rows) for rows in data(pages[bot["bot"]], "gaps")["met"].values()] == [3]
    assert "cat was excluded" in words(pages["cat"])
    assert "newest version was rejected" in words(pages["ann"])
    with open_results(league) as results:
        assert feedback.render(results, "bob") == pages["bob"]
        with pytest.raises(BadInput, match="BOB"):
            feedback.render(results, "BOB")


def test_a_rivals_fault_in_a_shared_hand_is_told_by_its_kind_alone(tmp_path):
    path = store(tmp_path / "r.db", TWO, BRIEF, crashes={"good": 1, "bad": 1})
    alter(
        path,
        "UPDATE faults SET fault = json_set(fault, '$.detail', 'ENTRY-' ||"
        " (SELECT json_extract(entries, '$[' || seat || ']') FROM matches"
        " WHERE matches.id = faults.match))",
    )
    with open_results(path) as results:
        hands = data(feedback.render(results, "good"), "films")["hands"].values()
    told = {said for hand in hands for move in hand["moves"] for _, said in move[4]}
    assert told == {"crash: ENTRY-0", "crash"}


def test_feedback_holds_no_card_that_is_still_to_be_played(referee, league, tmp_path):
    unplay(league, "round = 2 AND seating = 1")
    referee("feedback", "r.db", "--out=out")
    pages = pages_in(tmp_path / "out")
    assert (marks_in(pages["eve"]), data(pages["eve"], "films")) == (set(), None)
    assert "withheld while their deals are still to be played" in words(pages["eve"])
    rounds = {str(hand["match"]): hand["round"] for hand in referee.export("r.db")}
    shown = re.findall(r"(?:Hand |Match |value=\")(\d+)[.,]", "".join(pages.values()))
    assert {rounds[match] for match in shown} == {1}

    def logged_in_round_1():
        with open_results(league) as results:
            results.go_back_to(1)
            return re.findall(r"Match (\d+),", feedback.render(results, "ann"))

    # Had one of them finished after ann's bot saw round 2's cards, it could have printed those.
    late, *_ = logged_in_round_1()
    alter(league, f"UPDATE summaries SET finished = 1000 WHERE id = {late}")
    assert late not in logged_in_round_1() != []


@pytest.mark.parametrize("scoring", ["penalty", "winner"])
def test_the_worst_hands_are_the_biggest_losses_with_the_same_cards(referee, tmp_path, scoring):
    rules = resolve("classic", 2, {"hands": 4, "scoring": scoring})
    store(tmp_path / "r.db", TWO, rules, series=6)
    hands = {hand["id"]: hand for hand in referee.export("r.db")}
    losses = {}
    for hand in hands.values():
        twin = hands[f"{hand['match'] ^ 1}.{hand['series']}.{hand['number']}"]
        seat = hand["bots"].index("bad")
        losses[hand["id"]] = hand["penalties"][seat] - twin["penalties"][seat]
    with open_results(tmp_path / "r.db") as results:
        shown = re.findall(r'value="([\d.]+)"[^>]*>[\d.]+: bad is', feedback.render(results, "bad"))
    assert [losses[hand] for hand in shown] == sorted(losses.values(), reverse=True)[:5]


@pytest.mark.parametrize("settings", [{"matches": []}, {"matches": [0]}, {"design": Duel(1, 99)}])
def test_any_run_has_feedback(tmp_path, settings):
    with open_results(store(tmp_path / "r.db", TWO, BRIEF, **settings)) as results:
        assert re.search("good (ranks|has no)", words(feedback.render(results, "good")))


def test_any_name_gets_a_file_of_its_own_inside_the_folder(referee, tmp_path):
    names = ["../up", "a/b", "a_b", "a#2", "Ann", "ann", "..", "NUL", "index", "李" * 200, "Zoë B"]
    gone = [Excluded(name, f"reason-{n}.") for n, name in enumerate(names)]
    store(tmp_path / "r.db", TWO, BRIEF, excluded=gone)
    said = referee("feedback", "r.db", "--out=out").stdout
    assert {path.name for path in tmp_path.iterdir()} == {"r.db", "out"}
    pages = pages_in(tmp_path / "out")
    assert {stem for stem in pages if "~" not in stem} == {"good", "bad", "a_b", "Zoë B"}
    assert len({stem.casefold() for stem in pages}) == len(names) + 2
    for n, file in enumerate(feedback.file_names(names).values()):
        assert re.findall(r"reason-\d+", pages[file.removesuffix(".html")]) == [f"reason-{n}"]
    assert ".html (for a/b)\n" in said


@pytest.mark.slow
def test_next_week_replaces_feedback_and_nothing_else(referee, league, tmp_path):
    referee("feedback", "r.db", "--out=out", "--round=1")
    first = pages_in(tmp_path / "out")
    assert first.keys() == {"ann", "bob", "cat", "dump"}
    referee("report", "r.db", "--out=out/eve.html")
    before = pages_in(tmp_path / "out")
    assert "never overwritten" in referee("feedback", "r.db", "--out=out", status=2).stderr
    assert pages_in(tmp_path / "out") == before
    (tmp_path / "out/eve.html").rename(tmp_path / "out/report.html")
    assert not referee("feedback", "r.db", "--out=out").stderr
    assert "Autumn, round 2" in pages_in(tmp_path / "out")["ann"]
    assert "eve.html is earlier" in referee("feedback", "r.db", "--out=out", "--round=1").stderr
    assert "takes a folder" in referee("feedback", "r.db", "--out=r.db", status=2).stderr


@pytest.mark.slow
def test_the_report_quotes_no_bot_unless_asked(referee, league, tmp_path):
    def report(*options):
        out = tmp_path / "r.html"
        out.unlink(missing_ok=True)
        referee("report", "r.db", *options)
        return out.read_text(encoding="utf-8")

    assert marks_in(report()) == set()
    assert marks_in(report("--logs")) >= {"ANN-MOVE", "BOB-SOURCE", "CAT-SOURCE"}
    as_if_confined(league)
    page = report()
    assert marks_in(page) == marks_in(report("--round=1")) == set()
    assert all(said in words(page) for said in ("cat excluded", "ann new version rejected"))
    assert marks_in(report("--logs")) >= {*ANNS, "BOB-SOURCE", "CAT-SOURCE"} - {"ANN-LOG"}


def test_the_report_follows_the_rounds(referee, league, tmp_path):
    referee("report", "r.db", "--out=out/2.html")
    referee("report", "r.db", "--out=out/1.html", "--round=1")
    pages = {name: words(page) for name, page in pages_in(tmp_path / "out").items()}
    assert "Autumn, round 2" in pages["2"]
    assert "1 file skipped STRAY.txt" in pages["2"]
    assert not re.search(r"Moved|\beve\b", pages["1"])
    for bot in referee.json("table", "r.db")["standings"]:
        gain = bot["previous_rank"] and bot["previous_rank"] - bot["rank"]
        moved = {None: "new", 0: "="}.get(gain) or f"{gain:+}"
        assert f"{bot['rank']} {bot['bot']} 1 {moved} " in pages["2"]
    assert "only rounds 1 to 2" in referee("report", "r.db", "--round=3", status=2).stderr


def test_logs_and_faults_span_the_rounds(referee, league):
    as_if_confined(league)
    hands = [hand for hand in referee.export("r.db") if "ann" in hand["bots"]]
    said = referee("logs", "r.db", "ann").stdout
    assert re.findall(r"--- match (\d+)", said) == [*{str(hand["match"]): 0 for hand in hands}]
    assert marks_in(said) == ANNS
    faulty = [h for h in hands if any(h["bots"][f["seat"]] == "ann" for f in h["faults"])]
    for last in (1, 2):
        table = referee.json("table", "r.db", "--view=faults", "--bot=ann", f"--round={last}")
        expected = [hand["id"] for hand in faulty if hand["round"] <= last]
        assert [fault["hand"] for fault in table["faults"]] == expected != []


def test_a_public_copy_holds_the_play_and_nothing_private(referee, league, tmp_path):
    as_if_confined(league)
    referee("export", "r.db", "--public=site/p.db")
    private = ["ANN-MOVE", "ANN-REASON", "ANN-OUTPUT", "BOB-SOURCE", "CAT-SOURCE", "ORGANISER"]
    private += ["PROGRAM", "STRAY", "EXTRA", "uploads/", "t.toml", "{python}"]
    assert [mark for mark in private if mark.encode() not in league.read_bytes()] == []
    (copy,) = (tmp_path / "site").iterdir()
    assert [mark for mark in private + MARKS if mark.encode() in copy.read_bytes()] == []
    with closing(sqlite3.connect(copy)) as database:  # logs are compressed
        assert not database.execute("SELECT 1 FROM logs").fetchall()
        assert not database.execute("SELECT 1 FROM entries WHERE written NOT NULL").fetchall()
    for number in ("1", "2"):
        was, now = (referee.json("table", f, "--round", number) for f in (league, copy))
        differ = {key for key in was if was[key] != now[key]}
        assert differ == {"results", "excluded", "turned_away", "skipped"}
    assert referee("verify", copy).stdout == referee("verify", league).stdout
    faulty = next(hand for hand in referee.export(copy) if hand["faults"])
    assert "details withheld" in referee("replay", copy, faulty["id"]).stdout
    referee("report", copy)
    for command in (
        ["replay", "0.0.0", "--into=ann"],
        ["logs", "ann"],
        ["feedback", "--out=f"],
        ["resume"],
        ["update"],
    ):
        assert "a public copy" in referee(command[0], copy, *command[1:], status=2).stderr
    assert "never overwritten" in referee("export", "r.db", "--public=r.db", status=2).stderr


def test_a_round_in_play_is_not_published(referee, tmp_path):
    store(tmp_path / "r.db", TWO, BRIEF, matches=[0])
    assert "round 1 is unfinished" in referee("export", "r.db", "--public=p.db", status=2).stderr
    assert not list(tmp_path.glob("*p.db*"))


def test_a_format_1_file_can_be_published(referee, tmp_path):
    shutil.copy(ROOT / "tests/fixtures/format-1.db", tmp_path / "r.db")
    referee("export", "r.db", "--public=p.db")
    assert b"resign" in (tmp_path / "r.db").read_bytes()
    assert b"resign" not in (tmp_path / "p.db").read_bytes()
    assert referee("verify", "p.db").stdout == referee("verify", "r.db").stdout
    assert referee.json("table", "p.db")["standings"] == referee.json("table", "r.db")["standings"]
    assert "sloppy.html" in referee("feedback", "r.db", "--out=out").stdout
