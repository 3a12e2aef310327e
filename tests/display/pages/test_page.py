"""The command, and what the page says."""

import html
import re
import sqlite3
from contextlib import closing

import pytest

from referee.bots.manifest import Excluded
from referee.display.pages import hands
from referee.display.pages.page import render
from referee.display.pages.templating import cuts
from referee.game.presets import resolve
from referee.host.sandbox import Sandbox
from referee.results import gate
from referee.schedule.designs import Duel
from referee.store.reader import open_results
from referee.store.records import HandId
from tests.stored_runs import store

TWO = {"good": 0, "bad": 1}
BRIEF = resolve("classic", 2, {"hands": 2})
LONG = {"series": 40, "series_per_match": 20}


def page_of(path):
    with open_results(path) as results:
        return render(results, [])


def words(page):
    prose = re.sub(r"<(script|style).*?</\1>|<[^>]*>", " ", page, flags=re.DOTALL)
    return " ".join(html.unescape(prose).split())


def test_the_page_goes_beside_the_results_and_replaces_only_a_report(referee, tmp_path):
    store(tmp_path / "Café runs" / "r.db", TWO, BRIEF)
    assert referee("report", "Café runs/r.db").stdout == "Café runs/r.html\n"
    written = (tmp_path / "Café runs" / "r.html").read_bytes()
    assert written == page_of(tmp_path / "Café runs" / "r.db").encode()
    referee("report", "Café runs/r.db", "--hand=0.0.0")
    assert b"Chosen by the organiser" in (tmp_path / "Café runs" / "r.html").read_bytes()
    referee("feedback", "Café runs/r.db", "--out=own")
    referee.write("mine.html", "<p>Mine</p>")
    (tmp_path / "link.html").symlink_to("Café runs/r.html")
    for other in ("mine.html", "link.html", "own/good.html", "Café runs/r.db"):
        before = (tmp_path / other).read_bytes()
        refusal = referee("report", "Café runs/r.db", "--out", other, status=2).stderr
        assert "never overwritten" in refusal
        assert (tmp_path / other).read_bytes() == before
    assert not list(tmp_path.rglob("*.new"))


@pytest.mark.slow
def test_no_page_gives_advice_that_only_the_organiser_can_follow(referee):
    referee.write("slow.py", "from referee.bot import run\nrun(lambda view: sum(range(10**12)))")
    referee.write("needy/bot.py", "import absent")
    referee.write("needy/requirements.txt", "absent")
    limits = "[limits]\nmove_ms = 50\nbank_ms = 0\nfaults_per_match = 1"
    referee.write("t.toml", f'bots = ["slow.py", "needy", "sample:dump"]\nseries = 1\n{limits}')
    said = referee("run", "t.toml", "--out=r.db")
    assert "--install-requirements" in said.stdout + said.stderr
    assert "--move-ms" in referee("table", "r.db", "--view=faults").stdout
    referee("report", "r.db", "--logs")
    referee("feedback", "r.db", "--out=.")
    report, slow, needy = (
        words((referee.folder / f"{name}.html").read_text().split('<details id="commands">')[0])
        for name in ("r", "slow", "needy")
    )
    assert "timeout" in slow
    assert "requirements.txt was not installed" in needy
    assert not re.findall(r"--[a-z]+|tournament file", report + slow + needy)


