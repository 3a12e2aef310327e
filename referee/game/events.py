"""Every kind of event: its keys, how it is made, and its number in a results file.

Each distinct event is made once and shared: never change one. Python bots import this, so its
types exist only for the type checker.
"""

from __future__ import annotations

from functools import cache

from referee.game.cards import SUITS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Literal, NotRequired, TypedDict

    from referee.game.hand import Ending
    from referee.game.moves import Play

    Why = Literal["owed", "last_card", "countdown"]

    class Setup(TypedDict, total=False):
        """The further keys of a `deal` whose position was set up. No match sends them."""

        counts: list[int]  # of cards, by seat. It is the one key that is always there
        discards: list[str]  # under the starter
        suit: str  # that the starter named
        owed: int
        direction: int
        countdown: list[int]

    class DealEvent(Setup):
        kind: Literal["deal"]
        number: int
        dealer: int
        cards: list[str]
        starter: str
        buried: list[str]
        totals: list[int]

    class PlayEvent(TypedDict):
        kind: Literal["play"]
        seat: int
        card: str
        suit: NotRequired[str]
        called: NotRequired[Literal[True]]

    class DrawEvent(TypedDict):
        kind: Literal["draw"]
        seat: int
        why: NotRequired[Why]
        card: NotRequired[str]

    class SuitEvent(TypedDict):
        kind: Literal["suit"]
        seat: int
        suit: str

    class NoCardEvent(TypedDict):
        kind: Literal["pass", "skip"]
        seat: int

    class ReshuffleEvent(TypedDict):
        kind: Literal["reshuffle"]

    class EndEvent(TypedDict):
        kind: Literal["end"]
        ending: Ending
        winner: int | None
        penalties: list[int]
        scores: list[int]

    SeenEvent = PlayEvent | DrawEvent | SuitEvent | NoCardEvent | ReshuffleEvent
    SentEvent = DealEvent | SeenEvent | EndEvent

# An event less its seat and card. Results files hold places in this list, so only add to its end.
FORMS: list[Mapping[str, object]] = [
    {"kind": "play"},
    *({"kind": "play", "suit": suit} for suit in SUITS),
    {"kind": "play", "called": True},
    *({"kind": "play", "suit": suit, "called": True} for suit in SUITS),
    {"kind": "draw"},
    *({"kind": "draw", "why": why} for why in ("owed", "last_card", "countdown")),
    *({"kind": "suit", "suit": suit} for suit in SUITS),
    *({"kind": kind} for kind in ("pass", "skip", "reshuffle")),
]
KINDS = {"deal", *(form["kind"] for form in FORMS)}  # that a hand in play can have had


class Event:
    """`public` is what the whole table sees. `full` is what `seat` sees, and what is stored."""

    __slots__ = ("full", "public", "seat")

    def __init__(self, public: SeenEvent, full: SeenEvent | None = None) -> None:
        self.public = public
        self.full = full or public
        self.seat = None if public["kind"] == "reshuffle" else public["seat"]


RESHUFFLE = Event({"kind": "reshuffle"})


@cache
def played(seat: int, play: Play) -> Event:
    public: PlayEvent = {"kind": "play", "seat": seat, "card": play.card}
    if play.named:
        public["suit"] = play.named
    if play.called:
        public["called"] = True
    return Event(public)


@cache
def drew(seat: int, card: str, why: Why | None) -> Event:
    public: DrawEvent = {"kind": "draw", "seat": seat}
    if why:
        public["why"] = why
    return Event(public, {**public, "card": card})


@cache
def passed(seat: int) -> Event:
    return Event({"kind": "pass", "seat": seat})


@cache
def skipped(seat: int) -> Event:
    return Event({"kind": "skip", "seat": seat})


@cache
def named(seat: int, suit: str) -> Event:
    return Event({"kind": "suit", "seat": seat, "suit": suit})


def first_pile(deal: DealEvent) -> list[str]:
    """The discards with which a hand began, the top card last."""
    return [*deal.get("discards", ()), deal["starter"]]
