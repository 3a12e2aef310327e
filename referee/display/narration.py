"""Cards, moves and events in words, for replays and for a person at the table."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING, Self, TextIO

from referee.display.faces import ORDINARY, Faces
from referee.display.text import listed
from referee.game.cards import JOKERS, rank_of, suit_of
from referee.game.moves import NameSuit, Play, parse

if TYPE_CHECKING:
    from referee.game.events import SeenEvent
    from referee.game.faults import Fault
    from referee.game.hand import Ending

_MOVE = re.compile(r"""(["']?)\b((?:[A2-9TJQKWF][CDHS](?::[CDHS])?|suit:[CDHS])\b!?)\1""")
_COLOURS = {"diamonds": 31, "hearts": 31, "red": 31, "green": 32, "yellow": 33, "blue": 94}
_WHY = {
    "owed": " (owed)",
    "last_card": ' (for not calling "{call}")',
    "countdown": " (new hand)",
}
_PLAIN_DEEDS = {
    "pass": "passed",
    "skip": "lost a turn",
    "reshuffle": "the discards were shuffled into a new stock",
}
_ENDINGS = {
    "blocked": "The hand is blocked, since everyone passed: nobody wins.",
    "stock": "The stock has run out: nobody wins.",
    "max_moves": "The hand has gone on too long: nobody wins.",
}


class Ink:
    """Suit symbols and colour on a terminal, and plain letters elsewhere."""

    def __init__(self, symbols: bool, colour: bool, faces: Faces = ORDINARY) -> None:
        self.faces = faces
        self._symbols, self._colour = symbols, colour

    @classmethod
    def for_stream(cls, stream: TextIO, faces: Faces = ORDINARY) -> Self:
        terminal = stream.isatty()
        return cls(terminal, terminal and not os.environ.get("NO_COLOR"), faces)

    def bold(self, text: str) -> str:
        return self._paint(text, 1, 22)

    def dim(self, text: str) -> str:
        return self._paint(text, 2, 22)

    def red(self, text: str) -> str:
        return self._paint(text, 31, 39)

    def green(self, text: str) -> str:
        return self._paint(text, 32, 39)

    def card(self, card: str) -> str:
        face = self.faces.written(card, self._symbols)
        return face if rank_of(card) in JOKERS else self._in_suit(face, suit_of(card))

    def cards(self, cards: Iterable[str]) -> str:
        return " ".join(map(self.card, cards))

    def hand(self, cards: list[str]) -> str:
        return self.cards(self.faces.arranged(cards))

    def suit(self, suit: str) -> str:
        return self._in_suit(self.faces.suits[suit], suit)

    def move(self, text: str) -> str:
        move = parse(text)
        if not isinstance(move, Play):
            return self.suit(move.suit) if isinstance(move, NameSuit) else text
        said = self.card(move.card) + (f" naming {self.suit(move.named)}" if move.named else "")
        return said + (f', "{self.faces.call}"' if move.called else "")

    def _in_suit(self, text: str, suit: str) -> str:
        colour = _COLOURS.get(self.faces.suits[suit])
        return self._paint(text, colour, 39) if colour else text

    def _paint(self, text: str, on: int, off: int) -> str:
        return f"\x1b[{on}m{text}\x1b[{off}m" if self._colour else text


class InWords(Ink):
    """Spells cards out, for somebody who is new to the game or who listens to the page."""

    def __init__(self, faces: Faces) -> None:
        super().__init__(symbols=False, colour=False, faces=faces)

    def card(self, card: str) -> str:
        rank, suit = rank_of(card), self.faces.suits[suit_of(card)]
        mark = self.faces.mark(rank)
        name = mark if mark.isdigit() else self.faces.ranks[rank]
        if rank in JOKERS:
            return f"a {name}"
        return f"a {suit} {name}" if self.faces.coloured else f"the {name} of {suit}"

    def cards(self, cards: Iterable[str]) -> str:
        return listed(map(self.card, cards))


def deeds(events: Iterable[SeenEvent], ink: Ink) -> list[tuple[int | None, str]]:
    """Each seat with what it did, in the past tense. A run of draws is one deed."""
    told: list[tuple[int | None, str]] = []
    for (seat, why), run in groupby(events, _doer_and_why):
        if why is None:
            told += [(seat, _deed(event, ink)) for event in run]
            continue
        cards = [event.get("card", "") for event in run if event["kind"] == "draw"]
        hidden = "a card" if len(cards) == 1 else f"{len(cards)} cards"
        reason = _WHY.get(why, "").format(call=ink.faces.call)
        told.append((seat, f"drew {ink.cards(cards) if all(cards) else hidden}{reason}"))
    return told


def opening(starter: str, buried: list[str], ink: Ink) -> str:
    after = f", after burying {ink.cards(buried)}" if buried else ""
    return f"The starter is {ink.card(starter)}{after}."


def closing(ending: Ending, winner: int | None, names: Sequence[str]) -> str:
    return _ENDINGS[ending] if winner is None else f"{names[winner]} won the hand."


def played_by(names: Sequence[str], versions: Sequence[int]) -> str:
    *others, last = (f"version {n} of {name}" for name, n in zip(names, versions, strict=True))
    return f"It was played by {', '.join(others)} and {last}."


def plain_exit(text: str) -> str:
    """An exit status means nothing to a beginner. The stored fault and its JSON keep it."""
    return re.sub(r"exited with status (?!0\b)\w+", "stopped with an error", text)


def with_faces(fault: Fault, faces: Faces) -> Fault:
    """Follows each move as a bot writes it with what people see: `4H (R4)`."""
    if not faces.coloured:
        return fault
    ink = Ink(symbols=False, colour=False, faces=faces)

    def explained(text: str) -> str:
        return _MOVE.sub(lambda found: f"{found[0]} ({ink.move(found[2])})", text)

    fault = replace(fault, legal=[*map(explained, fault.legal)])
    if fault.kind != "illegal":  # two such letters in a crash's message need not be a card
        return fault
    return replace(fault, detail=explained(fault.detail), cause=explained(fault.cause))


def _doer_and_why(event: SeenEvent) -> tuple[int | None, str | None]:
    """Only a draw has a why, if an empty one."""
    if event["kind"] == "reshuffle":
        return None, None
    return event["seat"], event.get("why", "") if event["kind"] == "draw" else None


def _deed(event: SeenEvent, ink: Ink) -> str:
    if event["kind"] == "play":
        suit = f", naming {ink.suit(event['suit'])}" if "suit" in event else ""
        call = f', "{ink.faces.call}"' if "called" in event else ""
        return f"played {ink.card(event['card'])}{suit}{call}"
    if event["kind"] == "suit":
        return f"named {ink.suit(event['suit'])}"
    return _PLAIN_DEEDS[event["kind"]]
