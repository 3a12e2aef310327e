"""Tells what a roster's columns hold, and chooses the one of ids."""

import re
from typing import NamedTuple

from referee.errors import BadInput
from referee.site.people.sheet import Sheet
from referee.store.private.people import Roster

EMAIL = re.compile(r"[^\s@]@[^\s@.]+\.\w")
# These are matched against a heading's words.
_IDS = re.compile(
    r"\b(id|identifier|user ?name|log ?in|(net|user|student|u|s)id|student (number|no))\b"
)
_NAMES = re.compile(
    r"\b((first|last|full|sur|fore|vor|nach)?names?|(pr[eé])?nom|nom(e|bre)|apellidos?)\b"
)
_SAID_OF_PEOPLE = re.compile(r"first|last|student|person|participant|learner")
_SAID_OF_ENTRIES = re.compile(r"\b(bot|team|group|entry|public|nick(name)?|alias|screen)\b")
_CHANGING = re.compile(r"\b(team|group|section|grade|points|score|marks?|total|assignment|date)\b")
_TEAMS = re.compile(r"\b(team|group)s?\b")
_CLASSES = re.compile(r"\b(sections?|class(es)?|courses?)\b")


class ChosenColumns(NamedTuple):
    """None means as at the last import, and an empty text means no column."""

    id: str | None = None
    team: str | None = None
    name: str | None = None


def layout_of(sheet: Sheet, chosen: ChosenColumns, was: Roster) -> Roster:
    """A roster with the sheet's columns, and nobody on it yet."""
    id_column, team, name = given_columns(sheet, chosen, was)
    if (
        was.rows
        and id_column != (before := sheet.find(was.id_column))
        and (before or not chosen.id)
    ):
        raise BadInput(
            f"people are known here by the column {was.id_column!r}, so use that for their ids"
            + ("" if before else f". Row {sheet.header} has no such column")
        )
    id_column = id_column or _likeliest_ids(sheet, team)
    if re.fullmatch(r"\d+|\S+@\S+", id_column):
        raise BadInput(
            f"row {sheet.header} looks like a person ({id_column}). Put a row above the people "
            "that names the columns"
        )
    return Roster(sheet.columns, [], id_column, team, name)


def given_columns(sheet: Sheet, chosen: ChosenColumns, was: Roster) -> tuple[str, str, str]:
    """Those of ids, teams and names, as far as they were chosen now or at the last import."""

    def column(given: str | None, before: str) -> str:
        return (sheet.find(before) or "") if given is None else given and sheet.column(given)

    return (
        column(chosen.id or None, was.id_column),
        column(chosen.team, was.team_column),
        column(chosen.name, was.name_column),
    )


def holds_emails(sheet: Sheet, column: str) -> bool:
    filled = _filled(sheet, column)
    return 2 * sum(bool(EMAIL.search(cell)) for cell in filled) > len(filled)


def holds_ids(column: str) -> bool:
    return bool(_IDS.search(words := _words(column))) and not _CHANGING.search(words)


def holds_names(sheet: Sheet, column: str) -> bool:
    """Whether its heading says that it has people's own names."""
    words = _words(column)
    if _SAID_OF_ENTRIES.search(words) or holds_ids(column):
        return False
    if _SAID_OF_PEOPLE.fullmatch(words):
        return not re.search(r"[\d@]", "".join(_filled(sheet, column)))
    return bool(_NAMES.search(words)) and not holds_emails(sheet, column)


def likelier_teams(sheet: Sheet, chosen: str) -> str | None:
    """A column that is named for teams, if the chosen one is named for classes."""
    if _TEAMS.search(words := _words(chosen)) or not _CLASSES.search(words):
        return None
    return next((one for one in sheet.columns if _TEAMS.search(_words(one))), None)


def _likeliest_ids(sheet: Sheet, team: str) -> str:
    def tells_apart(column: str) -> bool:
        return len({cell.casefold() for cell in _filled(sheet, column)}) == len(sheet.rows)

    meant = [one for one in sheet.columns if holds_ids(one) or holds_emails(sheet, one)]
    if found := next(filter(tells_apart, meant), None):
        return found
    # A gap or a repeat among the ids is a slip to report, and no reason to go by something else.
    if found := next((c for c in meant if 2 * len(_filled(sheet, c)) >= len(sheet.rows)), None):
        return found
    for column in filter(tells_apart, sheet.columns):
        changing = column == team or _CHANGING.search(_words(column))
        if not (changing or holds_names(sheet, column) or _reads_as_names(sheet, column)):
            return column
    raise BadInput(
        "it has no column of ids or email addresses that tells everybody apart. Add one, or say "
        "which column to use for ids. Names are a poor choice, since a latecomer may share one"
    )


def _reads_as_names(sheet: Sheet, column: str) -> bool:
    """Under a heading in any language. A login has a digit, or is one word in small letters."""
    cells = _filled(sheet, column)
    names = sum(
        not re.search(r"[\d@_]", one) and (" " in one or not one.islower()) for one in cells
    )
    return 2 * names > len(cells)


def _filled(sheet: Sheet, column: str) -> list[str]:
    return [cells[column] for cells in sheet.rows.values() if any(map(str.isalnum, cells[column]))]


def _words(heading: str) -> str:
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)  # as in OrgDefinedId
    return " ".join(re.findall(r"[^\W_]+", parted.casefold()))
