"""What a seat observes, number for number as `referee.env.encode` has it."""

import numpy as np

from referee.arrays.compiling import inlined
from referee.arrays.state import (
    DRAW,
    JOKER_RANK,
    MOVE_COUNT,
    NO_RANK,
    NO_SUIT,
    Array,
    Game,
    Options,
    new_records,
    wide,
)
from referee.game.cards import DECK, SUITS
from referee.game.rules import MAX_SEATS

Record = Array
_CARDS = len(DECK)
_BY_SUIT = (MAX_SEATS, len(SUITS))

# An array of these is also an array of rows of float32.
OBSERVATION = np.dtype(
    [
        *((name, "f4", _CARDS) for name in ("hand", "top", "discards", "unseen")),
        *((name, "f4", NO_RANK) for name in ("wild", "values")),
        ("suit", "f4", len(SUITS)),
        *((name, "f4") for name in ("stock", "owed", "drawn", "reversed", "number")),
        *((name, "f4", MAX_SEATS) for name in ("seated", "counts", "countdown", "totals")),
        *((name, "f4", _BY_SUIT) for name in ("played", "declined")),
    ],
    align=True,
)
MASK = np.dtype([("legal", "i1", MOVE_COUNT)])

# What a seat remembers, which the engine has no need of.
HISTORY = np.dtype(
    [
        ("number", "i8"),  # of hands already played in the series
        ("totals", "i8", MAX_SEATS),
        ("declined", "i1", MAX_SEATS),  # suits
        ("discards", "i1", 64),  # how many of each card
        ("played", "f4", _BY_SUIT),  # added up in tenths, to round as `encode` does
    ],
    align=True,
)

# What a seat knows at a choice, with the seats counted from its own. It is kept in place of the
# observation, which is the caller's to change and too long to copy at every step.
SIGHT = np.dtype(
    [
        *((name, "i4") for name in ("wild", "top", "suit", "stock", "owed", "drawn", "reversed")),
        ("number", "i4"),
        *((name, "i1", 64) for name in ("hand", "discards")),
        ("counts", "i2", MAX_SEATS),
        *((name, "i1", MAX_SEATS) for name in ("countdown", "declined")),
        ("totals", "i8", MAX_SEATS),
        ("played", "f4", _BY_SUIT),
    ],
    align=True,
)


def blank_observations(rules: Options) -> Array:
    """For each wild rank, the fields that the rules fix, with the whole deck still unseen."""
    blanks = new_records(NO_RANK + 1, OBSERVATION)
    copies = np.bincount(rules["deck"][: rules["deck_size"]], minlength=_CARDS)
    in_play, ranks = copies.reshape(NO_RANK, -1).any(axis=1), np.arange(NO_RANK)
    blanks["unseen"] = copies
    blanks["wild"] = in_play & ((ranks >= JOKER_RANK) | (ranks == np.arange(len(blanks))[:, None]))
    blanks["values"] = in_play * rules["values"] / 100
    blanks["seated"][:, : rules["players"]] = 1
    return blanks


@inlined
def note_deal(history: Record, game: Game, rules: Options) -> None:
    for seat in range(rules.players):
        history.declined[seat] = NO_SUIT
        for suit in range(4):
            history.played[seat, suit] = 0
    _note_new_pile(history, game)


@inlined
def note_move(history: Record, game: Game, seat: int, move: int, owed: int) -> None:
    """Call this after the move, with the seat that made it and what that seat owed before."""
    if move < DRAW:
        history.played[seat, game.suit] = np.float64(history.played[seat, game.suit]) + 0.1
        history.discards[game.pile[game.pile_size - 1]] += 1
    elif move == DRAW and not owed:
        history.declined[seat] = game.suit
    if game.pile_size == 1:
        _note_new_pile(history, game)


@inlined
def _note_new_pile(history: Record, game: Game) -> None:
    for card in range(64):
        history.discards[card] = 0
    history.discards[game.pile[0]] = 1


@inlined
def look(game: Game, rules: Options, history: Record, sight: Record) -> None:
    """Fills in the sight of the seat to move."""
    seat = game.seat
    sight.wild, sight.top, sight.suit = game.wilds[seat], game.pile[game.pile_size - 1], game.suit
    sight.stock, sight.owed, sight.drawn = game.stock_size, game.owed, game.drawn
    sight.reversed, sight.number = wide(game.direction < 0), history.number
    for card in range(64):
        sight.hand[card] = game.copies[seat, card]
    for card in range(64):
        sight.discards[card] = history.discards[card]
    for place in range(rules.players):
        other = seat + place - rules.players * (seat + place >= rules.players)
        sight.counts[place], sight.countdown[place] = game.counts[other], game.countdown[other]
        sight.totals[place], sight.declined[place] = history.totals[other], history.declined[other]
        for suit in range(4):
            sight.played[place, suit] = history.played[other, suit]


@inlined
def write_observation(sight: Record, rules: Options, blanks: Array, rows: Array, row: int) -> None:
    rows[row] = blanks[sight.wild]
    out = rows[row]
    for card in range(_CARDS):
        out.hand[card] = sight.hand[card]
    for card in range(_CARDS):
        out.discards[card] = sight.discards[card]
    for card in range(_CARDS):
        out.unseen[card] -= out.hand[card] + out.discards[card]
    out.top[sight.top] = out.suit[sight.suit] = 1
    out.stock, out.owed, out.drawn = sight.stock / 10, sight.owed / 10, sight.drawn / 10
    out.reversed, out.number = sight.reversed, sight.number / 10
    for place in range(rules.players):
        out.counts[place], out.totals[place] = sight.counts[place] / 10, sight.totals[place] / 100
        if rules.countdown:
            out.countdown[place] = sight.countdown[place] / 10
        for suit in range(4):
            out.played[place, suit] = sight.played[place, suit]
            out.declined[place, suit] = wide(sight.declined[place] == suit)


@inlined
def write_mask(legal: Array, count: int, out: Record) -> None:
    for move in range(MOVE_COUNT):
        out.legal[move] = 0
    for place in range(count):
        out.legal[legal[place]] = 1
