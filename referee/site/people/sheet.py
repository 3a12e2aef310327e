"""Reads a roster as a spreadsheet or a teaching platform saved it."""

import codecs
import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from referee.display.text import listed
from referee.errors import BadInput
from referee.site.people.league import caseless
from referee.text_input import decode

MOST_MB = 5
MOST_BYTES = MOST_MB * 1024 * 1024
_MOST_PEOPLE, _MOST_COLUMNS, _MOST_CELLS = 20_000, 1000, 2_000_000
_MOST_LINES = 2 * _MOST_PEOPLE  # which leaves room for titles and repeated headers
_RESAVE = 'In your spreadsheet, save it as "CSV UTF-8"'
_NOT_TEXT = frozenset("\0\x81\x8d\x8f\x90\x9d")  # Windows-1252 lacks the last five
_END = "\0"  # no roster holds it
_Lines = list[tuple[int, list[str]]]


class LeftOut(NamedTuple):
    row: int
    what: str


class Sheet(NamedTuple):
    columns: list[str]
    rows: dict[int, dict[str, str]]  # by the number that a spreadsheet shows
    header: int = 1  # that row's number
    notices: Sequence[str] = ()
    left_out: Sequence[LeftOut] = ()  # of the rows below the header

    def find(self, wanted: str) -> str | None:
        alike = (one for one in self.columns if caseless(one) == caseless(wanted))
        return wanted if wanted in self.columns else next(alike, None)

    def column(self, wanted: str) -> str:
        if found := self.find(wanted):
            return found
        raise BadInput(
            f"row {self.header} has no column called {wanted!r}. Its columns are: "
            + ", ".join(self.columns)
        )


def read_sheet(data: bytes, expected: Iterable[str] = ()) -> Sheet:
    """`expected` are headings that help to tell the header from a title above it."""
    text, notices = _decoded(data)
    wanted = {caseless(one) for one in expected if one}
    lines = _lines(text, max("\t;,", key=lambda mark: _fit(_lines(text, mark), wanted)), True)
    if not lines:
        raise BadInput("it is empty")
    at = _header(lines, wanted)
    (header, headings), below = lines[at], lines[at + 1 :]
    left_out = [*_platforms_rows(headings, below)]
    nobody = {one.row for one in left_out}
    below = [line for line in below if line[0] not in nobody and line[1] != headings]
    if not below:
        raise BadInput(f"it has nobody below the names of its columns, in row {header}")
    check_size(len(below), len(headings))
    columns, rows = _columns(headings, below), {}
    for number, cells in below:
        if any(cells[len(headings) :]):
            raise BadInput(
                f"row {number} has more cells than the header in row {header}. Give every column "
                "a name, and put quotes around a cell that holds a comma"
            )
        rows[number] = {name: cells[n] if n < len(cells) else "" for n, name in columns.items()}
    if at:
        notices.append(f"Row {header} names the columns, so what is above it was left out.")
    if left_out:
        which = listed(f"row {one.row} ({one.what})" for one in left_out)
        notices.append(f"Rows that are not people were left out: {which}.")
    return Sheet(list(columns.values()), rows, header, notices, left_out)


def check_size(people: int, columns: int) -> None:
    """Everybody has a cell in every column, however short their row was."""
    for size, most, what in (
        (people, _MOST_PEOPLE, "people"),
        (columns, _MOST_COLUMNS, "columns"),
        (people * columns, _MOST_CELLS, "cells. Delete the columns that you do not need"),
    ):
        if size > most:
            raise BadInput(f"that would be more than the limit of {most:,} {what}")


