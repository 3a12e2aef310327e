"""A seat for a person at the terminal. It is sent the same messages as a bot."""

from __future__ import annotations

import re
from operator import add
from typing import TYPE_CHECKING

import trio

from referee.display.grid import Grid
from referee.display.narration import SUIT_NAMES, Ink, closing, deeds, opening
from referee.display.rules import in_brief, page
from referee.display.text import count, listed, paragraph, plain
from referee.game.cards import RANKS, card_of, named_suit
from referee.game.faults import HandFault
from referee.game.moves import Play, parse
from referee.game.rules import Rules
from referee.game.series import series_winners
from referee.host.limits import Limits

if TYPE_CHECKING:
    from referee.game.events import EndEvent, SeenEvent, SentEvent
    from referee.game.view import Bye, Hello, Turn

_HELP = (
    "Type a number from the list, or a card such as 5d, 10h or qs. After a wild card add the suit "
    "to name, as in 8c h. Also: d to draw, p to pass, rules, help, and q to quit. When you have "
    "only one legal move, it is made for you."
)
_WORDS = {"d": "draw", "p": "pass"}
_SUIT_WORDS = {
    word: suit
    for (suit, name), symbol in zip(SUIT_NAMES.items(), "♣♦♥♠", strict=True)
    for word in (name, name[:-1], symbol)
}


class Quit(Exception):
    """The person has left the table."""


class Slip(Exception):
    """What was typed is no legal move. The message says why."""


class Person:
    bank_left_ms = 0

    def __init__(self, bots: list[str], rules: Rules, limits: Limits, ink: Ink) -> None:
        self.faults: list[HandFault] = []  # the table adds the bots'
        self._names = ["You", *map(plain, bots)]
        self._rules, self._limits, self._ink = rules, limits, ink
        self._totals = [0] * rules.players
        self._faults_told = 0

    async def start(self, hello: Hello) -> None:
        print(paragraph(f"You against {listed(self._names[1:])}: {in_brief(self._rules)}."))
        print(paragraph(_HELP))

    async def choose(self, turn: Turn) -> str:
        self._tell(turn["events"])
        options = menu(turn["legal"])
        self._show(turn, options)
        while True:
            typed = await self._ask("Your move: ")
            try:
                moves = understand(typed, turn, options)
                while len(moves) > 1:
                    suit = _tidy(await self._ask("Name a suit (c, d, h or s): "))
                    if suit not in SUIT_NAMES:
                        print("That is not a suit.")
                    moves = [move for move in moves if named_suit(move) == suit] or moves
                return moves[0]
            except Slip as slip:
                print(paragraph(f"{slip} Try again, or type help."))

    async def leave(self, bye: Bye) -> None:
        self._tell(bye["events"])
        faults = [sum(found.seat == seat for found in self.faults) for seat in self._seats]
        winners = [self._names[seat] for seat in series_winners(self._rules, self._totals, faults)]
        result = "won" if len(winners) == 1 else "drew"
        print("\n" + self._ink.bold(f"{listed(winners)} {result} the series."))

    @property
    def _seats(self) -> range:
        return range(len(self._names))

    async def _ask(self, prompt: str) -> str:
        while True:
            try:
                print(prompt, end="", flush=True)
                typed = await trio.to_thread.run_sync(_read_line, abandon_on_cancel=True)
            except (EOFError, KeyboardInterrupt):
                print()
                raise Quit from None
            match typed.lower():
                case "q" | "quit" | "exit":
                    raise Quit
                case "?" | "help":
                    print(paragraph(_HELP))
                case "rules":
                    print(page(self._rules, self._limits))
                case _:
                    return typed

    def _tell(self, events: list[SentEvent]) -> None:
        ink, names = self._ink, self._names
        seen: list[SeenEvent] = []
        for event in events:
            if event["kind"] == "deal":
                of = "" if self._rules.target else f" of {self._rules.hands}"
                print("\n" + ink.bold(f"=== Hand {event['number'] + 1}{of} ==="))
                print(f"{names[event['dealer']]} dealt you {ink.cards(event['cards'])}.", end=" ")
                print(opening(event["starter"], event["buried"], ink))
            elif event["kind"] == "end":
                self._tell_deeds(seen)
                self._tell_end(event)
                seen = []
            else:
                seen.append(event)
        self._tell_deeds(seen)

    def _tell_deeds(self, events: list[SeenEvent]) -> None:
        for seat, deed in deeds(events, self._ink):
            print(f"  {deed.capitalize()}" if seat is None else f"  {self._names[seat]} {deed}")

    def _tell_end(self, end: EndEvent) -> None:
        self._totals = [*map(add, self._totals, end["scores"])]
        print("\n" + self._ink.bold(closing(end["ending"], end["winner"], self._names)))
        columns = self._names, end["penalties"], end["scores"], self._totals
        rows = [[str(cell) for cell in row] for row in zip(*columns, strict=True)]
        print(Grid(["player", "penalty", "score", "total"], rows, {0}).as_text())
        for found in self.faults[self._faults_told :]:
            said = f"{found.fault.kind}: {found.fault.detail}. The referee finished its hand."
            print(paragraph(plain(f"{self._names[found.seat]} had a fault: {said}")))
        self._faults_told = len(self.faults)

    def _show(self, turn: Turn, options: list[list[str]]) -> None:
        ink, rules, counts = self._ink, self._rules, turn.get("countdown")
        others = [
            f"{self._names[seat]} {count(turn['counts'][seat], 'card')}"
            + (f" (count {counts[seat]})" if counts else "")
            for seat in self._seats[1:][:: turn.get("direction", 1)]
        ]
        wild = (RANKS[counts[0] - 1] if counts else rules.wild).replace("T", "10")
        top = f"{ink.card(turn['top'])}, {ink.suit(turn['suit'])} to follow"
        playable = set(map(card_of, turn["legal"]))
        hand = [
            ink.bold(f"[{ink.card(card)}]") if card in playable else ink.card(card)
            for card in turn["hand"]
        ]
        totals = [f"{name} {total}" for name, total in zip(self._names, self._totals, strict=True)]
        print("\n" + paragraph(", ".join(totals), "Totals  "))
        print(paragraph(", ".join([*others, f"stock {turn['stock']}"]), "Table   "))
        print(f"Top     {top}" + (f"; {wild} is wild" if wild else ""))
        print("Hand    " + _rows(hand, 12, " "))
        if turn.get("owed"):
            print(f"You owe {count(turn['owed'], 'card')}.")
        labels = [f"{n}) {self._label(moves)}" for n, moves in enumerate(options, 1)]
        print("Moves   " + _rows(labels, 3 if any("!" in o[0] for o in options) else 6, "   "))

    def _label(self, moves: list[str]) -> str:
        first = parse(moves[0])
        if len(moves) > 1 and isinstance(first, Play):
            first = Play(first.card, None, first.called)
        return self._ink.move(first.text)


