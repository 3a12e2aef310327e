import pytest

from referee.display.faces import ORDINARY, UNO, faces_for
from referee.display.narration import InWords
from referee.display.rules import page
from referee.display.terminal.person import menu, needed, read_card, understand
from referee.game.cards import DECK
from referee.game.presets import resolve
from referee.host.limits import Limits


@pytest.mark.parametrize("faces", [ORDINARY, UNO])
@pytest.mark.parametrize("symbols", [False, True])
def test_every_card_can_be_typed_as_it_is_shown(faces, symbols):
    for card in DECK:
        meant = card[0] if card[0] in "WF" else card
        assert read_card(faces.written(card, symbols), faces) == (meant, None)


def test_typed_moves_and_one_entry_for_jokers_that_look_alike():
    wilds = [f"{card}:{suit}" for card in ("WC", "WD", "FH") for suit in "CDHS"]
    turn = {"hand": ["5H", "JC", "WC", "WD", "FH"], "legal": ["5H", "JC", *wilds, "draw"]}
    options = menu(turn["legal"])
    wanted = {"r5": "5H", "gskip": "JC", "wild b": "WC:S", "wild draw four red": "FH:H"}
    for typed, move in (wanted | {"d": "draw", "5": "draw"}).items():
        assert understand(typed, turn, options, UNO) == [move]
    assert understand("joker h", turn, options) == ["WC:H"]


@pytest.mark.parametrize(
    ("preset", "card", "more", "named", "said"),
    [
        ("classic", "5C", {}, False, "You need a heart or a nine."),
        ("classic", "5C", {}, True, "You need a heart."),
        ("classic", "5C", {"legal": ["suit:C"]}, False, "Name the suit to follow first."),
        ("uno", "F", {}, False, "You may not play it while you hold a red card."),
        ("uno", "5H", {"drawn": 1}, False, "After a draw, only the card that you drew"),
        ("uno", "5H", {"owed": 2, "legal": ["KC", "draw"]}, False, "You owe 2 cards. Draw them"),
    ],
)
def test_a_refused_card_is_told_what_is_needed(preset, card, more, named, said):
    rules, turn = resolve(preset), {"top": "9H", "suit": "H", "legal": ["2H", "draw"]} | more
    assert needed(card, turn, rules, faces_for(rules), named).startswith(said)


def test_uno_has_its_own_words_until_a_role_moves():
    text = " ".join(page(resolve("uno"), Limits()).split())
    assert 'call "Uno"' in text
    assert "wilds and wild draw fours 50; skips, reverses and draw twos 20" in text
    assert not [word for word in ("suit", "joker", "queen", "Crazy") if word in text]
    assert faces_for(resolve("uno", 2, {"stack_draws": True})) is UNO
    assert faces_for(resolve("uno", 2, {"skip": "5"})) is ORDINARY


def test_cards_are_spelt_out_for_somebody_who_is_playing():
    assert InWords(ORDINARY).cards(["TH", "QS", "FC"]) == (
        "the 10 of hearts, the queen of spades and a draw-four joker"
    )
    assert InWords(UNO).cards(["TH", "AS", "KC", "WD"]) == (
        "a red 0, a blue 1, a green draw two and a wild"
    )
