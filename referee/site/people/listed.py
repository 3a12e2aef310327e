"""Reads the people in a sheet's rows, and recognises those who are on the roster already."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from unicodedata import category, normalize

from referee.bots.names import folded
from referee.display.text import plain
from referee.errors import BadInput
from referee.site.people.columns import holds_emails, holds_names
from referee.site.people.league import caseless, tidied
from referee.site.people.sheet import Sheet
from referee.store.private.people import Roster, RosterRow

# An id is printed unaltered, so one that a spreadsheet would run is refused.
_FORMULA = re.compile(r"=|[-+@](?![\w.@ -]*$)")
_NO_TEAM = re.compile(r"(?i)n/a|none|no (team|group)|tb[acd]|unassigned")
_CELLS_SHOWN = 3
_OF_NAMES = re.compile(r"(?i)^(?!user|team|group).*name")  # a column's heading


class Listed(NamedTuple):
    row: int
    id: str
    cells: dict[str, str]
    team: str  # as the first of its members spelt it
    name: str  # that the row asks for their entry to have, if any
    was: RosterRow | None
    id_as_typed: str
    stranger: bool  # the id is known, but the row's name or address is somebody else's

    @property
    def moves(self) -> bool:
        return bool(self.was and caseless(self.was.team) != caseless(self.team))


def people_in(sheet: Sheet, layout: Roster, before: Roster) -> list[Listed]:
    ids = _checked_ids(sheet, layout.id_column)
    known, given = by_id(before), {*map(caseless, ids.values())}
    exact = {known[key].id for key in given if key in known}
    unpadded: dict[str, list[RosterRow]] = {}
    for one in before.rows:
        if one.id.isdigit() and one.id not in exact:
            unpadded.setdefault(one.id.lstrip("0"), []).append(one)
    telling = [c for c in sheet.columns if holds_emails(sheet, c) or holds_names(sheet, c)]
    telling = [column for column in telling if column != layout.id_column]
    teams, people = _Teams(one.team for one in before.rows), []
    for row, cells in sheet.rows.items():
        was = known.get(caseless(person := ids[row]))
        if not was and len(alike := unpadded.get(person.lstrip("0"), [])) == 1:
            was = None if _differs(alike[0], cells, telling) else alike.pop()
        try:
            name = " ".join(cells.get(layout.name_column, "").split())
            name = name and tidied(name)
        except BadInput as error:
            raise BadInput(f"row {row}: {error}") from None
        team = teams.meant_by(cells[layout.team_column]) if layout.team_column else ""
        if not was:
            people.append(Listed(row, person, cells, team, name, None, person, False))
            continue
        stranger = _differs(was, cells, telling)
        cells = {
            column: _with_zeros(cell, was.cells.get(column, "")) for column, cell in cells.items()
        }
        if caseless(person) == caseless(was.id) and not person.isdigit():
            cells[layout.id_column] = was.id
        team = team if layout.team_column else was.team
        people.append(Listed(row, was.id, cells, team, name, was, person, stranger))
    return people


def by_id(roster: Roster) -> dict[str, RosterRow]:
    """An id that was first imported without its zeros is also found with them."""
    restored = {caseless(one.cells[roster.id_column]): one for one in roster.rows}
    return restored | {caseless(one.id): one for one in roster.rows}


def described(person: RosterRow) -> str:
    """By their id and their names, or else by the first cells of their row."""
    cells = {column: cell for column, cell in person.cells.items() if cell}
    best = sorted(cells, key=lambda one: (cells[one] != person.id, not _OF_NAMES.search(one)))
    return " · ".join(cell for column, cell in cells.items() if column in best[:_CELLS_SHOWN])


def _checked_ids(sheet: Sheet, column: str) -> dict[int, str]:
    seen: dict[str, int] = {}
    ids = {row: cells[column] for row, cells in sheet.rows.items()}
    for row, person in ids.items():
        if not any(map(str.isalnum, person)):
            raise BadInput(f"row {row} has no id in the column {column!r}")
        if _FORMULA.match(person) or plain(person) != person or len(person) > 200:
            raise BadInput(
                f"row {row}: {person!r:.60} cannot be an id. Use up to 200 plain characters that "
                "a spreadsheet would not take for a formula"
            )
        if re.fullmatch(r"\d[.,]\d+E\+\d+", person):
            raise BadInput(
                f"row {row}: a spreadsheet has rounded the id to {person}. Format that column as "
                "text, and enter the ids again"
            )
        if (first := seen.setdefault(caseless(person), row)) != row:
            raise BadInput(f"row {row} repeats the id {person} from row {first}")
    return ids


def _differs(was: RosterRow, cells: dict[str, str], telling: list[str]) -> bool:
    """Whether most of what is known both then and now has changed."""
    pairs = [(was.cells.get(column), cells[column]) for column in telling]
    changed = [old != new and folded(old) != folded(new) for old, new in pairs if old and new]
    return 2 * sum(changed) > len(changed)


def _with_zeros(cell: str, earlier: str) -> str:
    """A spreadsheet drops the zeros before a number, and the marks could not go back without."""
    return earlier if cell.isdigit() and earlier.isdigit() and earlier.lstrip("0") == cell else cell


class _Teams:
    """Spellings that differ only in case, width, spacing or punctuation are one team."""

    def __init__(self, earlier: Iterable[str]) -> None:
        self._spelt = {caseless(team): team for team in earlier}
        self._alike = {_bare(team): team for team in self._spelt.values()}

    def meant_by(self, cell: str) -> str:
        if (spelling := caseless(cell)) not in self._spelt:
            bare = "" if _NO_TEAM.fullmatch(spelling) else _bare(cell)
            self._spelt[spelling] = bare and self._alike.setdefault(bare, cell)
        return self._spelt[spelling]


def _bare(team: str) -> str:
    letters = normalize("NFKC", team).casefold()
    spaced = "".join(" " if category(one).startswith(("P", "Z", "C")) else one for one in letters)
    # A gap between digits stays, since team 1.12 is not team 11.2.
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(spaced.split()))
