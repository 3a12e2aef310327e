"""What has been forgotten here, but not yet everywhere. See `site/people/forgetting.py`."""

from collections.abc import Iterable
from typing import NamedTuple

from referee.store.private.database import Database, drop_unused_names


class Erasure(NamedTuple):
    entry: str
    becomes: str | None  # the name that it is to have. None once the results need no clearing
    shared: bool  # only a person goes, and the entry plays on


class Erasures:
    def __init__(self, database: Database) -> None:
        self._database = database

    def begin(self, erasure: Erasure, person: str | None) -> None:
        """Deletes the person's rows, and the entry's unless it is shared."""
        with self._database.transaction() as database:
            database.execute("DELETE FROM people WHERE id = ?", (person,))
            # The staff may have named the person in a reason that they gave to the team.
            database.execute("DELETE FROM reasons WHERE entry = ?", (erasure.entry,))
            if not erasure.shared:
                database.execute("DELETE FROM entries WHERE name = ?", (erasure.entry,))
            database.execute("INSERT OR IGNORE INTO names VALUES (?)", (erasure.entry,))
            database.execute("REPLACE INTO erasures VALUES (?, ?, ?)", erasure)
            drop_unused_names(database)

    def pending(self) -> list[Erasure]:
        found = self._database.read("SELECT entry, becomes, shared FROM erasures")
        return [Erasure(entry, becomes, bool(shared)) for entry, becomes, shared in found]

    def cleared(self, entry: str) -> None:
        self._database.write("UPDATE erasures SET becomes = NULL WHERE entry = ?", entry)

    def end(self, erasures: Iterable[Erasure]) -> None:
        """One that has been begun again meanwhile stays."""
        ending = "DELETE FROM erasures WHERE entry = ? AND becomes IS ? AND shared = ?"
        with self._database.transaction() as database:
            database.executemany(ending, erasures)
