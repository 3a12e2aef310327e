"""What only the staff may see of a league: people, links, code, and whatever a person typed.

Nothing here decides what is played. That is all in the results file.
"""

import json
from contextlib import AbstractContextManager
from pathlib import Path, PurePosixPath

from referee.store.private.actions import Actions
from referee.store.private.database import Database
from referee.store.private.links import Invitation, Links, MemorySessions, Sessions
from referee.store.private.people import People
from referee.store.private.trials import StoredTrials, Trial
from referee.store.private.uploads import StoredUploads, Upload

__all__ = ["Invitation", "MemorySessions", "PrivateFolder", "Sessions", "Trial", "Upload"]


class PrivateFolder:
    """It holds no connection, so threads may share it and a pool's job may be given it."""

    def __init__(self, results: Path) -> None:
        self.results = results
        self._database = database = Database(results)
        self.links, self.sessions = Links(database), Sessions(database)
        self.people, self.actions = People(database), Actions(database)
        self.uploads, self.trials = StoredUploads(database), StoredTrials(database)

    @property
    def folder(self) -> Path:
        """This league's own, within RESULTS.private."""
        return self._database.folder

    @property
    def file(self) -> Path:
        return self._database.file

    def require(self) -> None:
        self._database.require()

    def prepare(self) -> None:
        self._database.prepare()

    def transaction(self) -> AbstractContextManager[object]:
        """All that this thread writes within it is kept, or none."""
        return self._database.transaction()

    def stamp(self) -> int:
        """It is different after every write, by whichever process."""
        return sum(total for (total,) in self._database.read("SELECT total FROM writes"))

    def setting(self, name: str) -> str | None:
        found = self._database.read("SELECT value FROM settings WHERE name = ?", name)
        return found[0][0] if found else None

    def store_setting(self, name: str, value: str) -> None:
        self._database.write("REPLACE INTO settings VALUES (?, ?)", name, value)

    def public_url(self) -> str:
        return self.setting("url") or ""

    def forget(self, entry: str, person: str | None) -> bool:
        """Says whether others share the entry. If none do, it is noted in `erasures`."""
        with self._database.transaction() as database:
            database.execute("DELETE FROM people WHERE id = ?", (person,))
            # The staff may have named the person in a reason that they gave to the team.
            database.execute("DELETE FROM reasons WHERE entry = ?", (entry,))
            if database.execute("SELECT 1 FROM people WHERE entry = ?", (entry,)).fetchall():
                return True
            folders = self.erasures().get(entry, [])
            folders += [str(PurePosixPath(one.file).parent) for one in self.uploads.of(entry)]
            folders += [one.folder for one in self.trials.trials_of(entry)]
            database.execute("DELETE FROM entries WHERE name = ?", (entry,))
            database.execute("REPLACE INTO erasures VALUES (?, ?)", (entry, json.dumps(folders)))
        return False

    def erasures(self) -> dict[str, list[str]]:
        """Each entry that is still to be erased elsewhere, with the folders that it had here."""
        found = self._database.read("SELECT entry, folders FROM erasures")
        return {entry: json.loads(folders) for entry, folders in found}

    def erased(self, entry: str) -> None:
        self._database.write("DELETE FROM erasures WHERE entry = ?", entry)

    def compact(self) -> None:
        self._database.compact()
