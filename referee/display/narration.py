"""Cards, moves and events in words, for replays and for a person at the table."""

import os
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, Self, TextIO

from referee.game.cards import card_of, named_suit

_SYMBOLS = dict(zip("CDHS", "♣♦♥♠", strict=True))
SUIT_NAMES = dict(zip("CDHS", ["clubs", "diamonds", "hearts", "spades"], strict=True))
_WHY = {
    "owed": " (owed)",
    "last_card": ' (for not calling "last card")',
    "countdown": " (new hand)",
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
        face = card[0].replace("T", "10") + _SYMBOLS[card[1]]
        return self.red(face) if card[1] in "DH" else face

    def cards(self, cards: Iterable[str]) -> str:
        return " ".join(map(self.card, cards))

    def suit(self, suit: str) -> str:
        return self.red(SUIT_NAMES[suit]) if suit in "DH" else SUIT_NAMES[suit]

    def move(self, move: str) -> str:
        card, suit = card_of(move), named_suit(move)
        if not card:
            return self.suit(suit) if suit else move
        said = self.card(card) + (f" naming {self.suit(suit)}" if suit else "")
        return said + (', "last card"' if move.endswith("!") else "")

    def _paint(self, text: str, on: int, off: int) -> str:
        return f"\x1b[{on}m{text}\x1b[{off}m" if self._colour else text


def deeds(events: Iterable[dict[str, Any]], ink: Ink) -> list[tuple[int | None, str]]:
    """Each seat with what it did, in the past tense. A run of draws is one deed."""
    told: list[tuple[int | None, str]] = []
    for (kind, seat, why), run in groupby(
        events, lambda e: (e["kind"], e.get("seat"), e.get("why"))
    ):
        if kind != "draw":
            told += [(seat, _deed(event, ink)) for event in run]
            continue
        cards = [event.get("card", "") for event in run]
        hidden = "a card" if len(cards) == 1 else f"{len(cards)} cards"
        told.append((seat, f"drew {ink.cards(cards) if all(cards) else hidden}{_WHY.get(why, '')}"))
    return told


def opening(starter: str, buried: list[str], ink: Ink) -> str:
    after = f", after burying {ink.cards(buried)}" if buried else ""
    return f"The starter is {ink.card(starter)}{after}."


def closing(ending: str, winner: int | None, names: Sequence[str]) -> str:
    return _ENDINGS[ending] if winner is None else f"{names[winner]} won the hand."


def _deed(event: dict[str, Any], ink: Ink) -> str:
    match event["kind"]:
        case "play":
            suit = f", naming {ink.suit(event['suit'])}" if "suit" in event else ""
            call = ', "last card"' if "called" in event else ""
            return f"played {ink.card(event['card'])}{suit}{call}"
        case "suit":
            return f"named {ink.suit(event['suit'])}"
        case "pass":
            return "passed"
        case "skip":
            return "lost a turn"
    return "the discards were shuffled into a new stock"
