"""The gradebook, for a spreadsheet."""

import csv
import io
import re
from functools import lru_cache
from pathlib import Path

from referee.display.text import command, count, listed, paragraph, plain, spreadsheet
from referee.results.marks import Awaited, Cell, Marks

_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
_LUCK = "An entrant can hand in one bot many times and keep the best result."
_NEXT_STEPS: dict[Awaited, str] = {
    "a final": f"{_LUCK} Once uploads have closed, play the final from the staff page.",
    "the final's end": "The final is being played. Keep the site running until it ends.",
    "late entries": "An entry that missed the final gets its marks when any extension has ended, "
    "and the site has played it against the final's field.",
    "fresh deals": f"{_LUCK} Once the entries can no longer change, play them all on new deals:",
    "play": "Some matches are still to be played. If nothing is playing them, run:",
}


def as_spreadsheet(marks: Marks) -> str:
    """An id is the organiser's own, and stays as it is, so that the marks can be imported."""
    output = io.StringIO()
    table = csv.writer(output, lineterminator="\n")
    table.writerow(map(_cell, marks.columns))
    # Most cells recur. The cache goes by type too, or it would take True for 1.
    cell = lru_cache(maxsize=None, typed=True)(_cell)
    for row in marks.rows[: len(marks.rows) - len(marks.off_roster)]:
        table.writerow([row[c] if c == marks.id_column else cell(row[c]) for c in marks.columns])
    return output.getvalue()


def not_final_notice(marks: Marks, path: Path, *, live: bool) -> str:
    said = f"The marks of {count(len(marks.not_final), 'entry', 'entries')} are not final"
    said += "." if live else ", so their figures are left empty. --live fills them in."
    said = paragraph(f"{said} {_NEXT_STEPS[marks.awaited]}")
    if marks.awaited == "fresh deals":
        return f"{said}\n  {command('update', path, '--fresh')}"
    return f"{said}\n  {command('resume', path)}" if marks.awaited == "play" else said


def off_roster_notice(marks: Marks, path: Path) -> str:
    names = listed(map(plain, marks.off_roster))
    said = f"The CSV leaves out whoever is not on the roster: {names}. To see their marks:"
    return f"{paragraph(said)}\n  {command('marks', path, '--format', 'json')}"


def _cell(value: Cell) -> Cell:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) and not _NUMBER.fullmatch(value):
        return spreadsheet(plain(value))
    return value
