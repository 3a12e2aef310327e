"""A view or a game as a few lines of text, or as cards in a notebook."""

from __future__ import annotations

from html import escape
from typing import TYPE_CHECKING, NamedTuple

from referee.bot.words import SUIT_NAMES, counted
from referee.game.cards import JOKERS

if TYPE_CHECKING:
    from collections.abc import Sequence

    from referee.bot import View
    from referee.game.hand import Hand

_INKS = {"C": "#111", "D": "#c01c28", "H": "#c01c28", "S": "#111"}
_UNO_INKS = {"C": "#1a7f37", "D": "#8a6d00", "H": "#c01c28", "S": "#1a5fb4"}
_CARD = (
    "display:inline-block;box-sizing:border-box;width:2.6em;margin:1px;padding:.7em 0;"
    "border:1px solid #888;border-radius:.3em;text-align:center;font-weight:bold"
)
_CELL = '<td style="text-align:left">{}</td>'


class _Row(NamedTuple):
    label: str
    cards: Sequence[str] = ()
    words: str = ""
    hidden: int = 0  # cards that are face down


class Drawing(NamedTuple):
    title: str
    rows: list[_Row]
    preset: str

    def text(self) -> str:
        lines = (f"  {row.label:7}" + " ".join([*row.cards, row.words]) for row in self.rows)
        return "\n".join([self.title, *(line.rstrip() for line in lines)])

    def html(self) -> str:
        """Cards keep their two letters, since those are what a bot's code must use."""
        inks, rows = _UNO_INKS if self.preset == "uno" else _INKS, []
        for row in self.rows:
            shown = [_face(card, inks) for card in row.cards]
            shown += [f'<span style="{_CARD};background:#567">&nbsp;</span>'] * row.hidden
            cells = row.label, f"{''.join(shown)} {escape(row.words)}"
            rows.append(f"<tr>{''.join(map(_CELL.format, cells))}</tr>")
        return f"<div><b>{escape(self.title)}</b><table>{''.join(rows)}</table></div>"


def _face(card: str, inks: dict[str, str]) -> str:
    ink = "#613583" if card[0] in JOKERS else inks[card[1]]  # a joker's suit means nothing
    return f'<span style="{_CARD};background:#fff;color:{ink}">{escape(card)}</span>'


def of_view(view: View) -> Drawing:
    seats = [
        _Row(f"seat {seat}", view.hand)
        if seat == view.seat
        else _Row(f"seat {seat}", words=counted(count), hidden=count)
        for seat, count in enumerate(view.counts)
    ]
    preset = view.rules["preset"]
    rows = seats + _shared(view, view.stock, view.countdown)
    return Drawing(f"View of {preset}, with seat {view.seat} to move", rows, preset)


def of_game(game: Hand) -> Drawing:
    rules, outcome = game.rules, game.outcome
    rows = [_Row(f"seat {seat}", cards) for seat, cards in enumerate(game.hands)]
    rows += _shared(game, len(game.stock), game.countdown if rules.countdown else None)
    state = f"with seat {game.seat} to move"
    if outcome:
        state = "over with no winner" if outcome.winner is None else f"won by seat {outcome.winner}"
        rows.append(_Row("scores", words=" ".join(map(str, outcome.scores))))
    return Drawing(f"Game of {rules.preset}, {state}", rows, rules.preset)


def _shared(at: View | Hand, stock: int, countdown: list[int] | None) -> list[_Row]:
    rows = [_Row("top", [at.top], f"({SUIT_NAMES[at.suit]} to follow)")]
    words = {
        "stock": counted(stock),
        "owed": at.legal and at.owed and counted(at.owed),
        "drawn": at.legal and at.drawn and counted(at.drawn),
        "order": at.direction < 0 and "reversed",
        "counts": " ".join(map(str, countdown or ())),
        "legal": " ".join(at.legal),
    }
    return rows + [_Row(label, words=str(said)) for label, said in words.items() if said]