def menu(legal: list[str]) -> list[list[str]]:
    """The legal moves, with those that differ only in a wild card's named suit put together."""
    options: dict[tuple[str, bool], list[str]] = {}
    for move in legal:
        options.setdefault((card_of(move) or move, move.endswith("!")), []).append(move)
    return list(options.values())


def understand(typed: str, turn: Turn, options: list[list[str]]) -> list[str]:
    """The move that was meant, or one for each suit if it has yet to be named.

    A card typed by name calls "last card" whenever it can. The list has the silent form too.
    """
    legal = turn["legal"]
    if typed.isascii() and typed.isdigit():
        if len(typed) > 3 or not 1 <= int(typed) <= len(options):
            raise Slip(f"The list runs from 1 to {len(options)}.")
        return options[int(typed) - 1]
    text = _tidy(typed)
    if (naming := f"suit:{text.removeprefix('SUIT')}") in legal:
        return [naming]
    word = _WORDS.get(text.lower(), text.lower())
    if word in legal:
        return [word]
    if word in _WORDS.values():
        raise Slip(f"You cannot {word} now.")
    if not re.fullmatch(f"[{RANKS}][CDHS]{{1,2}}", text):
        raise Slip("That is not a move.")
    card, suit = text[:2], text[2:]
    if card not in turn["hand"]:
        raise Slip("You do not hold that card.")
    moves = next((moves for moves in options if card_of(moves[0]) == card), None)
    if not moves:
        raise Slip("That card cannot be played now.")
    if suit and len(moves) == 1:
        raise Slip("Only a wild card names a suit.")
    return [move for move in moves if not suit or named_suit(move) == suit]


def _read_line() -> str:
    # With no buffer, whose lock an abandoned thread would hold as Python exits.
    with open(0, "rb", buffering=0, closefd=False) as typed:
        line = typed.readline()
    if not line:
        raise EOFError
    return line.decode(errors="replace").strip()


def _tidy(typed: str) -> str:
    text = typed.lower()
    for word, suit in _SUIT_WORDS.items():
        text = text.replace(word, suit)
    return re.sub(r"[\s:!,]|\bOF\b", "", text.upper()).replace("10", "T")


def _rows(items: list[str], most: int, gap: str) -> str:
    rows = [gap.join(items[start : start + most]) for start in range(0, len(items), most)]
    return "\n        ".join(rows)
