"""A stored hand move by move, and what a bot now makes of it."""

from __future__ import annotations

import codecs
import re
import sys
from typing import TYPE_CHECKING

from referee.display.faults import evidence_lines
from referee.display.narration import Ink, closing, deeds, opening
from referee.display.rules import in_brief
from referee.display.sheet import Sheet
from referee.display.text import columns, count, paragraph, plain, plain_lines
from referee.game.rules import Rules
from referee.host.fault import Fault
from referee.results.story import Cards, Story

if TYPE_CHECKING:
    from referee.runner.rerun import Asked

_DEED = 30  # columns


def tell(story: Story, rules: Rules, ink: Ink) -> str:
    names = [plain(name) for name in story.bots]
    width = max(map(columns, names))
    lines = [ink.bold(f"Hand {story.id}"), paragraph(f"Rules: {in_brief(rules)}."), ""]
    for seat, cards in enumerate(story.dealt):
        dealer = "  (dealer)" if seat == story.deal["dealer"] else ""
        lines.append(f"seat {seat}  {_pad(names[seat], width)}  {_held(cards, ink)}{dealer}")
    lines += [opening(story.deal, ink), ""]
    waiting = list(story.faults)
    for number, step in enumerate(story.steps, 1):
        for found in [found for found in waiting if (found.at or 0) <= step.at]:
            waiting.remove(found)
            said = f"{found.fault.kind}: {found.fault.detail}. The referee finishes its hand."
            lines.append(ink.red(paragraph(f"{names[found.seat]}: {plain(said)}", "   !  ")))
        label = f"{number:>3}{'*' if step.forced else ' '}"
        for doer, deed in deeds(step.events, ink):
            if doer is None:
                lines.append(f"{label}  {ink.dim(deed)}")
            else:
                held = _held(step.hands[doer], ink)
                lines.append(f"{label}  {_pad(names[doer], width)}  {_pad(deed, _DEED)}  {held}")
            label = "    "
    outcome = story.outcome
    lines += ["", "* the only legal move, made without asking", ""]
    lines.append(ink.bold(closing(outcome.ending, outcome.winner, names)))
    by_seat = story.bots, outcome.penalties, story.scores, story.deal["totals"]
    rows = [[str(cell) for cell in row] for row in zip(*by_seat, strict=True)]
    lines.append(Sheet(["bot", "penalty", "score", "total before"], rows, {0}).grid())
    return "\n".join(lines) + "\n"


class Comparison:
    """Prints each answer that differs from the stored one, as it comes."""

    def __init__(self, name: str, ink: Ink) -> None:
        self._name, self._ink = plain(name), ink
        self._decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")
        self._turns = self._differences = 0

    def printed(self, output: bytes) -> None:
        print(plain_lines(self._decoder.decode(output)), end="", file=sys.stderr, flush=True)

    def waiting(self) -> None:
        said = f"{self._name} has not answered, and there is no clock. Is its output flushed?"
        print(f"{said} Ctrl-C stops.", file=sys.stderr)

    def answered(self, asked: Asked, now: str | Fault, seconds: float) -> None:
        ink, message = self._ink, asked.message
        self._turns += "id" in message
        if isinstance(now, str) and now == asked.then:
            return
        self._differences += 1
        where = f"turn {message['id']}" if "id" in message else "hello"
        lines = [ink.bold(f"Hand {asked.hand}, {where}")]
        if "id" in message:
            top = f"{ink.card(message['top'])}, {ink.suit(message['suit'])} to follow"
            lines += [f"  holds   {ink.cards(message['hand'])}", f"  top     {top}"]
        lines += [f"  then    {self._answer(asked.then)}", f"  now     {self._answer(now)}"]
        if isinstance(now, Fault):
            now.stderr = ""  # it has just been shown
            lines += evidence_lines(now, "  ")
        elif seconds:
            lines[-1] += f", after {seconds * 1000:,.1f} ms"
        print("\n".join(lines) + "\n", flush=True)

    def summary(self, seat: int, finished: bool) -> str:
        asked = f"{self._name}, in seat {seat}, was asked {count(self._turns, 'turn')}"
        if not finished:
            return f"{asked} and stopped at a fault."
        if not self._differences:
            return f"{asked} and chose the same each time."
        return f"{asked} and answered differently {count(self._differences, 'time')}."

    def _answer(self, answer: str | Fault | None) -> str:
        if isinstance(answer, Fault):
            return self._ink.red(plain(f"{answer.kind}: {answer.detail}"))
        return answer or "ready"


def _held(cards: Cards, ink: Ink) -> str:
    if isinstance(cards, int):
        return ink.dim(count(cards, "card"))
    return ink.cards(cards) or ink.dim("no cards")


def _pad(text: str, width: int) -> str:
    return text + " " * (width - columns(re.sub("\x1b\\[\\d+m", "", text)))
