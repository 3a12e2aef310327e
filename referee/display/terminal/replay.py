"""A stored hand move by move, and what a bot now makes of it."""

from __future__ import annotations

import codecs
import re
import sys
from typing import TYPE_CHECKING

from referee.display.narration import Ink, closing, deeds, opening, played_by, with_faces
from referee.display.rules import in_brief
from referee.display.terminal.faults import evidence_lines
from referee.display.terminal.grid import Grid
from referee.display.text import columns, count, paragraph, plain, plain_lines
from referee.game.faults import Fault
from referee.host.log import Log
from referee.results.hands.replay import Replay
from referee.store.records import HandId

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

    from referee.game.hand import Hand
    from referee.results.hands.stored_moves import Asked
    from referee.store.reader import Results

_DEED = 30  # columns


def tell(
    title: HandId,
    replay: Replay,
    ink: Ink,
    seat: int | None = None,
    printed: Mapping[int, bytes] | None = None,
) -> str:
    """With a `seat`, only what it knew: not even which of the others' moves were forced.

    `printed` is what a bot printed, by the number of the move that it was choosing.
    """
    hand, names = replay.hand, [plain(name) for name in replay.bots]
    width = max(map(columns, names))

    def held(owner: int, cards: list[str]) -> str:
        if seat not in (None, owner):
            return ink.dim(count(len(cards), "card"))
        return ink.hand(cards) or ink.dim("no cards")

    lines = [ink.bold(f"Hand {title}"), paragraph(f"Rules: {in_brief(hand.rules)}.")]
    lines += [paragraph(played_by(names, replay.versions)), ""]
    for owner, cards in enumerate(hand.dealt):
        dealer = "  (dealer)" if owner == hand.dealer else ""
        lines.append(f"seat {owner}  {_pad(names[owner], width)}  {held(owner, cards)}{dealer}")
    lines += [opening(hand.starter, hand.buried, ink), ""]
    for number, frame in enumerate(replay.frames, 1):
        for found in frame.faults:
            if seat in (None, found.seat):
                fault = with_faces(found.fault, ink.faces)
                said = f"{fault.kind}: {fault.detail}. The referee finishes its hand."
                lines.append(ink.red(paragraph(f"{names[found.seat]}: {plain(said)}", "   !  ")))
        label = f"{number:>3}{'*' if frame.forced and seat in (None, frame.seat) else ' '}"
        seen = [
            event.full if seat in (None, event.seat) else event.public for event in frame.events
        ]
        for doer, deed in deeds(seen, ink):
            if doer is None:
                lines.append(f"{label}  {ink.dim(deed)}")
            else:
                left = held(doer, frame.hands[doer])
                lines.append(f"{label}  {_pad(names[doer], width)}  {_pad(deed, _DEED)}  {left}")
            label = "    "
        if printed and printed.get(number):
            lines += quoted(printed[number], ink)
    assert hand.outcome
    ending, winner, penalties, scores = hand.outcome
    lines += ["", "* the only legal move, made without asking", ""]
    lines.append(ink.bold(closing(ending, winner, names)))
    by_seat = replay.bots, penalties, replay.scores if seat is None else scores
    rows = [[str(cell) for cell in row] for row in zip(*by_seat, strict=True)]
    lines.append(Grid(["bot", "penalty", "score"], rows, {0}).as_text())
    return "\n".join(lines) + "\n"


def position(
    title: HandId, replay: Replay, game: Hand, move: int, ink: Ink, seat: int | None
) -> str:
    """`game` is the hand just before that move. With a `seat`, only what it knew is shown."""
    names, frame = [plain(name) for name in replay.bots], replay.frames[move - 1]
    width = max(map(columns, names))
    lines = [
        ink.bold(f"Hand {title}, move {move}"),
        paragraph(f"Rules: {in_brief(game.rules)}."),
        "",
    ]
    for owner, cards in enumerate(game.hands):
        held = ink.hand(cards) if seat in (None, owner) else ink.dim(count(len(cards), "card"))
        held += f"  (count {game.countdown[owner]})" if game.rules.countdown else ""
        held += "  (to move)" if owner == game.seat else ""
        lines.append(f"seat {owner}  {_pad(names[owner], width)}  {held}")
    lines += ["", f"top     {ink.card(game.discards[-1])}, {ink.suit(game.suit)} to follow"]
    lines.append(f"stock   {count(len(game.stock), 'card')}")
    if game.owed:
        lines.append(f"owed    {count(game.owed, 'card')}")
    if game.direction < 0:
        lines.append("order   reversed")
    if seat in (None, game.seat):
        lines.append(f"legal   {', '.join(map(ink.move, game.legal))}")
    lines.append("")
    for found in frame.faults:
        if seat in (None, found.seat):
            fault = with_faces(found.fault, ink.faces)
            said = f"{names[found.seat]}: {fault.kind}: {fault.detail}. The referee moved for it."
            lines.append(ink.red(paragraph(plain(said))))
    seen = [event.full if seat in (None, event.seat) else event.public for event in frame.events]
    lines += [deed if by is None else f"{names[by]} {deed}" for by, deed in deeds(seen, ink)]
    return "\n".join(lines) + "\n"


