"""Pages get hands, faults, logs and the seed through the gate, and it holds secret ones back."""

import ast
import re
import zlib
from contextlib import closing
from sqlite3 import connect

from referee import api
from referee.display.pages import feedback, page
from referee.results.gate import ORGANISER, PUBLIC, Gate
from referee.schedule.designs import Gauntlet
from referee.store.reader import open_results
from referee.store.records import HandId
from tests.display.pages.test_page import BRIEF, words
from tests.display.pages.test_privacy import data
from tests.leaky_league import unplay
from tests.stored_runs import store
from tests.support import ROOT
from tests.test_architecture import imports, nodes_of

THREE = dict.fromkeys("abc", 1)
SOURCE = ROOT / "referee"
PAGES = [*SOURCE.glob("display/pages/**/*.py"), *SOURCE.glob("site/pages/**/*.py")]
PAGES += [SOURCE / "display/terminal/review.py"]
READERS = {"hand", "hands", "series_hands", "faults", "log", "logs", "matches_logged"}
GUARDED = tuple(f"referee.results.{name}" for name in ("hands", "luck.weighing"))
# The `hand` of an ink is some cards drawn, and that of a snapshot is a finished page.
MAY_BE_ASKED = r"gate$|^Gate\(|^ink$|\bsnapshot$"
HARMLESS = {"FaultTally", "Incident", "Frame", "Replay", "Swing", "series_searched"}


def test_no_page_reads_around_the_gate():
    assert len(PAGES) > 10
    for path in PAGES:
        taken = {name.split(".")[-1] for name in imports(path) if name.startswith(GUARDED)}
        assert taken <= HARMLESS, path
        called = [node.func for node in nodes_of(path) if isinstance(node, ast.Call)]
        for node in nodes_of(path):
            if isinstance(node, ast.Attribute) and (
                node.attr == "seed" or (node.attr in READERS and node in called)
            ):
                assert re.search(MAY_BE_ASKED, ast.unparse(node.value)), (
                    path,
                    node.lineno,
                )
    around = re.compile(rf"\.seed\b|\.({'|'.join(READERS)})\(")
    assert [path for path in SOURCE.rglob("*.html") if around.search(path.read_text("utf-8"))] == []


def talkative(path, **settings):
    """Each bot crashes in every hand, and whatever it writes names the bot and the match."""
    store(path, THREE, BRIEF, crashes=THREE, **settings)
    with open_results(path) as results:
        matches = [*map(results.match, results.match_ids())]
    with closing(connect(path)) as database, database:
        for match in matches:
            for seat, entry in enumerate(match.entries):
                mark = f"{'abc'[entry]}{match.id}"
                log = entry, match.id, zlib.compress(f"LOG-{mark}".encode())
                database.execute("INSERT INTO logs (bot, match, log) VALUES (?, ?, ?)", log)
                database.execute(
                    "UPDATE faults SET fault = json_set(fault, '$.detail', ?)"
                    " WHERE (match, seat) = (?, ?)",
                    (f"SAID-{mark}", match.id, seat),
                )
    return path


def marks(kind, text):
    return set(re.findall(rf"{kind}-(\w+)", text))


def embedded(text):
    return {int(hand.split(".")[0]) for hand in (data(text, "films") or {"hands": []})["hands"]}


