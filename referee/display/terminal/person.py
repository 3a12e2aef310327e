"""A seat for a person at the terminal. It is sent the same messages as a bot."""

from __future__ import annotations

import re
from operator import add
from typing import TYPE_CHECKING

import trio

from referee.display.faces import ORDINARY, PIPS, SIGNS, Faces
from referee.display.narration import Ink, closing, deeds, opening
from referee.display.rules import a_card, in_brief, page
from referee.display.terminal.grid import Grid
from referee.display.terminal.replay import quoted
from referee.display.text import count, listed, paragraph, plain
from referee.game.cards import DRAW_FOUR, JOKER, JOKERS, RANKS, card_of, named_suit, rank_of
from referee.game.moves import Play, parse
from referee.game.rules import Rules
from referee.game.series import series_winners
from referee.tools.game import PersonsGame, Quit

if TYPE_CHECKING:
    from referee.game.events import EndEvent, SeenEvent, SentEvent
    from referee.game.view import Bye, Hello, Turn

_WORDS = {"d": "draw", "p": "pass"}
_FOUR = r"(?:\+4|4|draw4|drawfour)"
_COLOURED_RANKS = {"s": "J", "r": "Q", "d2": "K", "draw2": "K"}


class Slip(Exception):
    """What was typed is no legal move. The message says why."""


class Misfit(Slip):
    """The person holds the card, but may not play it."""

    def __init__(self, card: str) -> None:
        super().__init__("That card cannot be played now.")
        self.card = card


