"""Finds, makes and opens the private folder's database. No connection outlives a call."""

import os
import shlex
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path
from typing import Any

from referee.bots.files import private_folder
from referee.errors import BadInput, CannotContinue
from referee.store import migrations
from referee.store.private import schema
from referee.store.reader import read_present
from referee.store.writer import open_writer

PATIENCE_SECONDS = 30  # for another program to let go of either database
_under_way = ContextVar[tuple[Path, sqlite3.Connection] | None]("transaction", default=None)


class EntryGone(BadInput):
    """The entry was forgotten or renamed while its file was on the way."""


class Database:
    def __init__(self, results: Path) -> None:
        self.results = results

    @property
    def folder(self) -> Path:
        return self._unmoved() or self.file.parent

    @cached_property
    def file(self) -> Path:
        return private_folder(self.results) / schema.folder_name(self._began) / schema.FILE

    def require(self) -> None:
        """Refuses if the league has kept people, links or uploads here, and they are missing."""
        if os.path.exists(self.file) or self._unmoved():
            return
        now, folder = read_present(self.results), self.file.parent
        kept = now.state.hosted or any(one.origin == "upload" for one in now.entries.values())
        kept = kept and not now.settings.public  # A public copy never had the folder.
        if kept and not (os.access(folder, os.R_OK) and not os.listdir(folder)):
            making = shlex.join(["mkdir", "-p", "-m", "700", str(folder.parent), str(folder)])
            raise BadInput(
                f"{self.results}: its entrants' roster, links and uploads are missing. They belong "
                f"in the folder {migrations.place_of_private_folder(self.results)}. Put that "
                f"folder back.\nIf it is lost for good, run `{making}`. Then invite everybody "
                "again, and have them hand in their bots."
            )

    def prepare(self) -> None:
        """Makes the folder and its database, unless they are there."""
        if self._joined():
            return
        self.require()
        if not os.path.exists(self.file):
            # The first write to an earlier release's results brings their private folder here.
            with open_writer(self.results, patience=PATIENCE_SECONDS) as output:
                output.convert()
        folder = self.file.parent
        try:
            for one in (folder.parent, folder):
                one.mkdir(0o700, exist_ok=True)
                sync_folder(one.parent)
        except OSError as error:
            raise BadInput(f"{folder}: cannot be created: {error.strerror}") from None
        entries = read_present(self.results).entries.values()
        latest = max((one.upload or 0 for one in entries), default=0)
        with self._connect("rwc") as database:
            database.execute("BEGIN IMMEDIATE")
            if not self._version(database):
                schema.create(database)
            _number_uploads_after(database, latest)

    def ensure(self) -> None:
        """The same, but cheap enough to come before every write."""
        if not (os.path.exists(self.file) and self.read("SELECT 1")):
            self.prepare()

    def read(self, query: str, *values: object) -> list[Any]:
        """It writes nothing, and a database that has not been made reads as empty."""
        if database := self._joined():
            return database.execute(query, values).fetchall()
        if os.path.exists(self.file):
            with self._connect() as database:
                return database.execute(query, values).fetchall() if self._version(database) else []
        if earlier := self._unmoved():
            with closing(migrations.private_view(earlier)) as database:
                return database.execute(query, values).fetchall()
        return []

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """No other writer comes between its statements. Reads and writes within it join it."""
        if database := self._joined():
            yield database
            return
        self.ensure()
        with self._connect() as database:
            for setting in ("foreign_keys = ON", "secure_delete = ON", "synchronous = EXTRA"):
                database.execute(f"PRAGMA {setting}")
            database.execute("BEGIN IMMEDIATE")
            token = _under_way.set((self.file, database))
            try:
                yield database
            finally:
                _under_way.reset(token)
            if database.total_changes:
                database.execute("UPDATE writes SET total = total + 1")

    def write(self, statement: str, *values: object) -> int:
        """Returns how many rows it changed."""
        with self.transaction() as database:
            return database.execute(statement, values).rowcount

    def adding(self, kind: str) -> AbstractContextManager[object]:
        """Hold it from making a folder of this kind until its row is there."""
        from filelock import FileLock

        return FileLock(self.folder / f"{kind}.lock")

    def compact(self) -> None:
        """Writes the file anew, so that no old copy of a row stays in its free space."""
        with self._connect() as database:
            database.execute("VACUUM")

    @cached_property
    def _began(self) -> str:
        return read_present(self.results).began

    def _unmoved(self) -> Path | None:
        """Where an earlier release kept the folder, until the first write has converted it."""
        if os.path.exists(self.file):
            return None
        return migrations.unmoved_folder(self.results, self._began)

    def _joined(self) -> sqlite3.Connection | None:
        found = _under_way.get()
        return found[1] if found and found[0] == self.file else None

    def _version(self, database: sqlite3.Connection) -> int:
        version: int = database.execute("PRAGMA user_version").fetchall()[0][0]
        if version > schema.VERSION:
            raise BadInput(f"{self.file}: written by a newer referee; upgrade to open it")
        return version

    @contextmanager
    def _connect(self, mode: str = "rw") -> Iterator[sqlite3.Connection]:
        try:
            address = f"{self.file.as_uri()}?mode={mode}"
            database = sqlite3.connect(address, PATIENCE_SECONDS, uri=True)
            with closing(database), database:
                yield database
        except sqlite3.DatabaseError as error:
            raise CannotContinue(f"could not use {self.file}: {error}") from None


def add_entry(database: sqlite3.Connection, name: str, *, invited: bool = True) -> bool:
    """Gives an entry the row that the rest of its things hang on. Says whether it is new."""
    require_settled(database, name)
    if database.execute(
        "SELECT 1 FROM erasures WHERE entry = ? AND NOT shared", (name,)
    ).fetchall():
        raise BadInput(f"{name} is being erased. Try again when that is done")
    database.execute("INSERT OR IGNORE INTO names VALUES (?)", (name,))
    adding = (
        "INSERT INTO entries (name, invited) VALUES (?, ?)"
        " ON CONFLICT (name) DO UPDATE SET invited = 1 WHERE excluded.invited > invited"
    )
    return bool(database.execute(adding, (name, invited)).rowcount)


def drop_unused_names(database: sqlite3.Connection) -> None:
    """The name of an entry that is gone may be a person's own."""
    database.execute(
        "DELETE FROM names WHERE name NOT IN (SELECT name FROM entries"
        " UNION SELECT entry FROM earlier_rows UNION SELECT entry FROM erasures"
        " UNION SELECT entry FROM actions WHERE entry NOT NULL)"
    )


def require_entry(database: sqlite3.Connection, name: str) -> None:
    if not database.execute("SELECT 1 FROM entries WHERE name = ?", (name,)).fetchall():
        raise EntryGone("a file was not kept, since its entry was just forgotten or renamed")


def require_settled(database: sqlite3.Connection, name: str) -> None:
    """While the two databases differ on a name, using it could make two entries of one."""
    if database.execute("SELECT 1 FROM renamings WHERE ? IN (old, new)", (name,)).fetchall():
        raise BadInput(f"{name} is being renamed. Try again when that is done")


def sync_folder(folder: Path) -> None:
    if os.name == "posix":
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def _number_uploads_after(database: sqlite3.Connection, latest: int) -> None:
    """The league ignores an upload with a lower id than one it has, as a lost folder would give."""
    given = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'uploads'"
    if database.execute(given).fetchall()[0][0] < latest:
        database.execute("DELETE FROM sqlite_sequence WHERE name = 'uploads'")
        database.execute("INSERT INTO sqlite_sequence VALUES ('uploads', ?)", (latest,))
