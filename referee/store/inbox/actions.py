"""Who on the staff did what."""

import time
from sqlite3 import Connection
from typing import NamedTuple

from referee.store.inbox.database import InboxDatabase, InboxTable


class StaffAction(NamedTuple):
    at: float
    by: str
    what: str


class Actions(InboxDatabase):
    TABLES = (
        InboxTable(
            "actions", {"id": "INTEGER PRIMARY KEY", "at": "REAL", "who": "TEXT", "what": "TEXT"}
        ),
    )

    def actions(self) -> list[StaffAction]:
        """Oldest first."""
        rows = self._read("SELECT at, who, what FROM actions ORDER BY id")
        return [*map(StaffAction._make, rows)]

    def record_action(self, by: str, what: str) -> None:
        with self._open(wake=False) as database:
            add_action(database, by, what)


def add_action(database: Connection, by: str, what: str) -> None:
    """Within the transaction of the change itself, so that a kill leaves both or neither."""
    if by:
        adding = "INSERT INTO actions (at, who, what) VALUES (?, ?, ?)"
        database.execute(adding, (time.time(), by, what))