def match_logs(results: Results, hand: HandId, ink: Ink, seat: int | None) -> Iterator[str]:
    """The stored logs of a hand's match, which do not say at which move a line was printed."""
    entries = results.match(hand.match).entries
    logged = False
    for entry in entries if seat is None else [entries[seat]]:
        name, log = plain(results.names[entry]), results.log(entry, hand.match)
        logged |= bool(log)
        if log:
            yield ink.bold(f"What {name} printed in the whole of match {hand.match}")
            yield from quoted(log, ink)
        else:
            yield f"Nothing that {name} printed is stored for match {hand.match}."
    if logged:
        yield "\nAdd --into NAME to run a bot again and see each line beside its move."


def quoted(output: bytes, ink: Ink) -> list[str]:
    text = plain_lines(output.decode(errors="backslashreplace").rstrip("\r\n"))
    return [f"      {ink.dim('|')} {line}" for line in text.split("\n")]


class Comparison:
    """Prints each answer that differs from the stored one, as it comes.

    With `logs_of`, what the bot prints is held back, and that hand's share is put in `by_move`.
    """

    def __init__(self, name: str, ink: Ink, logs_of: HandId | None = None) -> None:
        self.by_move: dict[int, bytes] = {}
        self._logs_of, self._held = logs_of, Log()
        self._name, self._ink = plain(name), ink
        self._decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")
        self._turns = self._differences = 0
        self._debugged = False

    def started(self, home: str, version: int | None, played: int | None) -> None:
        if version is None:
            which = "" if played is None else f", changed since version {played}"
        else:
            which = f", version {version}"
            which += "" if played in (None, version) else f" (version {played} played this hand)"
        print(f"Started {self._name}{which}, from {plain(home)}", flush=True)

    def printed(self, output: bytes) -> None:
        self._debugged |= b"(Pdb) " in output
        if self._logs_of and not self._debugged:
            self._held.add(output)
            return
        output, self._held = self._held.contents() + output, Log()
        print(plain_lines(self._decoder.decode(output)), end="", file=sys.stderr, flush=True)

    def heard(self, asked: Asked) -> None:
        if asked.move and asked.hand == self._logs_of:
            self.by_move[asked.move] = self._held.contents()
        self._held = Log()

    def waiting(self) -> None:
        if self._debugged:  # it is waiting for the person
            return
        said = f"{self._name} has not answered, and there is no clock. Is its output flushed?"
        print(f"{said} Ctrl-C stops.", file=sys.stderr)

    def answered(self, asked: Asked, now: str | Fault, seconds: float) -> None:
        ink, message = self._ink, asked.message
        self._turns += message["type"] == "turn"
        if isinstance(now, str) and now == asked.then:
            return
        self._differences += 1
        where = f"move {asked.move}" if asked.move else "hello"
        lines = [ink.bold(f"Hand {asked.hand}, {where}")]
        if message["type"] == "turn":
            top = f"{ink.card(message['top'])}, {ink.suit(message['suit'])} to follow"
            lines += [f"  holds   {ink.hand(message['hand'])}", f"  top     {top}"]
        lines += [f"  then    {self._answer(asked.then)}", f"  now     {self._answer(now)}"]
        if isinstance(now, Fault):
            if not self._logs_of:
                now.stderr = ""  # it has just been shown
            lines += evidence_lines(with_faces(now, ink.faces), "  ")
        elif seconds:
            lines[-1] += f", after {seconds * 1000:,.1f} ms"
        print("\n".join(lines) + "\n", flush=True)

    def summary(self, seat: int, finished: bool) -> str:
        asked = f"{self._name}, in seat {seat}, was asked {count(self._turns, 'time')}"
        if not finished:
            return f"{asked} and stopped at a fault."
        if not self._differences:
            return f"{asked} and chose the same each time."
        return f"{asked} and answered differently {count(self._differences, 'time')}."

    def summary_of_one(self, seat: int, move: int, finished: bool) -> str:
        asked = f"{self._name}, in seat {seat}, was asked for move {move} alone"
        if not finished:
            return f"{self._name}, in seat {seat}, stopped at a fault."
        return f"{asked} and chose {'differently' if self._differences else 'the same'}."

    def _answer(self, answer: str | Fault | None) -> str:
        if isinstance(answer, Fault):
            fault = with_faces(answer, self._ink.faces)
            return self._ink.red(plain(f"{fault.kind}: {fault.detail}"))
        if answer and self._ink.faces.coloured and (seen := self._ink.move(answer)) != answer:
            return f"{seen} ({answer})"  # the bot's author needs what it sent, too
        return answer or "ready"


def _pad(text: str, width: int) -> str:
    return text + " " * (width - columns(re.sub("\x1b\\[\\d+m", "", text)))
