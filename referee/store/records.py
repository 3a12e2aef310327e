"""What a played match leaves behind. The results file stores these as they are.

A card is one byte and an event is two. Stored files depend on the numbering, so only add to it.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, cast

from msgspec import Struct

from referee.game.cards import DECK, card_order
from referee.game.events import FORMS, Event
from referee.game.faults import HandFault
from referee.game.hand import Ending
from referee.game.match import Finished, SeriesTotals
from referee.schedule.matches import MatchRecord

if TYPE_CHECKING:
    from referee.game.events import SeenEvent

ENDINGS: list[Ending] = ["won", "blocked", "stock", "max_moves"]
_SEATS = 8  # an event's first byte is this many times its place in `FORMS`, plus its seat


class HandId(NamedTuple):
    match: int
    series: int
    number: int

    def __str__(self) -> str:
        return f"{self.match}.{self.series}.{self.number}"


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


class SeatRecord(Struct):
    bot: int  # the entry
    decisions: int = 0
    seconds: float = 0.0
    slowest: float = 0.0
    banks: list[tuple[int, int]] = []  # (turns so far, milliseconds left), at each change


class Summary(NamedTuple):
    """All that standings need of a match."""

    match: MatchRecord
    seats: list[SeatRecord]
    series: list[SeriesTotals]
    seconds: float = 0.0  # of wall time, with the starting of its bots, or 0 if it was not timed


class StoredSummary(Struct, omit_defaults=True):
    id: int
    seats: list[SeatRecord]
    series: list[tuple[int, list[int], list[int], list[int]]]  # the fields of `SeriesTotals`
    seconds: float = 0.0
    luck: list[list[int]] = []  # by series and seat, if a verdict rests on it


class PlayedMatch(NamedTuple):
    summary: Summary
    hands: list[HandRow]
    faults: list[HandFault]
    logs: list[bytes]  # by seat


def hand_row(finished: Finished) -> HandRow:
    series, number, hand, (ending, winner, penalties, _), scores, _ = finished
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


def unpack_events(packed: bytes) -> list[SeenEvent]:
    """The dicts are shared, so do not change them."""
    return list(map(unpack_event, packed[::2], packed[1::2]))


@cache
def _pack_event(event: Event) -> bytes:
    keys: dict[str, object] = dict(event.full)
    keys.pop("seat", None)
    card = card_order(str(keys.pop("card", DECK[0])))
    form, seat = FORMS.index(keys), event.seat or 0
    if not (0 <= seat < _SEATS and form < 256 // _SEATS):
        raise OverflowError(f"the results format has no room for the event {event.full}")
    return bytes([form * _SEATS + seat, card])


@cache
def unpack_event(first: int, card: int) -> SeenEvent:
    form = FORMS[first // _SEATS]
    event: dict[str, object] = {"kind": form["kind"]}
    if form["kind"] != "reshuffle":
        event["seat"] = first % _SEATS
    if form["kind"] in ("play", "draw"):
        event["card"] = DECK[card]
    return cast("SeenEvent", {**event, **form})
