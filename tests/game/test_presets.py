import pytest

from referee.game.presets import PRESETS, resolve
from referee.game.rules import RulesError

BASIC = ["classic", "eight-card", "target", "last-card"]
TABLE = {
    "wild_starter": ["bury", "plain", "bury", "dealer_names"],
    "draw_limit": [0, 1, 0, 1],
    "play_after_draw": [True, True, True, False],
    "voluntary_draw": ["first", "never", "never", "first"],
    "empty_stock": ["pass", "reshuffle", "pass", "reshuffle"],
    "last_card_draw": [0, 0, 0, 2],
    "scoring": ["penalty", "margin", "winner", "penalty"],
    "hands": [10, 4, 100, 10],
    "max_moves": [1000] * 4,
    "wild": ["8"] * 4,
    **{option: [""] * 4 for option in ("skip", "reverse", "draw_two")},
    **{option: [False] * 4 for option in ("stack_draws", "countdown")},
}


def by_size(preset, option):
    return {size: getattr(resolve(preset, size), option) for size in PRESETS[preset].players}


@pytest.mark.parametrize("option", TABLE)
def test_an_option_that_is_the_same_at_every_table(option):
    assert [set(by_size(preset, option).values()) for preset in BASIC] == [
        {value} for value in TABLE[option]
    ]


def test_players_and_hand_sizes():
    seven_for_two = {2: 7} | dict.fromkeys(range(3, 9), 5)
    assert by_size("classic", "hand_size") == dict.fromkeys(range(2, 6), 5)
    assert by_size("eight-card", "hand_size") == {4: 8}
    assert by_size("target", "hand_size") == by_size("last-card", "hand_size") == seven_for_two
    assert by_size("mau-mau", "hand_size") == dict.fromkeys(range(2, 6), 5)
    assert by_size("switch", "hand_size") == dict.fromkeys(range(2, 9), 7)
    assert by_size("countdown", "hand_size") == dict.fromkeys(range(2, 5), 8)


@pytest.mark.parametrize("preset", PRESETS)
def test_decks_and_targets(preset):
    second_deck_from = {"target": 6, "last-card": 5, "switch": 5, "uno": 2}.get(preset, 9)
    for size in PRESETS[preset].players:
        rules = resolve(preset, size)
        assert rules.decks == (2 if size >= second_deck_from else 1)
        assert rules.target == {"target": 50 * size, "uno": 500}.get(preset, 0)


@pytest.mark.parametrize(
    ("preset", "options"),
    [
        (
            "mau-mau",
            {"ranks": "789TJQKA", "wild": "J", "draw_two": "7", "stack_draws": True, "skip": "8"}
            | {"last_card_draw": 2, "values": {"J": 20, "A": 11}},
        ),
        (
            "switch",
            {"hand_size": 7, "wild": "A", "draw_two": "2", "stack_draws": True, "skip": "8"}
            | {"reverse": "J", "last_card_draw": 1},
        ),
        ("countdown", {"hand_size": 8, "countdown": True, "max_moves": 10000}),
    ],
)
def test_a_related_game_is_classic_with_these_options(preset, options):
    built = resolve("classic", 2, options | {"draw_limit": 1, "empty_stock": "reshuffle"})
    assert resolve(preset).as_sent() == built.as_sent() | {"preset": preset}


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"hand_size": 24}, "hand_size.*decks"),
        ({"skip": "8"}, "wild and skip"),
        ({"skip": "Q", "draw_two": "q"}, "skip and draw_two"),
        ({"ranks": "9TJQKA"}, "wild.*ranks"),
        ({"play_after_draw": False}, "play_after_draw.*draw_limit"),
        ({"countdown": True}, "countdown.*empty_stock"),
        ({"countdown": True, "empty_stock": "reshuffle", "hand_size": 14}, "countdown.*hand_size"),
        ({"ranks": "88A"}, "ranks"),
        ({"values": {"X": 1}}, "values"),
        ({"values": {"J": -1}}, "values"),
        ({"hands": True}, "hands must be a whole number"),
        ({"decks": 0}, "decks"),
    ],
)
def test_rules_that_cannot_be_played_are_refused_by_name(options, named):
    with pytest.raises(RulesError, match=named):
        resolve("classic", 2, options)


def test_the_largest_deal_leaves_one_more_card_than_there_are_wild_cards():
    assert resolve("classic", 2, {"hand_size": 23}).hand_size == 23


def test_letter_case_and_ten_are_forgiven():
    typed = {"skip": "10", "wild": "j", "scoring": "Wins", "values": {"q": 3}}
    clean = {"skip": "T", "wild": "J", "scoring": "wins", "values": {"Q": 3}}
    assert resolve("Classic", 2, typed) == resolve("classic", 2, clean)