def test_no_page_tells_of_a_secret_deal_or_quotes_a_bot_that_has_seen_one(referee, tmp_path):
    """a and c have played match 2 but not its twin. Then b and c played 4 and 5, and a and b 1."""
    path = talkative(tmp_path / "r.db", matches=[0, 2, 4, 5, 1])
    with open_results(path) as results:
        pages = {name: feedback.render(results, name) for name in THREE}
    quotable = {"a": {"a0"}, "b": {"b0", "b1", "b4", "b5"}, "c": set()}
    assert {name: marks("LOG", text) for name, text in pages.items()} == quotable
    assert [marks("SAID", text) for text in pages.values()] == [{"a0"}, {"b0"}, set()]
    assert [embedded(text) for text in pages.values()] == [{0}, {0}, {4}]

    why = "Hand 2.0.0 is left out, because another seating has still to play its deal."
    assert referee("report", "r.db", "--logs", "--hand=2.0.0", "--hand=5.0.0").stderr == why + "\n"
    report = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert why in words(report)
    assert {0, 5} <= embedded(report) <= {0, 1, 4, 5}
    assert {"a0", "b5"} <= marks("SAID", report) <= quotable["a"] | quotable["b"]
    assert not any("seed-1" in text or "Hand 2.0.0," in text for text in (report, *pages.values()))


def test_no_page_tells_of_the_deals_that_a_gauntlet_keeps_unless_a_hand_is_named(tmp_path):
    design = Gauntlet((2, 3), field=(2,), field_names=("c",))
    with open_results(talkative(tmp_path / "r.db", design=design)) as results:
        pages = [page.render(results, [], with_logs=logs) for logs in (False, True)]
        pages += [feedback.render(results, name) for name in "ab"]
        asked = page.render(results, [HandId(1, 0, 0)])
        assert not Gate(results, PUBLIC).watchable(results.summaries())
    for text in pages:
        assert not embedded(text)
        assert not re.search(r"seed-1|LOG-|SAID-|Hand \d+\.\d", text)
    assert [*data(asked, "films")["hands"]] == ["1.0.0"]


def test_a_fresh_start_frees_a_gauntlets_earlier_deals(referee):
    referee.write("t.toml", "rules.hands = 1\n")
    field = ["--against=sample:dump", "--rules=t.toml", "--series=2", "--seed=1"]
    assert referee.json("gauntlet", "sample:keeper", *field, "--out=r.db")["seed"] is None
    assert referee.json("table", "r.db", "--only=keeper")["seed"] is None
    assert referee.json("update", "r.db", "--fresh")["seed"] is None
    assert referee.json("table", "r.db", "--round=1")["seed"] == "1"
    with open_results(referee.folder / "r.db") as results:
        assert not embedded(page.render(results, []))
        results.go_back_to(1)
        assert embedded(page.render(results, []))


def test_a_seed_is_null_while_matches_are_left(referee, tmp_path):
    part = store(tmp_path / "part.db", THREE, BRIEF, matches=[0])
    whole = store(tmp_path / "whole.db", THREE, BRIEF)
    assert [api.load(path).summary()["seed"] for path in (part, whole)] == [None, "seed-1"]
    for style in ("json", "csv", "text", "markdown", "html"):
        assert "seed-1" not in referee("table", part, "--format", style).stdout


def test_no_page_shows_a_chosen_seed_from_which_later_rounds_follow(referee):
    referee("run", "sample:keeper", "sample:dump", "--series=1", "--seed=CHOSEN", "--out=r.db")
    with open_results(referee.folder / "r.db") as results:
        assert Gate(results, PUBLIC).seed is None
        assert "CHOSEN" not in page.render(results, [])
    later = referee.json("update", "r.db", "--fresh")["seed"]
    with open_results(referee.folder / "r.db") as results:
        assert later in page.render(results, [])


def test_a_gauntlets_old_hands_are_secret_until_a_new_candidate_has_played_them(referee, tmp_path):
    def shown():
        with open_results(path) as results:
            gate = Gate(results, ORGANISER).with_kept_deals()
            return {one.match.round for one in gate.watchable(results.summaries())}

    path = tmp_path / "r.db"
    referee.write("t.toml", "rules.hands = 1\n")
    field = ["--against=sample:dump", "--rules=t.toml", "--series=2"]
    referee("gauntlet", "sample:keeper", *field, "--out=r.db")
    referee("update", "r.db", "--add=sample:random")
    assert shown() == {1, 2}
    unplay(path, "id = (SELECT max(id) FROM matches)")
    assert shown() == set()