class Person:
    bank_left_ms = 0

    def __init__(self, game: PersonsGame, ink: Ink) -> None:
        self._game, self._ink = game, ink
        self._names = [*map(plain, game.names)]
        self._rules, self._limits = game.rules, game.job.limits
        self._totals = [0] * game.rules.players
        self._number = self._events_told = 0  # the hand that is being told, and how much of it
        self._prints_told = 0
        self._named = False  # whether the suit to follow was named, so that no rank matches

    async def start(self, hello: Hello) -> None:
        print(paragraph(f"You against {listed(self._names[1:])}: {in_brief(self._rules)}."))
        print(paragraph(_help(self._rules, self._ink.faces)))

    async def choose(self, turn: Turn) -> str:
        self._tell(turn["events"])
        options, faces = menu(turn["legal"]), self._ink.faces
        self._show(turn, options)
        while True:
            typed = await self._ask("Your move: ")
            try:
                moves = understand(typed, turn, options, faces)
                while len(moves) > 1:
                    letters = "{}, {}, {} or {}".format(*(name[0] for name in faces.suits.values()))
                    said = await self._ask(f"Name a {faces.suit_word} ({letters}): ")
                    if not (suit := read_suit(said, faces)):
                        print(f"That is not a {faces.suit_word}.")
                    moves = [move for move in moves if named_suit(move) == suit] or moves
                return moves[0]
            except Misfit as slip:
                need = needed(slip.card, turn, self._rules, faces, self._named)
                print(paragraph(f"{slip} {need} Try again, or type help."))
            except Slip as slip:
                print(paragraph(f"{slip} Try again, or type help."))

    async def leave(self, bye: Bye) -> None:
        self._tell(bye["events"])
        faults = self._game.totals[0].faults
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
                    print(paragraph(_help(self._rules, self._ink.faces)))
                case "rules":
                    print(page(self._rules, self._limits))
                case _:
                    return typed

    def _tell(self, events: list[SentEvent]) -> None:
        ink, names = self._ink, self._names
        seen: list[SeenEvent] = []
        for event in events:
            if event["kind"] in ("deal", "play", "suit"):
                self._named = bool(event.get("suit"))
            if event["kind"] == "deal":
                self._number, self._events_told = event["number"], 0
                of = "" if self._rules.target else f" of {self._rules.hands}"
                print("\n" + ink.bold(f"=== Hand {event['number'] + 1}{of} ==="))
                dealer, whom = names[event["dealer"]], "you" if event["dealer"] else "yourself"
                print(f"{dealer} dealt {whom} {ink.hand(event['cards'])}.", end=" ")
                print(opening(event["starter"], event["buried"], ink))
            elif event["kind"] == "end":
                self._tell_deeds(seen)
                self._tell_prints()
                self._tell_end(event)
                seen = []
            else:
                if self._print_is_due():
                    self._tell_deeds(seen)
                    self._tell_prints()
                    seen = []
                seen.append(event)
                self._events_told += 1
        self._tell_deeds(seen)
        self._tell_prints()

    def _print_is_due(self) -> bool:
        """What a bot printed as it chose a move is shown just before that move."""
        upcoming = self._game.prints[self._prints_told : self._prints_told + 1]
        here = self._number, self._events_told
        return any((one.when.hand, one.when.at) <= here for one in upcoming)

    def _tell_prints(self) -> None:
        while self._print_is_due():
            _, seat, text = self._game.prints[self._prints_told]
            self._prints_told += 1
            heading = self._ink.dim(f"  {self._names[seat]} printed:")
            print(heading, *quoted(text.encode(), self._ink), sep="\n")

    def _tell_deeds(self, events: list[SeenEvent]) -> None:
        for seat, deed in deeds(events, self._ink):
            print(f"  {deed.capitalize()}" if seat is None else f"  {self._names[seat]} {deed}")

    def _tell_end(self, end: EndEvent) -> None:
        self._totals = [*map(add, self._totals, end["scores"])]
        print("\n" + self._ink.bold(closing(end["ending"], end["winner"], self._names)))
        columns = self._names, end["penalties"], end["scores"], self._totals
        rows = [[str(cell) for cell in row] for row in zip(*columns, strict=True)]
        print(Grid(["player", "penalty", "score", "total"], rows, {0}).as_text())
        for found in (one for when, one in self._game.all_faults if when.hand == self._number):
            said = f"{found.fault.kind}: {found.fault.detail}. The referee finished its hand."
            print(paragraph(plain(f"{self._names[found.seat]} had a fault: {said}")))

    def _show(self, turn: Turn, options: list[list[str]]) -> None:
        ink, rules, counts = self._ink, self._rules, turn.get("countdown")
        others = [
            f"{self._names[seat]} {count(turn['counts'][seat], 'card')}"
            + (f" (count {counts[seat]})" if counts else "")
            for seat in self._seats[1:][:: turn.get("direction", 1)]
        ]
        wild = ink.faces.mark(RANKS[counts[0] - 1] if counts else rules.wild)
        top = f"{ink.card(turn['top'])}, {ink.suit(turn['suit'])} to follow"
        playable = set(map(card_of, turn["legal"]))
        hand = [
            ink.bold(f"[{ink.card(card)}]") if card in playable else ink.card(card)
            for card in ink.faces.arranged(turn["hand"])
        ]
        totals = [f"{name} {total}" for name, total in zip(self._names, self._totals, strict=True)]
        print("\n" + paragraph(", ".join(totals), "Totals  "))
        print(paragraph(", ".join([*others, f"stock {turn['stock']}"]), "Table   "))
        print(f"Top     {top}" + (f"; {wild} is wild" if wild else ""))
        print("Hand    " + _rows(hand, 7 if ink.faces.coloured else 12, " "))
        if turn.get("owed"):
            print(f"You owe {count(turn['owed'], 'card')}.")
        labels = [f"{n}) {self._label(moves)}" for n, moves in enumerate(options, 1)]
        most = 3 if any("!" in o[0] for o in options) else 5 if rules.joker_ranks else 6
        print("Moves   " + _rows(labels, most, "   "))

    def _label(self, moves: list[str]) -> str:
        first = parse(moves[0])
        if len(moves) > 1 and isinstance(first, Play):
            first = Play(first.card, None, first.called)
        return self._ink.move(first.text)


def menu(legal: list[str]) -> list[list[str]]:
    """The legal moves, with those that differ only in a wild card's named suit put together.

    Jokers of one kind look and play alike, so only the first is offered.
    """
    options: dict[tuple[str, bool], list[str]] = {}
    for move in legal:
        card = card_of(move)
        alike = options.setdefault((_kind(card) if card else move, move.endswith("!")), [])
        if not alike or card_of(alike[0]) == card:
            alike.append(move)
    return list(options.values())


def understand(
    typed: str, turn: Turn, options: list[list[str]], faces: Faces = ORDINARY
) -> list[str]:
    """The move that was meant, or one for each suit if it has yet to be named.

    A card typed by name calls "last card" whenever it can. The list has the silent form too.
    """
    legal = turn["legal"]
    if typed.isascii() and typed.isdigit():
        if len(typed) > 3 or not 1 <= int(typed) <= len(options):
            raise Slip(f"The list runs from 1 to {len(options)}.")
        return options[int(typed) - 1]
    if (naming := f"suit:{read_suit(typed, faces)}") in legal:
        return [naming]
    text = typed.strip().lower()
    word = _WORDS.get(text, text)
    if word in legal:
        return [word]
    if word in _WORDS.values():
        raise Slip(f"You cannot {word} now.")
    if not (read := read_card(typed, faces)):
        raise Slip("That is not a move.")
    card, suit = read
    if card not in map(_kind, turn["hand"]):
        raise Slip("You do not hold that card.")
    moves = next((moves for moves in options if _kind(moves[0][:2]) == card), None)
    if not moves:
        raise Misfit(card)
    if suit and len(moves) == 1:
        raise Slip(f"Only a wild card names a {faces.suit_word}.")
    return [move for move in moves if not suit or named_suit(move) == suit]


