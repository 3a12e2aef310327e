"""The inbox's database and its transactions.

A subclass declares its `TABLES`. To add a table or a column, declare it there: an older inbox
gains it at its next change, and until then reads as if the table were empty or the column held
its default. So reading never writes.
"""

import os
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from referee.bots.versions.files import private_folder
from referee.errors import CannotContinue
from referee.store.reader import Results


class InboxTable(NamedTuple):
    name: str
    columns: dict[str, str]  # each one's SQL. One that is added later cannot be a key or UNIQUE
    indexes: tuple[tuple[str, str], ...] = ()  # each one's name, and its columns


class InboxDatabase:
    TABLES: ClassVar[Sequence[InboxTable]] = ()

    def __init__(self, results: Results) -> None:
        # By when it began, so that a new league of the same name does not inherit the entrants.
        self.league = re.sub(r"\D", "", results.rounds[min(results.rounds)].started)[:14]
        self.folder = private_folder(results.path) / f"inbox-{self.league}"
        self.results = results.path
        self._file = self.folder / "inbox.db"
        self._pipe = self.folder / "changes.fifo"

    def prepare(self) -> None:
        """Before anything is written."""
        self.folder.parent.mkdir(0o700, exist_ok=True)
        (self.folder / "uploads").mkdir(0o700, parents=True, exist_ok=True)
        with self._open("rwc"):
            pass
        for folder in (self.folder.parent, self.folder.parent.parent):
            sync_folder(folder)

    @contextmanager
    def changes(self) -> Iterator[int]:
        """A descriptor that has bytes to read after any change. It is for one site at a time."""
        try:
            self._pipe.unlink(missing_ok=True)
            os.mkfifo(self._pipe, 0o600)
            pipe = os.open(self._pipe, os.O_RDWR)  # as a writer too, so that it never ends
        except OSError as error:
            raise CannotContinue(
                f"could not make the pipe {self._pipe}: {error.strerror}"
            ) from None
        try:
            yield pipe
        finally:
            os.close(pipe)
            with suppress(OSError):
                self._pipe.unlink()

    def wake_site(self) -> None:
        """Does nothing if no site is running, or if it has yet to read of earlier changes."""
        with suppress(OSError):
            if self._pipe.is_fifo():
                with open(os.open(self._pipe, os.O_WRONLY | os.O_NONBLOCK), "wb", 0) as pipe:
                    pipe.write(b"\n")

    def _read(self, query: str, *values: object) -> list[tuple[Any, ...]]:
        if not os.path.exists(self._file):
            return []
        with self._connect("rw") as database:
            database.execute("PRAGMA temp_store = MEMORY")
            database.execute("BEGIN")
            for table, missing in self._lacking(database):
                _stand_in(database, table, missing)
            return database.execute(query, values).fetchall()

    @contextmanager
    def _open(self, mode: str = "rw", *, wake: bool = True) -> Iterator[sqlite3.Connection]:
        """One transaction that may write. No other writer comes between its statements."""
        with self._connect(mode) as database:
            database.execute("PRAGMA synchronous = EXTRA")
            database.execute("BEGIN IMMEDIATE")
            for table, missing in self._lacking(database):
                _add(database, table, missing)
            yield database
            changed = database.total_changes
        if changed and wake:
            self.wake_site()

    @contextmanager
    def _connect(self, mode: str) -> Iterator[sqlite3.Connection]:
        try:
            database = sqlite3.connect(f"{self._file.as_uri()}?mode={mode}", 30, uri=True)
            with closing(database), database:
                yield database
        except sqlite3.DatabaseError as error:
            raise CannotContinue(f"could not use {self._file}: {error}") from None

    def _lacking(self, database: sqlite3.Connection) -> Iterator[tuple[InboxTable, list[str]]]:
        """Each table that is not as it is declared, with the columns that it lacks."""
        known = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        for part in type(self).__mro__:
            for table in vars(part).get("TABLES", ()):
                has = {row[1] for row in database.execute(f"PRAGMA main.table_info({table.name})")}
                missing = [column for column in table.columns if column not in has]
                if missing or any(index not in known for index, _ in table.indexes):
                    yield table, missing


def _add(database: sqlite3.Connection, table: InboxTable, missing: list[str]) -> None:
    if len(missing) == len(table.columns):
        database.execute(f"CREATE TABLE {table.name} ({_declared(table, missing)})")
    else:
        for column in missing:
            database.execute(f"ALTER TABLE {table.name} ADD {_declared(table, [column])}")
    for index, columns in table.indexes:
        database.execute(f"CREATE INDEX IF NOT EXISTS {index} ON {table.name} ({columns})")


def _stand_in(database: sqlite3.Connection, table: InboxTable, missing: list[str]) -> None:
    """A temporary table or view hides the stored one of its name, for this connection alone."""
    name = table.name
    if len(missing) == len(table.columns):
        database.execute(f"CREATE TEMP TABLE {name} ({_declared(table, missing)})")
    elif missing:
        database.execute(f"CREATE TEMP TABLE new_{name} ({_declared(table, missing)})")
        database.execute(f"INSERT INTO new_{name} DEFAULT VALUES")
        database.execute(f"CREATE TEMP VIEW {name} AS SELECT * FROM main.{name}, new_{name}")


def _declared(table: InboxTable, columns: list[str]) -> str:
    return ", ".join(f"{column} {table.columns[column]}" for column in columns)


def sync_folder(folder: Path) -> None:
    if os.name == "posix":
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
