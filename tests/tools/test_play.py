import re

import pytest

from referee.display.terminal.person import Slip, menu, understand
from tests.served import bot

WILD = [f"8C:{suit}" for suit in "CDHS"]
TURN = {"hand": ["2S", "5D", "8C", "TH"], "legal": ["5D", *WILD, "TH", "draw"]}


def meant(typed, turn=TURN):
    return understand(typed, turn, menu(turn["legal"]))


@pytest.mark.parametrize(
    ("typed", "moves"),
    [
        *((typed, ["5D"]) for typed in ("5d", "5 D", "5♦", "5 of diamonds", "1")),
        *((typed, ["TH"]) for typed in ("10h", "th", "3")),
        *((typed, ["8C:H"]) for typed in ("8c h", "8C:H", "8ch", "8c hearts")),
        *((typed, ["draw"]) for typed in ("d", "DRAW", "4")),
        *((typed, WILD) for typed in ("8c", "2")),
    ],
)
def test_forgiving_input(typed, moves):
    assert meant(typed) == moves


@pytest.mark.parametrize(
    ("typed", "why"),
    [
        ("2s", "cannot be played"),
        ("ks", "do not hold"),
        ("5d h", "Only a wild card"),
        ("p", "cannot pass"),
        ("9", "from 1 to 4"),
        ("", "not a move"),
        ("²", "not a move"),
    ],
)
def test_a_slip_is_explained(typed, why):
    with pytest.raises(Slip, match=why):
        meant(typed)


def test_a_named_card_calls_last_card_and_the_dealer_names_a_suit():
    assert meant("5d", {"hand": ["2S", "5D"], "legal": ["5D!", "5D", "draw"]}) == ["5D!"]
    assert meant("d", {"hand": [], "legal": [f"suit:{suit}" for suit in "CDHS"]}) == ["suit:D"]


@pytest.mark.parametrize("rules", ["classic", "switch"])
def test_a_person_plays_a_whole_series_through_slips(referee, rules):
    arguments = ["play", "sample:dump", "sample:random", "--rules", rules, "--seed", "1"]
    shown = referee(*arguments, input="help\nrules\n" + "oops\n1\nh\n" * 2000).stdout
    assert shown.count("=== Hand") == shown.count("penalty  score  total") == 10
    assert "Try again" in shown
    assert shown.endswith("won the series.\n")


@pytest.mark.parametrize("typed", ["q\n", ""])
def test_quitting_is_clean(referee, typed):
    done = referee("play", "--seed", "1", input=typed)
    assert (done.stdout.endswith("You left the table.\n"), done.stderr) == (True, "")


@pytest.mark.parametrize(("moves", "whole"), [(40, False), (2000, True)])
def test_out_stores_the_series_as_far_as_it_went(referee, moves, whole):
    shown = referee("play", "--seed", "1", "--out", "p.db", input="1\nh\n" * moves).stdout
    hands = referee.export("p.db")
    assert 1 < len(hands) == shown.count("=== Hand")
    assert (len(hands) == 10) == whole
    assert f"Verified {len(hands)} hands" in referee("verify", "p.db").stdout
    last = shown.split()[-1]
    assert ("left the table" in referee("replay", "p.db", last).stdout) != whole
    if not whole:
        assert "chose the same" in referee("replay", "p.db", last, "--into", "keeper").stdout
        assert "already exists" in referee("play", "--out", "p.db", input="", status=2).stderr


def test_logs_shows_each_print_before_its_move_and_only_when_asked(referee):
    referee.write("b.py", bot(each_move="print('I choose', view.legal[0], '\\x1b[2J')"))
    words, typed = ["play", "b.py", "--seed", "1"], "1\nh\n" * 60
    assert "I choose" not in referee(*words, input=typed).stdout
    shown = referee(*words, "--logs", input=typed).stdout
    cards = re.findall(r"b printed:\n +\| I choose ([^d]\w)\S* \\x1b\[2J\n  b played (\w\w)", shown)
    assert len(cards) == shown.count("I choose") > 5
    assert all(chosen == played for chosen, played in cards)
