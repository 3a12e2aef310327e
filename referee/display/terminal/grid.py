"""Rows and columns of results, and how they look in each format."""

import csv
import html
import io
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec import to_builtins

from referee.display import text
from referee.display.text import WIDTH, columns, paragraph, plain

_LEAST_NAME = 6


@dataclass
class Grid:
    """A newline in a heading is where it breaks in a terminal. Cells may be untrusted."""

    headings: list[str]
    rows: list[list[str]]
    words: set[int]  # the columns that hold words, not numbers
    title: str = ""
    notes: list[str] = field(default_factory=list)

    def render(self, style: str) -> str:
        title, notes = plain(self.title), [plain(note) for note in self.notes]
        if style == "text":
            parts = [paragraph(title), self.as_text(), "\n".join(map(_note, notes))]
        elif style == "markdown":
            heading = f"## {text.markdown(title)}" if title else ""
            parts = [heading, self._marked_up("pipe"), *map(text.markdown, notes)]
        else:
            heading = f"<h2>{html.escape(title)}</h2>" if title else ""
            parts = [heading, self._marked_up("html"), *(f"<p>{html.escape(n)}</p>" for n in notes)]
        return "\n\n".join(filter(None, parts)) + "\n"

    def as_text(self) -> str:
        """Fits the terminal's 80 columns, by narrowing the gaps and then by folding words."""
        import tabulate  # a tenth of a second that JSON and CSV need not pay

        if not self.rows:
            return ""
        split = [heading.rpartition("\n") for heading in self.headings]
        head = [[upper for upper, _, _ in split], [lower for _, _, lower in split]]
        head = head if any(head[0]) else head[1:]
        rows = [[plain(cell) for cell in row] for row in self.rows]
        widths = [max(map(columns, column)) for column in zip(*head, *rows, strict=True)]
        gap = 2 if sum(widths) + 2 * (len(widths) - 1) <= WIDTH else 1
        while self.words and sum(widths) + gap * (len(widths) - 1) > WIDTH:
            widest = max(self.words, key=widths.__getitem__)
            if widths[widest] <= _LEAST_NAME:
                break
            widths[widest] -= 1
        lines = [*head, ["-" * width for width in widths]]
        for row in rows:
            folded = [_fold(cell, width) for cell, width in zip(row, widths, strict=True)]
            for depth in range(max(map(len, folded))):
                lines.append([cell[depth] if depth < len(cell) else "" for cell in folded])
        row_style = tabulate.DataRow("", " " * gap, "")
        style = tabulate.TableFormat(None, None, None, None, row_style, row_style, 0, None)
        return tabulate.tabulate(lines, tablefmt=style, colalign=self._sides, disable_numparse=True)

    @property
    def _sides(self) -> list[str]:
        return ["left" if n in self.words else "right" for n in range(len(self.headings))]

    def _marked_up(self, style: str) -> str:
        import tabulate

        if not self.rows:
            return ""
        escape = text.markdown if style == "pipe" else str  # tabulate escapes HTML alone
        return str(
            tabulate.tabulate(
                [[escape(plain(cell)) for cell in row] for row in self.rows],
                [heading.replace("\n", " ") for heading in self.headings],
                tablefmt=style,
                colalign=self._sides,
                disable_numparse=True,
            )
        )


def as_csv(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    output = io.StringIO()
    table = csv.writer(output, lineterminator="\n")
    table.writerow(headings)
    for row in rows:
        table.writerow([text.spreadsheet(plain(c)) if isinstance(c, str) else c for c in row])
    return output.getvalue()


def as_json(value: Any) -> str:
    """In ASCII, so that no escape reaches a terminal. It may hold records."""
    return json.dumps(value, indent=2, default=to_builtins) + "\n"


def _note(note: str) -> str:
    """A path or a command stays whole, so that it can be copied."""
    return note if note.startswith(("Results: ", "  ")) else paragraph(note, "", "  ")


def _fold(cell: str, width: int) -> list[str]:
    lines = []
    while columns(cell) > width:
        fits = max(n for n in range(1, len(cell)) if n == 1 or columns(cell[:n]) <= width)
        cut = cell.rfind(" ", width // 2, fits + 1) + 1 or fits
        lines.append(cell[:cut].rstrip())
        cell = cell[cut:]
    return [*lines, cell]
