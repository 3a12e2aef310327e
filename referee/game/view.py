"""What one seat may see. Every message a seat is sent is built here and nowhere else.

Fields are chosen one by one. Nothing starts from the whole state and removes secrets.
"""

from __future__ import annotations

from collections.abc import Mapping
from copy import deepcopy
from typing import TYPE_CHECKING, Any, Literal, NotRequired, TypedDict

from referee.game.hand import Hand
from referee.game.rules import Rules
from referee.game.series import Series

if TYPE_CHECKING:
    from referee.game.events import DealEvent, SentEvent

PROTOCOL = 1
Value = bool | int | float | str
Params = tuple[tuple[str, Value], ...]


class Hello(TypedDict):
    type: Literal["hello"]
    protocol: int
    seat: int
    players: int
    seed: int
    series: int
    rules: dict[str, Any]  # the fields of `Rules`
    limits: Mapping[str, int]
    params: NotRequired[dict[str, Value]]


class Turn(TypedDict):
    type: Literal["turn"]
    id: int
    hand: list[str]
    top: str
    suit: str
    counts: list[int]
    stock: int
    legal: list[str]
    bank_left_ms: int
    events: list[SentEvent]
    drawn: NotRequired[int]
    owed: NotRequired[int]
    direction: NotRequired[int]
    countdown: NotRequired[list[int]]


class Bye(TypedDict):
    type: Literal["bye"]
    events: list[SentEvent]
    reuse: NotRequired[Literal[True]]


def hello(rules: Rules, seat: int, seed: int, limits: Mapping[str, int], series: int = 1) -> Hello:
    return {
        "type": "hello",
        "protocol": PROTOCOL,
        "seat": seat,
        "players": rules.players,
        "seed": seed,
        "series": series,
        "rules": rules.as_sent(),
        "limits": limits,
    }


def with_params(hello: Hello, params: Params) -> Hello:
    return {**hello, "params": dict(params)} if params else hello


class SeatView:
    """One seat's side of the table, from a `hello` to its `bye`."""

    _hand: Hand

    def __init__(self, seat: int) -> None:
        self._seat = seat
        self._turns = 0
        self._told = 0  # how much of the hand's log has been passed on
        self._unsent: list[SentEvent] = []

    def begin(self, series: Series, hand: Hand) -> None:
        self._hand, self._told = hand, 0
        deal: DealEvent = {
            "kind": "deal",
            "number": series.number,
            "dealer": hand.dealer,
            "cards": hand.dealt[self._seat],
            "starter": hand.starter,
            "buried": hand.buried,
            "totals": series.totals,
        }
        self._unsent.append({**deal, **deepcopy(hand.setup)} if hand.setup else deal)

    def finish(self) -> None:
        assert self._hand.outcome
        ending, winner, penalties, scores = self._hand.outcome
        self._unsent = self._news()
        self._unsent.append(
            {
                "kind": "end",
                "ending": ending,
                "winner": winner,
                "penalties": penalties,
                "scores": scores,
            }
        )

    def turn(self, bank_left_ms: int) -> Turn:
        """The lists in it are the engine's own, so encode or copy it before the next move."""
        hand = self._hand
        rules = hand.rules
        self._turns += 1
        turn: Turn = {
            "type": "turn",
            "id": self._turns,
            "hand": hand.hands[self._seat],
            "top": hand.discards[-1],
            "suit": hand.suit,
            "counts": [*map(len, hand.hands)],
            "stock": len(hand.stock),
            "legal": hand.legal,
            "bank_left_ms": bank_left_ms,
            "events": self._news(),
        }
        if hand.drawn:
            turn["drawn"] = hand.drawn
        if rules.draw_two or rules.draw_four_jokers:
            turn["owed"] = hand.owed
        if rules.reverse:
            turn["direction"] = hand.direction
        if rules.countdown:
            turn["countdown"] = hand.countdown
        return turn

    def bye(self) -> Bye:
        return {"type": "bye", "events": self._unsent}

    def _news(self) -> list[SentEvent]:
        news, self._unsent = self._unsent, []
        seat, log = self._seat, self._hand.log
        for event in log[self._told :]:
            news.append(event.full if event.seat == seat else event.public)
        self._told = len(log)
        return news
