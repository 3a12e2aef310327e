"""Who is said to have won a final, in the terminal and in the report."""

import json

import pytest
from msgspec.structs import replace

from referee.display import verdicts
from referee.display.pages.page import render
from referee.display.terminal import league
from referee.display.verdicts.run import prize_title
from referee.league.changes import Host, StartAfresh, StartFinal
from referee.results.findings import findings_of
from referee.results.prizes import Prize
from referee.results.subset import narrow
from referee.store.reader import open_results
from tests.finals import Contest

APART = {"ann": 10, "bob": 20, "cy": 30, "di": 40}


def found_in(path):
    with open_results(path) as results:
        return findings_of(results)


def places(findings):
    return [(prize.place, [bot.bot for bot in prize.bots]) for prize in findings.prizes]


def test_a_winner_is_named_only_once_the_final_has_been_played(tmp_path, monkeypatch):
    monkeypatch.setattr("referee.display.pages.hands.Library.add_league", lambda *_: None)
    contest = Contest(tmp_path / "r.db", APART)

    def shown():
        with open_results(contest.path) as results:
            text, report = league.show(results, "text"), render(results, [])
            return " ".join(text.split()), report, json.loads(league.show(results, "json"))["final"]

    text, report, final = shown()
    assert (final, "Final standings" in text + report) == (False, False)
    contest.apply(StartFinal(2))
    contest.play(4)
    text, report, final = shown()
    assert (final, "Final standings" in text + report) == (False, False)
    assert all("The final is being played" in one for one in (text, report))
    contest.finish_final()
    text, report, final = shown()
    assert final is True
    assert all("Final standings: ann wins" in one for one in (text, report))
    assert all("is surely ahead of every other entrant" in one for one in (text, report))
    assert places(found_in(contest.path)) == [(1, ["ann"]), (2, ["bob"])]


def test_neither_an_earlier_round_nor_a_few_of_the_bots_are_the_final(tmp_path):
    path = Contest(tmp_path / "r.db", APART).play_final()
    for look in (lambda one: one.go_back_to(1), lambda one: narrow(one, [], ["ann"])):
        with open_results(path) as results:
            look(results)
            assert "Final" not in verdicts.of_run(findings_of(results)).headline


@pytest.mark.parametrize(
    ("penalties", "doubt"),
    [
        ([10, 10, 30, 40], ", which could be chance."),
        ([10, 10, 10, 40], " could be as good."),
    ],
)
def test_a_lead_that_could_be_chance_gets_one_sentence(tmp_path, penalties, doubt):
    findings = found_in(
        Contest(tmp_path / "r.db", dict(zip(APART, penalties, strict=True))).play_final()
    )
    headline, [sentence] = verdicts.of_run(findings)
    assert headline == f"Final standings: {findings.standings[0].bot} wins"
    assert "could be chance" in sentence
    assert sentence.endswith(doubt)


def test_baselines_take_no_prize_and_cast_no_doubt_on_one(tmp_path):
    penalties = {"strong": 5, "ann": 20, "twin": 20, "bob": 30, "cy": 40, "di": 50}
    contest = Contest(tmp_path / "r.db", penalties, baselines=["strong", "twin"])
    findings = found_in(contest.play_final())
    assert places(findings) == [(1, ["ann"]), (2, ["bob"]), (3, ["cy"])]
    headline, (lead, note) = verdicts.of_run(findings)
    assert headline == "Final standings: ann wins"
    assert lead.startswith("It leads bob")
    assert "chance" not in lead
    assert note.startswith(("The baseline strong ranks", "The baselines strong and twin rank"))
    assert note.endswith("baselines take no prize.")
    told = [verdicts.of_entry(findings, entry).sentences[0] for entry in (1, 3, 5)]
    assert told[:2] == ["It wins the final.", "It takes 2nd place among the entrants."]
    assert "place" not in told[2]


def test_nobody_wins_a_final_of_baselines(tmp_path):
    path = Contest(tmp_path / "r.db", APART, baselines=APART).play_final()
    headline, [sentence] = verdicts.of_run(found_in(path))
    assert (headline, sentence[:11]) == ("Final standings", "Nobody wins")


def test_a_late_entry_takes_no_prize(tmp_path):
    with open_results(Contest(tmp_path / "r.db", APART).play_final(1)) as results:
        results.plan = replace(results.plan, late={results.find_bot("ann"): 2})
        headline, sentences = verdicts.of_run(findings_of(results))
    assert headline == "Final standings: bob wins"
    assert sentences[-1] == "ann handed in after the final, and so can take no prize."


def test_equal_means_share_a_place_and_use_up_the_next(tmp_path):
    contest = Contest(tmp_path / "r.db", APART | {"bob": 10}, noise=0)
    findings = found_in(contest.play_final())
    assert places(findings) == [(1, ["ann", "bob"]), (3, ["cy"])]
    assert verdicts.of_run(findings).headline == "Final standings: ann and bob share first place"
    assert [*map(prize_title, findings.prizes)] == ["Joint winners", "3rd place"]


def test_places_are_written_in_english():
    titles = [prize_title(Prize(place, [None], None, [])) for place in (2, 4, 11, 12, 21, 113)]
    assert [title.split()[0] for title in titles] == ["2nd", "4th", "11th", "12th", "21st", "113th"]


def test_only_a_contest_has_no_round_in_its_title(tmp_path):
    contest = Contest(tmp_path / "r.db", APART)
    for change, title in ((StartAfresh(), "cs101, round 2"), (Host(), "cs101")):
        contest.apply(change)
        with open_results(contest.path) as results:
            assert verdicts.title(results) == league.show(results, "text").splitlines()[0] == title
