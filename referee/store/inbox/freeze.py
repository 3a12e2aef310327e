"""Whether the standings are frozen, and at which moment."""

from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from referee.store.cutoff import Cutoff
from referee.store.inbox.database import InboxDatabase, InboxTable
from referee.store.schema import as_json


class Freeze(NamedTuple):
    at: datetime
    cutoff: Cutoff


class StoredFreeze(InboxDatabase):
    TABLES = (InboxTable("freeze", {"id": "INTEGER PRIMARY KEY", "at": "TEXT", "cutoff": "TEXT"}),)

    def frozen(self) -> Freeze | None:
        for at, cutoff in self._read("SELECT at, cutoff FROM freeze"):
            return Freeze(datetime.fromisoformat(at), msgspec.json.decode(cutoff, type=Cutoff))
        return None

    def freeze(self, cutoff: Cutoff) -> None:
        """A second freeze keeps the first one's moment, so that a repeated click shows nothing."""
        row = datetime.now(UTC).isoformat(timespec="seconds"), as_json(cutoff)
        with self._open() as database:
            database.execute("INSERT OR IGNORE INTO freeze (id, at, cutoff) VALUES (1, ?, ?)", row)

    def lift_freeze(self) -> None:
        with self._open() as database:
            database.execute("DELETE FROM freeze")
