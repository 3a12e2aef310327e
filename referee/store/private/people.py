"""The roster: who the people behind the entries are. Only the staff may see any of it."""

import hmac
import json
import secrets
import sqlite3
import time
from collections.abc import Iterable
from typing import Literal, NamedTuple

from referee.store.private.database import Database, add_entry, drop_unused_names, require_settled

_OURS = {"entry", "token", "link", "status", "version", "rank", "mean", "low", "high", "faults"}
_OURS |= {"last_upload", "final"}
_CHANGE_ROW = "UPDATE people SET entry = ?2, cells = ?3, team = ?4 WHERE id = ?1"
_Known = Literal["id", "bot"]  # by a roster's id, or by the name of a bot that a pattern found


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


class LatestImport(NamedTuple):
    number: int
    at: float
    added: list[str]  # the ids of its new people
    changed: int  # how many known people it gave other cells or another team
    entries: list[str]  # those that would have nobody without it
    earlier_entries: list[str]  # those that it moved people out of


class People:
    def __init__(self, database: Database) -> None:
        self._database = database

    def roster(self) -> Roster:
        people = self._database.read(
            "SELECT id, people.entry, cells, team, hash NOT NULL"
            " FROM people LEFT JOIN links ON person = id ORDER BY place"
        )
        # An import only adds columns, so the layout is read second to have those of every row.
        layout = self._database.read("SELECT layout FROM imports ORDER BY id DESC LIMIT 1")
        columns, *chosen = json.loads(layout[0][0]) if layout else [[]]
        blank = dict.fromkeys(columns, "")
        rows = [
            RosterRow(person, entry, blank | json.loads(cells), team, bool(linked))
            for person, entry, cells, team, linked in people
        ]
        return Roster(columns, rows, *chosen)

    def note_forgotten(self, kind: _Known, who: str) -> None:
        """Only a keyed hash is kept."""
        with self._database.transaction() as database:
            keying = "INSERT OR IGNORE INTO settings VALUES ('forgotten_key', ?)"
            database.execute(keying, (secrets.token_hex(32),))
            [hashed] = self._hashes(kind, [who])
            database.execute("INSERT OR IGNORE INTO forgotten VALUES (?)", (hashed,))

    def forgotten_among(self, kind: _Known, given: Iterable[str]) -> set[str]:
        hashes = self._hashes(kind, given)
        noted = self._database.read("SELECT hash FROM forgotten")
        return {hashes[one] for (one,) in noted if one in hashes}

    def import_roster(self, new: Roster) -> list[str]:
        """Adds its people, or updates their rows. Returns the ids that are new."""
        with self._database.transaction() as database:
            was = self.roster()
            layout = json.dumps([list(dict.fromkeys([*was.columns, *new.columns])), *new[2:]])
            noting = "INSERT INTO imports (at, layout) VALUES (?, ?)"
            number = database.execute(noting, (time.time(), layout)).lastrowid
            known = {one.id: one for one in was.rows}
            had = {one.entry for one in was.rows}
            for entry in dict.fromkeys(one.entry for one in new.rows if one.entry not in had):
                if add_entry(database, entry):
                    made = "UPDATE entries SET import = ? WHERE name = ?"
                    database.execute(made, (number, entry))
            for one in new.rows:
                earlier = known.get(one.id)
                cells = earlier.cells | one.cells if earlier else one.cells
                row = one.id, one.entry, json.dumps(cells, ensure_ascii=False), one.team
                if not earlier:
                    database.execute("INSERT INTO people VALUES (NULL, ?,?,?,?,?)", (*row, number))
                elif (one.entry, cells, one.team) != (earlier.entry, earlier.cells, earlier.team):
                    database.execute(
                        "INSERT INTO earlier_rows"
                        " SELECT id, ?, entry, cells, team FROM people WHERE id = ?",
                        (number, one.id),
                    )
                    database.execute(_CHANGE_ROW, row)
            emptied = (
                "SELECT DISTINCT entry FROM earlier_rows WHERE import = ?"
                " EXCEPT SELECT entry FROM people EXCEPT SELECT entry FROM links"
            )
            _delete_entries(database, self._column(emptied, number))
        return [one.id for one in new.rows if one.id not in known]

    def latest_import(self) -> LatestImport | None:
        """An earlier release kept nothing to undo by, so its import has no time, and is not one."""
        found = self._database.read("SELECT id, at FROM imports WHERE at ORDER BY id DESC LIMIT 1")
        if not found:
            return None
        [(number, at)] = found
        added = self._column("SELECT id FROM people WHERE import = ? ORDER BY place", number)
        changed = self._database.read(
            "SELECT earlier_rows.entry, people.entry FROM earlier_rows JOIN people ON id = person"
            " WHERE earlier_rows.import = ?",
            number,
        )
        entries = self._column(
            """
            SELECT name FROM entries WHERE import = ?1
            UNION SELECT entry FROM people
            WHERE entry NOT IN (SELECT entry FROM links WHERE entry NOT NULL)
            EXCEPT SELECT coalesce(earlier_rows.entry, people.entry)
            FROM people LEFT JOIN earlier_rows ON person = id AND earlier_rows.import = ?1
            WHERE people.import IS NOT ?1
            """,
            number,
        )
        left = sorted({then for then, now in changed if then != now})
        return LatestImport(number, at, added, len(changed), entries, left)

    def undo_import(self, latest: LatestImport) -> None:
        """Whatever its entries have goes with them, so look for uploads first."""
        with self._database.transaction() as database:
            for entry in latest.earlier_entries:
                add_entry(database, entry)
            earlier = "SELECT person, entry, cells, team FROM earlier_rows WHERE import = ?"
            database.executemany(_CHANGE_ROW, self._database.read(earlier, latest.number))
            database.execute("DELETE FROM people WHERE import = ?", (latest.number,))
            _delete_entries(database, latest.entries)
            database.execute("DELETE FROM imports WHERE id = ?", (latest.number,))
            drop_unused_names(database)

    def _column(self, query: str, *values: object) -> list[str]:
        return [value for (value,) in self._database.read(query, *values)]

    def _hashes(self, kind: _Known, given: Iterable[str]) -> dict[str, str]:
        """Each by its hash. There are none until somebody has been forgotten."""
        found = self._database.read("SELECT value FROM settings WHERE name = 'forgotten_key'")
        return {
            hmac.digest(key.encode(), f"{kind} {one}".encode(), "sha256").hex(): one
            for (key,) in found
            for one in given
        }


def _delete_entries(database: sqlite3.Connection, names: Iterable[str]) -> None:
    for name in names:
        require_settled(database, name)
        database.execute("DELETE FROM entries WHERE name = ?", (name,))
