"""Cards, moves and events in words, for replays and for a person at the table."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Self, TextIO

from referee.game.cards import rank_of, suit_of
from referee.game.moves import NameSuit, Play, parse

if TYPE_CHECKING:
    from referee.game.events import SeenEvent
    from referee.game.hand import Ending

_SYMBOLS = dict(zip("CDHS", "♣♦♥♠", strict=True))
SUIT_NAMES = dict(zip("CDHS", ["clubs", "diamonds", "hearts", "spades"], strict=True))
_WHY = {
    "owed": " (owed)",
    "last_card": ' (for not calling "last card")',
    "countdown": " (new hand)",
}
_PLAIN_DEEDS = {
    "pass": "passed",
    "skip": "lost a turn",
    "reshuffle": "the discards were shuffled into a new stock",
}
_ENDINGS = {
    "blocked": "The hand is blocked: nobody wins.",
    "stock": "The stock has run out: nobody wins.",
    "max_moves": "The hand has gone on too long: nobody wins.",
}


class Ink:
    """Suit symbols and colour on a terminal, and the protocol's own spelling elsewhere."""

    def __init__(self, symbols: bool, colour: bool) -> None:
        self._symbols, self._colour = symbols, colour

    @classmethod
    def for_stream(cls, stream: TextIO) -> Self:
        terminal = stream.isatty()
        return cls(terminal, terminal and not os.environ.get("NO_COLOR"))

    def bold(self, text: str) -> str:
        return self._paint(text, 1, 22)

    def dim(self, text: str) -> str:
        return self._paint(text, 2, 22)

    def red(self, text: str) -> str:
        return self._paint(text, 31, 39)

    def green(self, text: str) -> str:
        return self._paint(text, 32, 39)

    def card(self, card: str) -> str:
        if not self._symbols:
            return card
        face = rank_of(card).replace("T", "10") + _SYMBOLS[suit_of(card)]
        return self.red(face) if suit_of(card) in "DH" else face

    def cards(self, cards: Iterable[str]) -> str:
        return " ".join(map(self.card, cards))

    def suit(self, suit: str) -> str:
        return self.red(SUIT_NAMES[suit]) if suit in "DH" else SUIT_NAMES[suit]

    def move(self, text: str) -> str:
        move = parse(text)
        if not isinstance(move, Play):
            return self.suit(move.suit) if isinstance(move, NameSuit) else text
        said = self.card(move.card) + (f" naming {self.suit(move.named)}" if move.named else "")
        return said + (', "last card"' if move.called else "")

    def _paint(self, text: str, on: int, off: int) -> str:
        return f"\x1b[{on}m{text}\x1b[{off}m" if self._colour else text


def deeds(events: Iterable[SeenEvent], ink: Ink) -> list[tuple[int | None, str]]:
    """Each seat with what it did, in the past tense. A run of draws is one deed."""
    told: list[tuple[int | None, str]] = []
    for (seat, why), run in groupby(events, _doer_and_why):
        if why is None:
            told += [(seat, _deed(event, ink)) for event in run]
            continue
        cards = [event.get("card", "") for event in run if event["kind"] == "draw"]
        hidden = "a card" if len(cards) == 1 else f"{len(cards)} cards"
        told.append((seat, f"drew {ink.cards(cards) if all(cards) else hidden}{_WHY.get(why, '')}"))
    return told


def opening(starter: str, buried: list[str], ink: Ink) -> str:
    after = f", after burying {ink.cards(buried)}" if buried else ""
    return f"The starter is {ink.card(starter)}{after}."


def closing(ending: Ending, winner: int | None, names: Sequence[str]) -> str:
    return _ENDINGS[ending] if winner is None else f"{names[winner]} won the hand."


def _doer_and_why(event: SeenEvent) -> tuple[int | None, str | None]:
    """Only a draw has a why, if an empty one."""
    if event["kind"] == "reshuffle":
        return None, None
    return event["seat"], event.get("why", "") if event["kind"] == "draw" else None


def _deed(event: SeenEvent, ink: Ink) -> str:
    if event["kind"] == "play":
        suit = f", naming {ink.suit(event['suit'])}" if "suit" in event else ""
        call = ', "last card"' if "called" in event else ""
        return f"played {ink.card(event['card'])}{suit}{call}"
    if event["kind"] == "suit":
        return f"named {ink.suit(event['suit'])}"
    return _PLAIN_DEEDS[event["kind"]]
