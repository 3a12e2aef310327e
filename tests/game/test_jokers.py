from collections import Counter

import pytest

from referee.game.presets import resolve
from referee.game.rules import RulesError
from tests.game.rig import deal, events, play, rig

JOKERS = {"jokers": 2, "draw_four_jokers": 2}


def naming(card):
    return [f"{card}:{suit}" for suit in "CDHS"]


def test_uno_has_its_108_cards_and_their_values():
    rules = resolve("uno")
    copies = Counter(card[0] for card in rules.deck)
    assert (len(rules.deck), copies["T"], copies["5"], copies["W"], copies["F"]) == (
        108,
        4,
        8,
        4,
        4,
    )
    assert [rules.card_values[rank] for rank in "TA8JQKWF"] == [0, 1, 8, 20, 20, 20, 50, 50]


def test_jokers_sort_last_whatever_the_decks_and_may_be_priced():
    rules = resolve("classic", 2, {"decks": 2, "jokers": 3, "values": {"w": 25, "F": 9}})
    assert rules.deck[-4:] == ["KS", "WC", "WD", "WH"]
    assert (rules.card_values["W"], "F" in rules.card_values) == (25, False)


def test_a_joker_is_wild_and_its_printed_suit_means_nothing():
    hand = rig("2S WC", "3C 4H WD", top="KD", stock="9S", **JOKERS)
    assert hand.legal == [*naming("WC"), "draw"]
    assert play(hand, "WC:H").legal == ["4H", *naming("WD"), "draw"]


@pytest.mark.parametrize(
    ("held", "allowed"), [("2D", False), ("8D", False), ("KS", True), ("WD", True)]
)
def test_a_draw_four_needs_a_hand_with_no_card_of_the_suit(held, allowed):
    hand = rig(f"{held} FD", "3C", top="KD", stock="9S", **JOKERS)
    assert ("FD:C" in hand.legal) == allowed


def test_a_draw_four_cannot_be_passed_on_and_a_joker_answers_no_debt():
    options = JOKERS | {"draw_two": "2", "stack_draws": True}
    hand = rig("2S 3S FC", "2C 2H WC FD", top="KD", stock="4C 5C 6C 7C 9C", **options)
    assert (play(hand, "FC:H").owed, hand.legal) == (4, ["draw"])
    assert (len(play(hand, "draw").hands[1]), hand.seat, hand.suit) == (8, 0, "H")
    hand = rig("2D 3S", "2C WC FD", top="KD", stock="4C 5C", **options)
    assert play(hand, "2D").legal == ["2C", "draw"]


def test_going_out_on_a_draw_four_has_no_effect():
    hand = play(rig("FC", "WD 3C", top="KD", stock="4C 5C", **JOKERS), "FC:S")
    assert (hand.outcome.winner, hand.outcome.penalties) == (0, [0, 53])


@pytest.mark.parametrize(("drawn", "legal"), [("9D", ["9D", "pass"]), ("9S", ["pass"])])
def test_only_the_card_just_drawn_may_be_played(drawn, legal):
    hand = rig("2D 3D", "3C", top="KD", stock=f"{drawn} 4C", draw_limit=1, play_drawn_only=True)
    assert play(hand, "draw").legal == legal


@pytest.mark.parametrize(("others", "seat", "last"), [(1, 0, "skip 1"), (2, 2, "play 0 QD")])
def test_a_reverse_skips_with_two_players_only(others, seat, last):
    hands = ["QD 2S", *["3C"] * others]
    hand = play(rig(*hands, top="KD", stock="4C", reverse="Q", reverse_skips=True), "QD")
    assert (hand.seat, hand.direction, events(hand)[-1]) == (seat, -1, last)


@pytest.mark.parametrize(
    ("first", "options", "buried"),
    [
        ("WC", {"jokers": 1, "wild_starter": "plain"}, True),
        ("QS", {"skip": "Q"}, False),
        ("QS", {"skip": "Q", "bury_specials": True}, True),
        ("8S", {"wild_starter": "dealer_names", "bury_specials": True}, True),
    ],
)
def test_which_starters_are_buried(first, options, buried):
    hand = deal(f"2C 3C 4C 5C {first} 9H", **options)
    assert (hand.starter, hand.buried) == (("9H", [first]) if buried else (first, []))


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"jokers": 5}, "jokers must be from 0 to 4"),
        ({"ranks": "789TJ", "single_ranks": "2"}, "single_ranks must be some of"),
        ({"wild": "W", "jokers": 1}, "wild = "),
        ({"ranks": "789T", "skip": "9", "reverse": "T", "bury_specials": True}, "bury_specials"),
    ],
)
def test_what_cannot_be_played_is_refused_by_name(options, named):
    with pytest.raises(RulesError, match=named):
        resolve("classic", 2, options)
