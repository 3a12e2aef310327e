"""Turns a roster's rows into people, entries and links."""

import re
from collections import UserString
from collections.abc import Sequence
from typing import NamedTuple

from referee.bots.names import folded
from referee.bots.references import MAX_BOTS
from referee.display.terminal.grid import as_csv
from referee.display.text import plain, spreadsheet
from referee.errors import BadInput
from referee.league.update import NamesInUse
from referee.site.people.league import caseless, host, pseudonym, reserved, tidied
from referee.site.people.sheet import Sheet
from referee.store.private import PrivateFolder
from referee.store.private.people import Roster, RosterRow

_MOST_PEOPLE = 20_000
# An id is printed unaltered, so one that a spreadsheet would run is refused.
_FORMULA = re.compile(r"=|[-+@](?![\w.@ -]*$)")


class ChosenColumns(NamedTuple):
    """None means as at the last import, and an empty text means no column."""

    id: str | None = None
    team: str | None = None
    name: str | None = None


class RosterLinks(NamedTuple):
    roster: Roster
    tokens: dict[str, str]  # by id, for those who have a new one
    notices: Sequence[str] = ()

    def as_csv(self, site: str) -> str:
        roster, rows = self.roster, []
        for one in roster.rows:
            # `as_csv` would put an apostrophe before an id such as +4420.
            cells = one.cells | {roster.id_column: UserString(one.id)}
            token = self.tokens.get(one.id, "")
            link = token and f"{site}/join/{token}"
            rows.append([*(cells[column] for column in roster.columns), one.entry, token, link])
        headings = [spreadsheet(plain(heading)) for heading in roster.headings()]
        return as_csv([*headings, "entry", "token", "link"], rows)


def import_sheet(
    private: PrivateFolder, sheet: Sheet, chosen: ChosenColumns, league: NamesInUse
) -> RosterLinks:
    """Nothing changes if any row is refused."""
    with private.transaction():
        was, invited = private.people.roster(), private.links.names()
        roster = _layout(sheet, chosen, was)
        rows = _people(sheet, roster, was.rows)
        named = _with_entries(rows, was.rows, invited, league)
        if len({*league.present, *invited, *(one.entry for one in named)}) > MAX_BOTS:
            raise BadInput(f"that would be more than the limit of {MAX_BOTS:,} bots")
        host(private)
        roster = roster._replace(rows=named)
        new = private.people.import_roster(roster)
        notices = [
            f"{who} had been forgotten, and is now back. If that is a mistake, forget them again."
            for who in forgotten_among(private, new)
        ]
        return RosterLinks(roster, private.links.invite_people(new), notices)


def forgotten_among(private: PrivateFolder, ids: Sequence[str]) -> list[str]:
    """Those who were forgotten at some time."""
    found = private.people.forgotten_among("id", map(caseless, ids))
    return [one for one in ids if caseless(one) in found]


def find_person(roster: Roster, given: str) -> RosterRow | None:
    return next((one for one in roster.rows if caseless(one.id) == caseless(given)), None)


def require_people(roster: Roster, given: Sequence[str]) -> list[RosterRow]:
    known = {caseless(one.id): one for one in roster.rows}
    for person in given:
        if caseless(person) not in known:
            raise BadInput(f"nobody on the roster has the id {person!r}")
    return [known[key] for key in dict.fromkeys(map(caseless, given))]


def relink(private: PrivateFolder, given: Sequence[str]) -> RosterLinks:
    people = require_people(roster := private.people.roster(), given)
    tokens = private.links.invite_people(one.id for one in people)
    return RosterLinks(roster._replace(rows=people), tokens)


def ids_in(sheet: Sheet, chosen: ChosenColumns, was: Roster) -> list[str]:
    column = _layout(sheet, chosen, was).id_column
    return [cells[column] for cells in sheet.rows.values()]


def _layout(sheet: Sheet, chosen: ChosenColumns, was: Roster) -> Roster:
    def column(given: str | None, before: str) -> str:
        return (sheet.find(before) or "") if given is None else given and sheet.column(given)

    id_column = column(chosen.id, was.id_column) or sheet.columns[0]
    if re.fullmatch(r"\d+|\S+@\S+", id_column):
        raise BadInput(
            f"row {sheet.header} looks like a person ({id_column}). Put a row above the people "
            "that names the columns"
        )
    if (
        was.rows
        and id_column != (before := sheet.find(was.id_column))
        and (before or not chosen.id)
    ):
        raise BadInput(
            f"people are known here by the column {was.id_column!r}, so use that for their ids"
            + ("" if before else f". Row {sheet.header} has no such column")
        )
    team, name = column(chosen.team, was.team_column), column(chosen.name, was.name_column)
    return Roster(sheet.columns, [], id_column, team, name)


def _people(sheet: Sheet, layout: Roster, earlier: list[RosterRow]) -> dict[int, RosterRow]:
    """By row. A new person's `entry` is the name that their row asks for, if any."""
    known, seen, people = {caseless(one.id): one for one in earlier}, dict[str, int](), {}
    for row, cells in sheet.rows.items():
        person, team = cells[layout.id_column], cells.get(layout.team_column, "")
        if not any(map(str.isalnum, person)):
            raise BadInput(f"row {row} has no id in the column {layout.id_column!r}")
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
        try:
            name = " ".join(cells.get(layout.name_column, "").split())
            name = name and tidied(name)
        except BadInput as error:
            raise BadInput(f"row {row}: {error}") from None
        if was := known.get(caseless(person)):
            changed = f"row {row}: {person} is already here, and cannot change"
            if layout.team_column and caseless(team) != caseless(was.team):
                raise BadInput(f"{changed} team from {was.team!r} to {team!r}. Forget them first")
            if name and caseless(name) != caseless(was.entry):
                raise BadInput(f"{changed} their entry's name from {was.entry!r} to {name!r}")
            people[row] = was._replace(cells=cells | {layout.id_column: was.id})
        else:
            people[row] = RosterRow(person, name, cells, team)
    if len(known.keys() | seen.keys()) > _MOST_PEOPLE:
        raise BadInput(f"that would be more than the limit of {_MOST_PEOPLE:,} people")
    return people


def _with_entries(
    rows: dict[int, RosterRow], earlier: list[RosterRow], invited: list[str], league: NamesInUse
) -> list[RosterRow]:
    def group(one: RosterRow) -> tuple[str, str]:
        return ("team", caseless(one.team)) if one.team else ("person", one.id)

    entries = {group(one): one.entry for one in earlier}
    taken = {folded(name): f"the bot {name}" for name in reserved(league)}
    taken |= {folded(name): f"the entry {name}" for name in invited}
    found = {folded(name): name for name in league.matched}
    for row, one in rows.items():
        if not one.entry:
            continue
        key = folded(one.entry)
        if group(one) in entries:
            if folded(name := entries[group(one)]) != key:
                raise BadInput(
                    f"row {row} calls the team {one.team!r} {one.entry!r}, but its name is {name!r}"
                )
        elif key in taken:
            raise BadInput(
                f"row {row}: the name {one.entry!r} is taken by {taken[key]}. Entries' names must "
                "differ by more than letter case or accents"
            )
        else:
            entries[group(one)], taken[key] = found.get(key, one.entry), f"row {row}"
    for one in rows.values():
        if group(one) not in entries:
            entries[group(one)] = name = pseudonym(taken)
            taken[name] = ""
        if len(entries) > MAX_BOTS:  # before the pseudonyms could run out
            raise BadInput(f"that would be more than the limit of {MAX_BOTS:,} bots")
    return [one._replace(entry=entries[group(one)]) for one in rows.values()]
