"""What a seat observes, number for number as `referee.env.encode` has it."""

import numpy as np

from referee.arrays.compiling import inlined, lowest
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
        ("discards", "i1", _CARDS),  # how many of each card
        ("played", "f4", _BY_SUIT),  # added up in tenths, to round as `encode` does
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
    for card in range(_CARDS):
        history.discards[card] = 0
    history.discards[game.pile[0]] = 1


@inlined
def observe(game: Game, rules: Options, history: Record, out: Record) -> None:
    """For the seat to move. `out` must start as the blank for that seat's wild rank."""
    seat = game.seat
    for card in range(_CARDS):
        discarded = np.float32(history.discards[card])
        out.discards[card] = discarded
        out.unseen[card] -= discarded
    cards = game.held[seat]
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        out.hand[card] = game.copies[seat, card]
        out.unseen[card] -= out.hand[card]
    out.top[game.pile[game.pile_size - 1]] = 1
    out.suit[game.suit] = 1
    out.stock, out.owed, out.drawn = game.stock_size / 10, game.owed / 10, game.drawn / 10
    out.reversed, out.number = wide(game.direction < 0), history.number / 10
    for place in range(rules.players):
        other = seat + place - rules.players * (seat + place >= rules.players)
        out.counts[place] = game.counts[other] / 10
        out.totals[place] = history.totals[other] / 100
        if rules.countdown:
            out.countdown[place] = game.countdown[other] / 10
        for suit in range(4):
            out.played[place, suit] = history.played[other, suit]
        if history.declined[other] != NO_SUIT:
            out.declined[place, history.declined[other]] = 1


@inlined
def write_mask(legal: Array, count: int, out: Record) -> None:
    for move in range(MOVE_COUNT):
        out.legal[move] = 0
    for place in range(count):
        out.legal[legal[place]] = 1
