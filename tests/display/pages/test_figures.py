"""What the pages and the terminal say of faults, versions and luck."""

import re
from collections import Counter

from referee.display.faces import ORDINARY, UNO
from referee.display.narration import played_by, with_faces
from referee.display.pages.hands import biggest_draw
from referee.game.faults import Fault
from referee.store.reader import open_results
from tests.display.pages.test_page import BRIEF, page_of
from tests.stored_runs import store


def test_hands_won_are_the_bots_own(referee, tmp_path):
    bots, crashes = {"ann": 1, "bob": 0}, {"bob": 0.1}
    path = store(tmp_path / "r.db", bots, series=3, crashes=crashes)
    with open_results(path) as results:
        own, for_it = Counter(), 0
        for summary in results.summaries():
            match = summary.match
            faults = {fault[:3] for fault in results.faults(match.id)}
            for hand in results.hands(match.id):
                if (hand.series, hand.number, hand.winner) in faults:
                    for_it += 1
                elif hand.winner is not None:
                    own[results.names[match.entries[hand.winner]]] += 1
    table = referee.json("table", path)
    assert own["bob"] > 0 < for_it
    assert {bot["bot"]: bot["hands_won"] for bot in table["standings"]} == own
    assert table["no_winner"] == table["hands"] - own.total() - for_it
    shares = re.findall(r'data-label="won".*?>(.*?)<', page_of(path))
    assert shares == [f"{own[name] / 60:.1%}" for name in bots]


def test_a_bot_that_always_crashed_won_nothing(referee, tmp_path):
    path = store(tmp_path / "r.db", {"ann": 1, "bob": 0}, BRIEF, series=6, crashes={"bob": 1})
    bob = referee.json("table", path)["standings"][1]
    assert bob["faults"] == bob["hands"] > bob["hands_won"] == 0
    assert re.search(r"bob .* 0 +0-0-12 ", referee("table", path).stdout)
    page = page_of(path)
    assert re.findall(r'data-label="won".*?>(.*?)<', page)[1] == "0.0%"
    assert re.search(r'href="#hand-[\d.]+-move-[1-9]\d*">Watch', page)


def test_unos_cards_are_explained_in_a_fault():
    fault = Fault("illegal", '"4H" is not a legal move', legal=["WC:S!", "draw"], got="4H")
    seen = with_faces(fault, UNO)
    assert seen.detail == '"4H" (R4) is not a legal move'
    assert (seen.legal, seen.got) == (['WC:S! (Wild naming blue, "Uno")', "draw"], "4H")
    assert with_faces(fault, ORDINARY) == fault
    assert with_faces(Fault("crash", "no 3D here"), UNO).detail == "no 3D here"


def test_the_biggest_draw_may_be_one_that_cost_a_rival():
    assert biggest_draw([[90, -90], [5, -1], None, [-0.7, -59]]) == 3
    assert biggest_draw([[90, -90], None, [0, 0]]) is None


def test_versions_are_named_by_seat():
    assert played_by(["a", "b"], [3, 1]) == "It was played by version 3 of a and version 1 of b."
