"""The roster: who the people behind the entries are. Only the staff may see any of it."""

import json
import sqlite3
from collections.abc import Callable, Iterable
from typing import NamedTuple

from referee.store.inbox.database import InboxDatabase, InboxTable
from referee.store.inbox.links import hashed, new_token

_PEOPLE = "SELECT id, entry, cells, team, hash NOT NULL FROM people ORDER BY place"
_LAYOUT = "SELECT value FROM settings WHERE name = 'roster'"
_OURS = {"entry", "token", "link", "status", "version", "rank", "mean", "low", "high", "faults"}
_OURS |= {"last_upload", "final"}


class RosterRow(NamedTuple):
    id: str
    entry: str
    cells: dict[str, str]  # by column, with every column of the roster
    team: str = ""
    linked: bool = True  # whether they have a link that works


class Roster(NamedTuple):
    columns: list[str]
    rows: list[RosterRow]
    id_column: str = ""
    team_column: str = ""
    name_column: str = ""

    def headings(self, beside: Iterable[str] = ()) -> list[str]:
        """The columns as they are printed, so that none is taken for one of ours."""
        ours, headings = _OURS | set(beside), []
        for column in self.columns:
            heading = column
            while heading in ours or (heading != column and heading in self.columns):
                heading = f"roster {heading}"
            headings.append(heading)
        return headings


class People(InboxDatabase):
    TABLES = (
        InboxTable(
            "people",
            {
                "place": "INTEGER PRIMARY KEY",
                "id": "TEXT UNIQUE",
                "entry": "TEXT",
                "cells": "TEXT",
                "team": "TEXT",
                "hash": "TEXT UNIQUE",
            },
        ),
    )

    def roster(self) -> Roster:
        people = self._read(_PEOPLE)
        return _roster(self._read(_LAYOUT), people)

    def import_roster(
        self, merge: Callable[[Roster, list[str]], Roster]
    ) -> tuple[Roster, dict[str, str]]:
        """Stores the rows that `merge` makes of the roster and the entries' names, all or none.

        Returns them, and a token for each new id.
        """
        with self._open() as database:
            was = _stored(database)
            new = merge(was, [name for (name,) in database.execute("SELECT name FROM invitations")])
            layout = [list(dict.fromkeys([*was.columns, *new.columns])), *new[2:]]
            storing = "REPLACE INTO settings (name, value) VALUES ('roster', ?)"
            database.execute(storing, (json.dumps(layout),))
            known = {one.id: one.cells for one in was.rows}
            tokens = {one.id: new_token() for one in new.rows if one.id not in known}
            for one in new.rows:
                cells = json.dumps(known.get(one.id, {}) | one.cells, ensure_ascii=False)
                if one.id in known:
                    database.execute("UPDATE people SET cells = ? WHERE id = ?", (cells, one.id))
                    continue
                database.execute(
                    "INSERT INTO people (id, entry, cells, team, hash) VALUES (?, ?, ?, ?, ?)",
                    (one.id, one.entry, cells, one.team, hashed(tokens[one.id])),
                )
                adding = "INSERT OR IGNORE INTO invitations (name, url) VALUES (?, '')"
                database.execute(adding, (one.entry,))
        return new, tokens

    def relink(self, person: str) -> str:
        """Returns their new token, which replaces any other."""
        token = new_token()
        with self._open() as database:
            database.execute("UPDATE people SET hash = ? WHERE id = ?", (hashed(token), person))
        return token

    def revoke_people(self, people: Iterable[str]) -> None:
        with self._open() as database:
            rows = [(person,) for person in people]
            database.executemany("UPDATE people SET hash = NULL WHERE id = ?", rows)


def _stored(database: sqlite3.Connection) -> Roster:
    return _roster(database.execute(_LAYOUT).fetchall(), database.execute(_PEOPLE).fetchall())


def _roster(layout: list[tuple[str]], people: list[tuple[str, str, str, str, int]]) -> Roster:
    columns, *chosen = json.loads(layout[0][0]) if layout else [[]]
    blank = dict.fromkeys(columns, "")
    rows = [
        RosterRow(person, entry, blank | json.loads(cells), team, bool(linked))
        for person, entry, cells, team, linked in people
    ]
    return Roster(columns, rows, *chosen)
