"""What a played match leaves behind. The results file stores these as they are.

A card is one byte and an event is two. Stored files depend on the numbering, so only add to it.
"""

from collections.abc import Collection, Iterable
from functools import cache
from operator import add
from typing import Any, NamedTuple

from msgspec import Struct

from referee.game.cards import DECK, SUITS, card_order
from referee.game.events import Event
from referee.game.hand import Hand
from referee.host.fault import Fault
from referee.tournament.plan import Match

ENDINGS = ["won", "blocked", "stock", "max_moves"]
# An event's first byte is eight times its place in this list, plus its seat.
_FORMS: list[dict[str, Any]] = [
    *(
        {"kind": "play"} | suit | called
        for called in ({}, {"called": True})
        for suit in ({}, *({"suit": suit} for suit in SUITS))
    ),
    {"kind": "draw"},
    *({"kind": "draw", "why": why} for why in ("owed", "last_card", "countdown")),
    *({"kind": "suit", "suit": suit} for suit in SUITS),
    *({"kind": kind} for kind in ("pass", "skip", "reshuffle")),
]


class HandRow(NamedTuple):
    series: int
    number: int
    dealer: int
    cards: bytes  # each seat's, then the starter, then any buried starters
    events: bytes
    ending: int
    winner: int | None
    penalties: str  # numbers by seat, between commas
    scores: str  # with fault penalties


class HandFault(Struct):
    series: int
    number: int
    seat: int
    at: int | None  # how many events the hand had when the seat was asked; None if it never was
    fault: Fault


class SeriesTotals(Struct, array_like=True):
    """The lists are by seat."""

    hands: int
    totals: list[int]  # with fault penalties
    won: list[int]
    faults: list[int]

    @classmethod
    def empty(cls, players: int) -> "SeriesTotals":
        return cls(0, [0] * players, [0] * players, [0] * players)

    def add(self, scores: list[int], winner: int | None, at_fault: Iterable[int]) -> None:
        self.hands += 1
        self.totals = [*map(add, self.totals, scores)]
        if winner is not None:
            self.won[winner] += 1
        for seat in at_fault:
            self.faults[seat] += 1


class SeatRecord(Struct):
    bot: int
    decisions: int = 0
    seconds: float = 0.0
    slowest: float = 0.0
    banks: list[tuple[int, int]] = []  # (turns so far, milliseconds left), at each change


class Summary(Struct):
    """All that standings need of a match."""

    id: int
    seats: list[SeatRecord]
    series: list[SeriesTotals]


class Played(Struct):
    summary: Summary
    hands: list[HandRow]
    faults: list[HandFault]
    logs: list[bytes]  # by seat


def charged(scores: list[int], at_fault: Collection[int], match: Match) -> list[int]:
    """A hand's scores as the league counts them."""
    if not at_fault:
        return scores
    cost = match.rules.sign * match.limits.fault_penalty
    return [score - cost * (seat in at_fault) for seat, score in enumerate(scores)]


def hand_row(series: int, number: int, hand: Hand, scores: list[int]) -> HandRow:
    assert hand.outcome
    ending, winner, penalties, _ = hand.outcome
    cards = [card for dealt in (*hand.dealt, [hand.starter], hand.buried) for card in dealt]
    return HandRow(
        series,
        number,
        hand.dealer,
        bytes(map(card_order, cards)),
        pack_events(hand.log),
        ENDINGS.index(ending),
        winner,
        ",".join(map(str, penalties)),
        ",".join(map(str, scores)),
    )


def pack_events(log: Iterable[Event]) -> bytes:
    return b"".join(map(_pack_event, log))


def unpack_events(packed: bytes) -> list[dict[str, Any]]:
    """The dicts are shared, so do not change them."""
    return list(map(_unpack_event, packed[::2], packed[1::2]))


@cache
def _pack_event(event: Event) -> bytes:
    form = {key: value for key, value in event.full.items() if key not in ("seat", "card")}
    card = card_order(event.full["card"]) if "card" in event.full else 0
    return bytes([_FORMS.index(form) * 8 + (event.seat or 0), card])


@cache
def _unpack_event(first: int, card: int) -> dict[str, Any]:
    form = _FORMS[first // 8]
    event = {"kind": form["kind"]}
    if form["kind"] != "reshuffle":
        event["seat"] = first % 8
    if form["kind"] in ("play", "draw"):
        event["card"] = DECK[card]
    return event | form
