"""A seat's `View` as numbers. Trained policies depend on every place, so none may change."""

from __future__ import annotations

from array import array
from itertools import accumulate
from weakref import WeakKeyDictionary

import numpy as np

from referee.env.actions import CARDS, RANKS, SUITS
from referee.game.events import first_pile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from numpy.typing import NDArray

    from referee.bot.view import Memory, View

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
_HAND, _TOP, _DISCARDS, _UNSEEN = (
    {card: _AT[name] + place for place, card in enumerate(CARDS)}
    for name in ("hand", "top", "discards", "unseen")
)
_SUIT = {suit: place for place, suit in enumerate(SUITS)}


def encode(view: View) -> NDArray[np.float32]:
    """What the seat knows, in the places that `FIELDS` gives. Seats are counted up from its own."""
    tally = _tallies.get(view._memory)
    if not (tally and tally.leads_to(view)):
        tally = _tallies[view._memory] = _Tally(view)
    out = tally.catch_up(view)
    for card in view.hand:
        out[_HAND[card]] += 1
        out[_UNSEEN[card]] -= 1
    out[_TOP[view.top]] = 1
    out[_AT["suit"] + _SUIT[view.suit]] = 1
    out[_AT["stock"]] = view.stock / 10
    if owed := view.owed:
        out[_AT["owed"]] = owed / 10
    if view.direction < 0:
        out[_AT["reversed"]] = 1
    for seat, count in enumerate(view.counts):
        out[_AT["counts"] + tally.places[seat]] = count / 10
    if countdown := view.countdown:
        for seat, count in enumerate(countdown):
            out[_AT["countdown"] + tally.places[seat]] = count / 10
    return np.frombuffer(out, HIGHEST.dtype)


class _Tally:
    """The fields that follow from a hand's events, kept from turn to turn.

    Going through `view.history` afresh would take longer than all the rest of a step. The numbers
    are in an `array`, which sets one item in a fraction of the time that numpy needs.
    """

    def __init__(self, view: View) -> None:
        self._events, self._seen, self._wild = view._events, 1, view.wild
        deal, me, players = self._events[0], view.seat, view.players
        self.places = [(seat - me) % players for seat in range(players)]
        self._out = out = _blank(view)[:]
        self._pile: list[str] = []
        for card in first_pile(deal):
            self._discard(card)
        self._suit, self._drawn = deal.get("suit") or deal["starter"][1], 0
        out[_AT["number"]] = deal["number"] / 10
        for place, total in zip(self.places, deal["totals"], strict=True):
            out[_AT["seated"] + place] = 1
            out[_AT["totals"] + place] = total / 100

    def leads_to(self, view: View) -> bool:
        return view._events is self._events and view._seen >= self._seen and view.wild == self._wild

    def catch_up(self, view: View) -> array[float]:
        """A copy of the numbers, as of this view."""
        out = self._out
        for event in self._events[self._seen : view._seen]:
            kind = event["kind"]
            if kind == "play":
                self._discard(event["card"])
                self._suit, self._drawn = event.get("suit") or event["card"][1], 0
                out[_AT["played"] + 4 * self.places[event["seat"]] + _SUIT[self._suit]] += 0.1
            elif kind == "draw" and "why" not in event:
                place = self.places[event["seat"]]
                row = _AT["declined"] + 4 * place
                out[row : row + 4] = _ONE_SUIT[self._suit]
                self._drawn = 0 if place else self._drawn + 1
            elif kind == "suit":
                self._suit = event["suit"]
            elif kind == "reshuffle":
                for card in self._pile[:-1]:
                    out[_DISCARDS[card]] -= 1
                    out[_UNSEEN[card]] += 1
                del self._pile[:-1]
            elif kind in ("draw", "pass", "skip"):
                self._drawn = 0
        self._seen = view._seen
        out[_AT["drawn"]] = self._drawn / 10
        return out[:]

    def _discard(self, card: str) -> None:
        self._pile.append(card)
        self._out[_DISCARDS[card]] += 1
        self._out[_UNSEEN[card]] -= 1


_ONE_SUIT = {suit: array("f", [suit == other for other in SUITS]) for suit in SUITS}
_tallies: WeakKeyDictionary[Memory, _Tally] = WeakKeyDictionary()
# The rules last met, and their `_blank` for each wild rank.
_blanks: tuple[Mapping[str, Any], dict[str, array[float]]] = ({}, {})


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
            out[_UNSEEN[card]] += 1
            out[_AT["wild"] + rank] = view.is_wild(card)
            out[_AT["values"] + rank] = view.value(card) / 100
        by_wild[view.wild] = out
    return by_wild[view.wild]