def needed(card: str, turn: Turn, rules: Rules, faces: Faces, named: bool) -> str:
    """Why a card that the person holds is not among the legal moves."""
    name = faces.suits[turn["suit"]]
    of_suit = f"a {name} card" if faces.coloured else f"a {name[:-1]}"
    if turn["legal"][0].startswith("suit:"):
        return f"Name the {faces.suit_word} to follow first."
    if owed := turn.get("owed"):
        plays = [rank_of(one) for one in map(card_of, turn["legal"]) if one]
        pass_on = f", or play {a_card(plays[0], faces).lower()} to pass them on" if plays else ""
        pay = "Draw them" if "draw" in turn["legal"] else "Pass"
        return f"You owe {count(owed, 'card')}. {pay}{pass_on}."
    if turn.get("drawn") and rules.play_drawn_only:
        return "After a draw, only the card that you drew may be played, if it fits."
    if card == DRAW_FOUR:
        return f"You may not play it while you hold {of_suit}."
    of_rank = "" if named else f" or {a_card(rank_of(turn['top']), faces).lower()}"
    return f"You need {of_suit}{of_rank}."


def _read_line() -> str:
    # With no buffer, whose lock an abandoned thread would hold as Python exits.
    with open(0, "rb", buffering=0, closefd=False) as typed:
        line = typed.readline()
    if not line:
        raise EOFError
    return line.decode(errors="replace").strip()


def _kind(card: str) -> str:
    return rank_of(card) if rank_of(card) in JOKERS else card


def _help(rules: Rules, faces: Faces) -> str:
    cards, wild = "5d, 10h or qs", "8c h"
    if faces.coloured:
        cards, wild = "r5, gskip, yrev or b+2", "wild b or wild+4 g"
    elif rules.joker_ranks:
        wild = " or ".join(f"{faces.mark(rank).lower()} h" for rank in rules.joker_ranks)
    return (
        f"Type a number from the list, or a card such as {cards}. After a wild card add the "
        f"{faces.suit_word} to name, as in {wild}. Also: d to draw, p to pass, rules, help, and q "
        "to quit. When you have only one legal move, it is made for you."
    )


def _rows(items: list[str], most: int, gap: str) -> str:
    rows = [gap.join(items[start : start + most]) for start in range(0, len(items), most)]
    return "\n        ".join(rows)


def read_suit(typed: str, faces: Faces) -> str | None:
    return _suit_words(faces).get(_squeezed(typed))


def read_card(typed: str, faces: Faces) -> tuple[str, str | None] | None:
    """The card and any suit named after it. A joker is its rank alone, as any one will do."""
    suits, text = _suit_words(faces), _squeezed(typed)
    if faces.coloured:
        ranks = _COLOURED_RANKS | {name.replace(" ", ""): r for r, name in faces.ranks.items()}
        joker = "(?:wild|w)"
    else:
        ranks = {rank.lower(): rank for rank in RANKS}
        joker = "(?:joker|wild|w[cdhs]?)"
    ranks |= {faces.mark(rank).lower(): rank for rank in RANKS}
    ranks = {word: rank for word, rank in ranks.items() if rank in RANKS}
    a_suit, a_rank = ("|".join(map(re.escape, words)) for words in (suits, ranks))
    four = rf"{joker}{_FOUR}|\+4" + ("" if faces.coloured else "|f[cdhs]")
    suit, rank = f"(?P<suit>{a_suit})", f"(?P<rank>{a_rank})"
    card = suit + rank if faces.coloured else rank + suit
    found = re.fullmatch(f"(?:(?P<four>{four})|{joker}|{card})(?P<named>{a_suit})?", text)
    if not found:
        return None
    named = suits.get(found["named"])
    if found["rank"]:
        return ranks[found["rank"]] + suits[found["suit"]], named
    return DRAW_FOUR if found["four"] else JOKER, named


def _suit_words(faces: Faces) -> dict[str, str]:
    return {
        word: suit
        for suit, name in faces.suits.items()
        for word in (name, name[0], *(() if faces.coloured else (name[:-1], PIPS[suit])))
    }


def _squeezed(typed: str) -> str:
    return re.sub(rf"\bof\b|^suit|[-\s:!,{''.join(SIGNS.values())}]", "", typed.lower())
