"""A seat's `View` as numbers. Trained policies depend on every place, so none may change."""

from __future__ import annotations

from array import array
from itertools import accumulate

import numpy as np

from referee.env.actions import CARDS, RANKS, SUITS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from numpy.typing import NDArray

    from referee.bot.view import View

_SEATS = 8
_MANY = 2.0**31  # above any total, or any count of moves
# Each field's length, and a bound on its numbers.
_LAYOUT = {
    "hand": (len(CARDS), 8),
    "top": (len(CARDS), 1),
    "discards": (len(CARDS), 8),
    "unseen": (len(CARDS), 8),
    "wild": (len(RANKS), 1),
    "values": (len(RANKS), 100),
    "suit": (len(SUITS), 1),
    "stock": (1, 50),
    "owed": (1, _MANY),
    "drawn": (1, 50),
    "reversed": (1, 1),
    "number": (1, 10_000),
    "seated": (_SEATS, 1),
    "counts": (_SEATS, 50),
    "countdown": (_SEATS, 2),
    "totals": (_SEATS, _MANY),
    "played": (_SEATS * len(SUITS), _MANY),
    "declined": (_SEATS * len(SUITS), 1),
}
FIELDS = {
    name: slice(end - length, end)
    for (name, (length, _)), end in zip(
        _LAYOUT.items(), accumulate(length for length, _ in _LAYOUT.values()), strict=True
    )
}
HIGHEST = np.array([most for length, most in _LAYOUT.values() for _ in range(length)], np.float32)

_AT = {name: place.start for name, place in FIELDS.items()}
_CARD = {card: place for place, card in enumerate(CARDS)}
_SUIT = {suit: place for place, suit in enumerate(SUITS)}

# The rules last met, and their `_blank` for each wild rank.
_blanks: tuple[Mapping[str, Any], dict[str, array[float]]] = ({}, {})


def encode(view: View) -> NDArray[np.float32]:
    """What the seat knows, in the places that `FIELDS` gives. Seats are counted up from its own."""
    # Setting one item of an `array` takes a fraction of the time that numpy needs.
    out = _blank(view)[:]
    hand, discards, unseen = _AT["hand"], _AT["discards"], _AT["unseen"]
    for field, cards in ((hand, view.hand), (discards, view.discards)):
        for card in cards:
            place = _CARD[card]
            out[field + place] += 1
            out[unseen + place] -= 1
    out[_AT["top"] + _CARD[view.top]] = 1
    out[_AT["suit"] + _SUIT[view.suit]] = 1
    out[_AT["stock"]] = view.stock / 10
    out[_AT["owed"]] = view.owed / 10
    out[_AT["reversed"]] = view.direction < 0

    me, players = view.seat, view.players
    counts, totals, countdown = view.counts, view.totals, view.countdown
    for place in range(players):
        seat = (me + place) % players
        out[_AT["seated"] + place] = 1
        out[_AT["counts"] + place] = counts[seat] / 10
        out[_AT["totals"] + place] = totals[seat] / 100
        if countdown:
            out[_AT["countdown"] + place] = countdown[seat] / 10
    _add_history(out, view)
    return np.frombuffer(out, np.float32)


def _add_history(out: array[float], view: View) -> None:
    deal, *events = view.history
    me, players = view.seat, view.players
    played, declined = _AT["played"], _AT["declined"]
    rows = [(seat - me) % players * len(SUITS) for seat in range(players)]
    last_declined = {}
    suit, drawn = deal["starter"][1], 0
    for event in events:
        kind = event["kind"]
        if kind == "play":
            suit, drawn = event.get("suit") or event["card"][1], 0
            out[played + rows[event["seat"]] + _SUIT[suit]] += 0.1
        elif kind == "suit":
            suit = event["suit"]
        elif kind == "draw" and "why" not in event:
            last_declined[event["seat"]] = suit
            drawn = drawn + 1 if event["seat"] == me else 0
        elif kind != "reshuffle":
            drawn = 0
    for seat, suit in last_declined.items():
        out[declined + rows[seat] + _SUIT[suit]] = 1
    out[_AT["drawn"]] = drawn / 10
    out[_AT["number"]] = deal["number"] / 10


def _blank(view: View) -> array[float]:
    """The fields that the rules fix, with the whole deck still unseen."""
    global _blanks
    rules, by_wild = _blanks
    if view.rules != rules:
        _, by_wild = _blanks = (view.rules, {})
    if view.wild not in by_wild:
        out = array("f", [0.0]) * len(HIGHEST)
        for card in (*view.hand, *view.discards, *view.unseen):
            rank = RANKS.index(card[0])
            out[_AT["unseen"] + _CARD[card]] += 1
            out[_AT["wild"] + rank] = view.is_wild(card)
            out[_AT["values"] + rank] = view.value(card) / 100
        by_wild[view.wild] = out
    return by_wild[view.wild]