def test_a_reports_commands_are_all_folded_away(tmp_path):
    path = store(tmp_path / "r.db", TWO, BRIEF, crashes={"bad": 0.2})
    with open_results(path) as results:
        page = render(results, [HandId(0, 0, 0)])
    shown, folded = page.split('<details id="commands">')
    assert "crash" in words(shown)
    assert not re.findall(r"--[a-z]+|referee \w+ r\.db", words(shown))
    assert "referee table r.db --view=faults --bot NAME" in words(folded)


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--hand", "9.9.9"], "there is no hand 9.9.9"), (["--out", "r.db/x.html"], "r.db/x.html")],
)
def test_bad_input_leaves_no_file(referee, tmp_path, options, message):
    store(tmp_path / "r.db", TWO, BRIEF)
    assert message in referee("report", "r.db", *options, status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["r.db"]


def test_a_damaged_hand_is_reported(referee, tmp_path):
    with closing(sqlite3.connect(store(tmp_path / "r.db", TWO, BRIEF))) as database, database:
        database.execute("UPDATE hands SET events = x'00'")
    assert "damaged" in referee("report", "r.db", status=2).stderr
    assert not (tmp_path / "r.html").exists()


@pytest.mark.parametrize(
    ("bots", "settings", "said"),
    [
        (TWO, LONG, "good wins It leads bad by"),
        (TWO, LONG | {"matches": [0, 1, 2]}, "Unfinished good leads so far"),
        (TWO, {}, "is first, but it could be chance"),
        (TWO, {"matches": [0]}, "Too few series have been played"),
        (TWO, {"matches": []}, "No match has finished yet"),
        ({"one": 0, "twin": 0}, {}, "one and twin share first place"),
        (TWO, LONG | {"crashes": {"good": 0.01}}, "faults, good would lead."),
        (TWO, LONG | {"design": Duel(1, 10_000)}, "good is better than bad by"),
        (TWO, {"crashes": {"bad": 1}}, "bad 6 crash sat out 2 hands"),
        ({"one": 0, "twin": 0, "bad": 1}, LONG, "Head to head, the top two were level"),
        (TWO, {"design": Duel(1, 10_000)}, "No verdict on good and bad"),
        (TWO, {"excluded": [Excluded("gone", "build failed")]}, "gone excluded details withheld"),
    ],
)
def test_the_page_says_who_won_and_how_surely(tmp_path, bots, settings, said):
    assert said in words(page_of(store(tmp_path / "r.db", bots, BRIEF, **settings)))


def test_a_duel_is_headlined_by_its_winner(tmp_path, referee):
    path = store(tmp_path / "r.db", {"bad": 1, "good": 0}, BRIEF, design=Duel(1, 10_000), **LONG)
    said = " ".join(referee("table", path).stdout.split())
    (figures,) = re.findall(r"bad is worse than good (by .*? hands)", said)
    page = words(page_of(path))
    assert f"good is better than bad good is better than bad {figures}" in page
    assert "worse" not in page


def test_pairs_that_are_not_told_apart_still_lean(tmp_path):
    page = page_of(store(tmp_path / "r.db", TWO, BRIEF))
    assert re.findall(r'<td class="(\w+) unclear d4"', page) == ["ahead", "behind"]


@pytest.mark.parametrize(
    "endings",
    [
        ["07", "08", "17"],
        ["ann-v1", "ann-v2", "bob-v1", "bob-v2"],
        ["6-final-submission", "12-final-submission"],
    ],
)
def test_similar_names_keep_what_tells_them_apart(endings):
    names = [f"autumn-league-{ending}" for ending in endings]
    assert cuts([*names, "keeper"]) == {
        name: ("autumn-league-", ending) for name, ending in zip(names, endings, strict=True)
    }


def test_a_duel_at_a_larger_table_is_about_its_two_bots(tmp_path):
    bots = {"new": 1, "old": 0.5, "left": 0, "right": 0}
    rules = resolve("classic", 3, {"hands": 2})
    page = page_of(store(tmp_path / "r.db", bots, rules, design=Duel(1, 1000)))
    assert "left" not in words(page[: page.index("</header>")])
    assert "Swings between new and old" in words(page)
    assert "Biggest swings" not in page


def test_the_seed_is_withheld_while_cards_are_still_to_be_dealt(tmp_path):
    # In the sandbox, no later seed follows from one that was chosen.
    settings = {"sandbox": Sandbox()}
    assert "seed-1" in page_of(store(tmp_path / "whole.db", TWO, BRIEF, **settings))
    assert "seed-1" not in page_of(store(tmp_path / "part.db", TWO, BRIEF, matches=[0], **settings))


def test_a_bot_that_faults_does_not_flatten_the_chart(tmp_path):
    bots = TWO | {"broken": 0}
    page = page_of(store(tmp_path / "r.db", bots, BRIEF, crashes={"broken": 1}, series=8))
    assert page.count("off the scale") == 1
    assert page.count("<circle") == 2


@pytest.mark.slow
def test_a_large_league_makes_a_small_page(tmp_path):
    bots = {f"student-{n}": n / 88 for n in range(88)}
    rules = resolve("target", 8, {"hands": 1})
    crashes = dict.fromkeys(bots, 0.05)
    page = page_of(store(tmp_path / "r.db", bots, rules, series=1, max_tables=11, crashes=crashes))
    assert len(page.encode()) < 3_000_000
    assert "These are the first 80 bots" in words(page)
    assert "student-87" in page


def test_hands_past_the_room_for_them_are_left_out_unless_asked_for(tmp_path, monkeypatch):
    monkeypatch.setattr(hands, "_EVENTS_A_SHELF", 1)
    built, replay = [], gate.replay
    monkeypatch.setattr(gate, "replay", lambda *args: built.append(args[1]) or replay(*args))
    with open_results(store(tmp_path / "r.db", TWO, BRIEF)) as results:
        said = words(render(results, [results.find_hand("1.1.1")]))
        assert "This page holds 0 of" in words(render(results, []))
    assert "This page holds 1 of the run's 8 hands" in said
    assert "To keep the page small, it leaves out" in said
    assert list(map(str, built)) == ["1.1.1"]
