"""What happens during a hand. Each distinct event is made once and shared: never change one."""

from functools import cache
from typing import Any

from referee.game.cards import named_suit


class Event:
    """`public` is what the whole table sees. `full` is what `seat` sees, and what is stored."""

    __slots__ = ("full", "public", "seat")

    def __init__(self, public: dict[str, Any], **private: str) -> None:
        self.public = public
        self.full = public | private
        self.seat: int | None = public.get("seat")


RESHUFFLE = Event({"kind": "reshuffle"})


@cache
def played(seat: int, move: str) -> Event:
    public = {"kind": "play", "seat": seat, "card": move[:2]}
    if suit := named_suit(move):
        public["suit"] = suit
    if move.endswith("!"):
        public["called"] = True
    return Event(public)


@cache
def drew(seat: int, card: str, why: str) -> Event:
    return Event({"kind": "draw", "seat": seat} | ({"why": why} if why else {}), card=card)


@cache
def passed(seat: int) -> Event:
    return Event({"kind": "pass", "seat": seat})


@cache
def skipped(seat: int) -> Event:
    return Event({"kind": "skip", "seat": seat})


@cache
def named(seat: int, suit: str) -> Event:
    return Event({"kind": "suit", "seat": seat, "suit": suit})


def move_behind(event: dict[str, Any]) -> str:
    """The move whose first event this is."""
    kind: str = event["kind"]
    suit = f":{event['suit']}" if "suit" in event else ""
    return f"{event['card'] if kind == 'play' else kind}{suit}{'!' if 'called' in event else ''}"
