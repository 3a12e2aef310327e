"""The roster: who the people behind the entries are. Only the staff may see any of it."""

import hmac
import json
import secrets
import time
from collections.abc import Iterable
from typing import Literal, NamedTuple

from referee.store.private.database import Database, add_entry

_OURS = {"entry", "token", "link", "status", "version", "rank", "mean", "low", "high", "faults"}
_OURS |= {"last_upload", "final"}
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
        """Adds its people, or updates their cells. Returns the ids that are new."""
        with self._database.transaction() as database:
            was = self.roster()
            layout = json.dumps([list(dict.fromkeys([*was.columns, *new.columns])), *new[2:]])
            noting = "INSERT INTO imports (at, layout) VALUES (?, ?)"
            number = database.execute(noting, (time.time(), layout)).lastrowid
            known = {one.id: one.cells for one in was.rows}
            for one in new.rows:
                cells = json.dumps(known.get(one.id, {}) | one.cells, ensure_ascii=False)
                if one.id in known:
                    database.execute("UPDATE people SET cells = ? WHERE id = ?", (cells, one.id))
                    continue
                if add_entry(database, one.entry):
                    made = "UPDATE entries SET import = ? WHERE name = ?"
                    database.execute(made, (number, one.entry))
                row = one.id, one.entry, cells, one.team, number
                database.execute("INSERT INTO people VALUES (NULL, ?, ?, ?, ?, ?)", row)
        return [one.id for one in new.rows if one.id not in known]

    def _hashes(self, kind: _Known, given: Iterable[str]) -> dict[str, str]:
        """Each by its hash. There are none until somebody has been forgotten."""
        found = self._database.read("SELECT value FROM settings WHERE name = 'forgotten_key'")
        return {
            hmac.digest(key.encode(), f"{kind} {one}".encode(), "sha256").hex(): one
            for (key,) in found
            for one in given
        }
