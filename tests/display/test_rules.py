import pytest

from referee.display.rules import in_brief, page
from referee.game.presets import PRESETS, resolve
from referee.game.rules import OPTIONS
from referee.host.limits import Limits

BASE = {"draw_limit": 1, "empty_stock": "reshuffle", "draw_two": "2", "reverse": "9"}
CHANGES = [
    ("hand_size", 6, "dealt 6"),
    ("decks", 2, "2 decks: 104 cards"),
    ("wild_starter", "dealer_names", "dealer names the suit"),
    ("draw_limit", 3, "up to 3 cards"),
    ("play_after_draw", False, "which ends the turn"),
    ("voluntary_draw", "never", "may not draw"),
    ("empty_stock", "end", "ends the hand with no winner"),
    ("last_card_draw", 2, "takes 2 cards"),
    ("scoring", "wins", "scores 1"),
    ("hands", 7, "is 7 hands"),
    ("target", 500, "reaches 500"),
    ("max_moves", 99, "after 99 moves"),
    ("wild", "6", "Sixes are wild"),
    ("skip", "Q", "A queen makes the next player lose"),
    ("reverse", "A", "An ace turns the direction"),
    ("draw_two", "K", "A king makes the next player take two"),
    ("stack_draws", True, "passes the debt on"),
    ("ranks", "23489TJ", "only twos, threes, fours, eights, nines, tens and jacks"),
    ("values", {"J": 20}, "jacks 20"),
    ("countdown", True, "penalty is their count"),
    ("jokers", 2, "include 2 jokers"),
    ("draw_four_jokers", 1, "A draw-four joker makes the next player take four"),
    ("single_ranks", "T", "Tens have only one card of each suit"),
    ("play_drawn_only", True, "only the card just drawn"),
    ("reverse_skips", True, "also makes the other lose their turn"),
    ("bury_specials", True, "Twos, eights and nines cannot be the starter"),
]


def words(options):
    return " ".join(page(resolve("classic", 2, options), Limits()).split())


def test_every_option_is_covered_here():
    assert [option for option, _, _ in CHANGES] == OPTIONS


@pytest.mark.parametrize(("option", "value", "sentence"), CHANGES)
def test_an_option_has_its_sentence(option, value, sentence):
    assert sentence in words(BASE | {option: value})
    assert sentence not in words(BASE)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_fits_one_page(preset):
    lines = page(resolve(preset), Limits()).splitlines()
    assert (len(lines) <= 55, max(map(len, lines)) <= 80) == (True, True)


def test_the_brief_form_lists_what_differs_from_the_preset():
    assert in_brief(resolve("switch", 5, {"skip": "Q", "hands": 3})) == (
        'switch for 5, series of 3 hands, skip = "Q"'
    )
