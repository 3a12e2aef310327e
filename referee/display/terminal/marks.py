"""The gradebook, for a spreadsheet."""

import csv
import io
import re

from referee.display.text import count, plain, spreadsheet
from referee.results.marks import Cell, Marks

_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")


def as_spreadsheet(marks: Marks) -> str:
    """An id is the organiser's own, and stays as it is, so that the marks can be imported."""
    output = io.StringIO()
    table = csv.writer(output, lineterminator="\n")
    table.writerow(map(_cell, marks.columns))
    for row in marks.rows:
        table.writerow(row[c] if c == marks.id_column else _cell(row[c]) for c in marks.columns)
    return output.getvalue()


def luck_warning(marks: Marks) -> str:
    if not (entries := len(marks.not_final)):
        return ""
    return (
        f"The marks of {count(entries, 'entry', 'entries')} are not final. Until every hand is "
        "played on fresh deals after the last upload, an entrant can hand in one bot many times "
        "and keep the best result. Once uploads have closed, play the final "
        "from the staff page, or run `referee update RESULTS --fresh`."
    )


def _cell(value: Cell) -> Cell:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) and not _NUMBER.fullmatch(value):
        return spreadsheet(plain(value))
    return value
