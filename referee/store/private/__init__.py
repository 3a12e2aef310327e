"""What only the staff may see of a league: people, links, code, and whatever a person typed.

Nothing here decides what is played. That is all in the results file.
"""

from contextlib import AbstractContextManager
from pathlib import Path

from referee.store.private.actions import Actions
from referee.store.private.announcements import Announcements
from referee.store.private.database import Database, require_settled
from referee.store.private.erasures import Erasures
from referee.store.private.games import GameFolders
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
        self.erasures, self.announcements = Erasures(database), Announcements(database)
        self.games = GameFolders(database)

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

    def local_url(self) -> str:
        """Where the site last listened. Links begin with it unless there is a public address."""
        return self.setting("local url") or "http://127.0.0.1:8000"

    def keep_local_url(self, url: str) -> None:
        if url != self.local_url():
            self.store_setting("local url", url)

    def names(self) -> list[str]:
        """Of every entry that anything here refers to, even if it is only a line in History."""
        return [name for (name,) in self._database.read("SELECT name FROM names")]

    def rename(self, old: str, new: str) -> None:
        """It is among the `renamings` until `renamed` is called."""
        with self._database.transaction() as database:
            require_settled(database, old)
            database.execute("UPDATE names SET name = ? WHERE name = ?", (new, old))
            database.execute("INSERT INTO renamings VALUES (?, ?)", (old, new))

    def renamings(self) -> dict[str, str]:
        """Each new name that the results may still lack, by the old one."""
        return dict(self._database.read("SELECT old, new FROM renamings"))

    def renamed(self, old: str) -> None:
        self._database.write("DELETE FROM renamings WHERE old = ?", old)

    def compact(self) -> None:
        self._database.compact()
