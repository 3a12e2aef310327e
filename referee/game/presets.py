"""The named games, as data, and how a preset and its overrides become `Rules`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from referee.game.rules import CHOICES, OPTIONS, ROLES, Rules, RulesError, UnknownName, plain


@dataclass(frozen=True)
class Preset:
    summary: str
    players: range
    options: dict[str, Any] = field(default_factory=dict)
    # Options that change with the table: {option: {from this many players: value}}.
    by_size: dict[str, dict[int, int]] = field(default_factory=dict)


_ONE_DRAW = {"draw_limit": 1, "empty_stock": "reshuffle"}

PRESETS = {
    "classic": Preset("Five cards; draw until you can play", range(2, 6)),
    "eight-card": Preset(
        "Eight cards; score your margin over the worst hand",
        range(4, 5),
        _ONE_DRAW
        | {"hand_size": 8, "wild_starter": "plain", "voluntary_draw": "never"}
        | {"scoring": "margin", "hands": 4},
    ),
    "target": Preset(
        "The winner collects; first to 50 points a player",
        range(2, 9),
        {"voluntary_draw": "never", "scoring": "winner", "hands": 100},
        {
            "hand_size": {2: 7, 3: 5},
            "decks": {6: 2},
            "target": {players: 50 * players for players in range(2, 9)},
        },
    ),
    "last-card": Preset(
        'A draw ends your turn; call "last card" or take two',
        range(2, 9),
        _ONE_DRAW | {"wild_starter": "dealer_names", "play_after_draw": False, "last_card_draw": 2},
        {"hand_size": {2: 7, 3: 5}, "decks": {5: 2}},
    ),
    "mau-mau": Preset(
        "32 cards; jacks wild, sevens draw two, eights skip",
        range(2, 6),
        _ONE_DRAW
        | {"ranks": "789TJQKA", "wild": "J", "draw_two": "7", "stack_draws": True, "skip": "8"}
        | {"last_card_draw": 2, "values": {"J": 20, "A": 11}},
    ),
    "switch": Preset(
        "Aces wild, twos draw two, eights skip, jacks reverse",
        range(2, 9),
        _ONE_DRAW
        | {"hand_size": 7, "wild": "A", "draw_two": "2", "stack_draws": True, "skip": "8"}
        | {"reverse": "J", "last_card_draw": 1},
        {"decks": {5: 2}},
    ),
    "countdown": Preset(
        "Go out eight times; your count is your wild rank",
        range(2, 5),
        _ONE_DRAW | {"hand_size": 8, "countdown": True, "max_moves": 10_000},
    ),
    "uno": Preset(
        "108 cards in four colours, with wild cards; first to 500",
        range(2, 9),
        _ONE_DRAW
        | {"decks": 2, "single_ranks": "T", "jokers": 4, "draw_four_jokers": 4, "hand_size": 7}
        | {"wild": "", "skip": "J", "reverse": "Q", "draw_two": "K", "last_card_draw": 2}
        | {"play_drawn_only": True, "reverse_skips": True, "bury_specials": True}
        | {"values": {"T": 0, "J": 20, "Q": 20, "K": 20}}
        | {"scoring": "winner", "target": 500, "hands": 100},
    ),
}
DEFAULT = "classic"

_TYPE_NAMES = {int: "a whole number", bool: "true or false", str: "text in quotes", dict: "a table"}


def resolve(
    preset: str = DEFAULT, players: int | None = None, overrides: Mapping[str, Any] | None = None
) -> Rules:
    """The rules of a preset at one table size, by default its smallest."""
    name = preset.strip().lower()
    if name not in PRESETS:
        raise UnknownName("preset", name, list(PRESETS))
    chosen = PRESETS[name]
    size = chosen.players[0] if players is None else plain(players)
    if size not in chosen.players:
        raise RulesError(
            f"table_size = {_shown(size)} is not allowed: {name} is for {sizes(chosen)} players"
        )
    given = {key: _tidy(key, plain(value)) for key, value in (overrides or {}).items()}
    return Rules(name, size, **preset_options(name, size) | given)


def preset_options(name: str, players: int) -> dict[str, Any]:
    """Those in which a preset differs from `classic` at one table size."""
    preset = PRESETS.get(name, PRESETS[DEFAULT])
    options = dict(preset.options)
    for option, steps in preset.by_size.items():
        if reached := [least for least in steps if least <= players]:
            options[option] = steps[max(reached)]
    return options


def sizes(preset: Preset) -> str:
    least, most = preset.players[0], preset.players[-1]
    return str(least) if least == most else f"{least} to {most}"


def _tidy(option: str, value: Any) -> Any:
    """Checks an override's type, and forgives letter case and `10` for `T`."""
    if option not in OPTIONS:
        raise UnknownName("option", option, ["preset", *OPTIONS])
    wanted = type(getattr(Rules(DEFAULT, 2), option))
    if type(value) is not wanted:
        raise RulesError(f"{option} must be {_TYPE_NAMES[wanted]}, not {_shown(value)}")
    if option in CHOICES:
        return value.strip().lower()
    if option in (*ROLES, "ranks", "single_ranks"):
        return _ranks(value)
    if option == "values":
        values = {_ranks(rank): plain(points) for rank, points in value.items()}
        if len(values) < len(value):
            raise RulesError("values gives one rank two values")
        return values
    return value


def _shown(value: object) -> str:
    try:
        text = repr(value)
    except (ValueError, RecursionError):  # a huge integer, or a deep table
        return "something too large to show"
    return text if len(text) <= 60 else f"{text:.60}…"


def _ranks(text: str) -> str:
    return text.upper().replace("10", "T").replace(" ", "")