def _platforms_rows(headings: list[str], below: _Lines) -> Iterator[LeftOut]:
    """What Canvas and Google Classroom put among the people in a gradebook."""
    names = [*map(caseless, headings)]
    canvas = "id" in names and "sis user id" in names
    classroom = any("mail" in name for name in names)
    top = [[*map(caseless, cells)] for _, cells in below[:3]]
    points = next((n for n, cells in enumerate(top) if "points possible" in cells), -1)
    for place, (number, cells) in enumerate(below):
        named, leading = dict(zip(names, cells, strict=False)), place < len(top)
        if (
            place == points
            or (place < points and not cells[0])
            or (leading and canvas and not named.get("id") and not named.get("sis user id"))
            or (leading and classroom and _is_about_the_work(top[place]))
        ):
            yield LeftOut(number, next(filter(None, cells)))
        elif "id" in names and _is_test_student(named):
            yield LeftOut(number, "the test student")


def _is_about_the_work(cells: list[str]) -> bool:
    """Somebody whose surname is Date has an email address."""
    return not {"date", "points", "class average"}.isdisjoint(cells) and "@" not in "".join(cells)


def _is_test_student(cells: dict[str, str]) -> bool:
    name = cells.get("student") or f"{cells.get('firstname')} {cells.get('lastname')}"
    return caseless(name) in ("student, test", "test student") and not cells.get("sis user id")


def _decoded(data: bytes) -> tuple[str, list[str]]:
    if len(data) > MOST_BYTES:
        raise BadInput(f"it is past the limit of {MOST_MB} MB")
    text = decode(data)
    if not _NOT_TEXT.isdisjoint(text):
        raise BadInput(f"it is not a CSV file that can be read. {_RESAVE}")
    doubt = f"It was read as Western European text. Do the accents look wrong? {_RESAVE}."
    sure = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or text.encode() in data
    return text, [] if sure else [doubt]


def _lines(text: str, mark: str, strict: bool = False) -> _Lines:
    """Those that are not blank."""
    lines, number = [], 0
    # A quotation that is never closed swallows rows, perhaps down to this last one.
    source = io.StringIO(text.replace("\xa0", " ") + f"\n{_END}", newline="")
    try:
        for cells in csv.reader(source, delimiter=mark, skipinitialspace=True):
            number += 1
            spread = (one for one in cells if "\n" in one)
            if strict and any(_END in one or one.count(mark) >= len(cells) for one in spread):
                raise BadInput(f"row {number} has a quotation mark that is never closed")
            if cells != [_END] and any(cells := [one.strip() for one in cells]):
                lines.append((number, cells))
            if len(lines) > _MOST_LINES:
                if strict:
                    check_size(len(lines), 1)
                break
    except csv.Error as error:
        if strict:
            raise BadInput(f"row {number + 1} cannot be read: {error}") from None
    return lines


def _fit(lines: _Lines, wanted: set[str]) -> tuple[bool, int, int, int]:
    """How well a separator explains a file: it should part most rows into as many cells."""
    width = _usual(len(cells) for _, cells in lines)
    named = any(wanted <= set(map(caseless, cells)) for _, cells in lines[:50])
    parted = sum(len(cells) >= width > 1 for _, cells in lines)
    return named, parted, width, len(lines[0][1]) if lines else 0


def _header(lines: _Lines, wanted: set[str]) -> int:
    """A title fills less of its row than the rows below it do."""
    filled = [[n for n, cell in enumerate(cells) if cell] for _, cells in lines]
    last, many = _usual(one[-1] for one in filled), _usual(map(len, filled))
    named = [n for n, (_, cells) in enumerate(lines) if wanted <= set(map(caseless, cells))]
    if wanted and named:
        return named[0]
    full = (n for n, one in enumerate(filled) if one[-1] >= last and 2 * len(one) > many)
    return next((n for n in full if not lines[n][1][0].startswith("sep=")), 0)


def _usual(values: Iterable[int]) -> int:
    counts = Counter(values)
    return max(counts, key=lambda value: (counts[value], value), default=0)


def _columns(headings: list[str], below: _Lines) -> dict[int, str]:
    """A name of its own for each column that is in use, by its place."""
    columns: dict[int, str] = {}
    for place, heading in enumerate(headings):
        if heading or any(any(cells[place : place + 1]) for _, cells in below):
            name = " ".join(heading.split()) or f"column {place + 1}"
            while name in columns.values():
                name = f"{name} ({place + 1})"
            columns[place] = name
    return columns
