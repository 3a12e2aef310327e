"""Brings what an earlier release stored up to this release's format. No other package knows of it.

The steps `to_2`, `to_3` and `to_4` each turn one format's rows into the next one's. They work on
plain rows and JSON, since the types that the rest of the program uses are free to change. What was
played (summaries, hands, faults and logs) has never changed its layout, and passes through no step.

A reader is given the outcome as tables in memory, and changes no file. The first writer stores it,
in this order, so that whatever a kill interrupts can be done again:

1. The results file is converted in one transaction, which reads the old private database. Before
   that ends, the bots' copies are moved one by one. No reader needs them.
2. The private database is converted beside the old one, and the folder of both is renamed.
3. The old private database is deleted. Until then, every writer comes back to finish this.

The steps are imported only when they are needed, since every command imports this package.
"""

import os
import sqlite3
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path

from referee.bots.files import private_folder
from referee.errors import CannotContinue
from referee.store import schema
from referee.store.connection import blaming_the_file, connect, format_of, side_files
from referee.store.migrations import hidden_folder
from referee.store.migrations.hidden_folder import hidden_beside, unmoved_folder
from referee.store.migrations.rows import INBOX, began_of

__all__ = [
    "hidden_beside",
    "migrate",
    "place_of_private_folder",
    "private_view",
    "unmoved_folder",
    "view",
]


def view(path: Path, database: sqlite3.Connection, version: int) -> None:
    """For a reader, inside its transaction. Temporary views hide the file's own tables."""
    from referee.store.migrations import converting

    folder = unmoved_folder(path, began_of(database, version))
    sources = [path.resolve(), side_files(path)[0], *([folder / INBOX] if folder else [])]
    if not (image := _remembered(*map(_stamp, sources))):
        image.append(converting.in_memory(path, database, version))
    database.execute("ATTACH ':memory:' AS converted")
    database.deserialize(image[0], name="converted")
    tables = "SELECT name FROM converted.sqlite_master WHERE type = 'table'"
    for (name,) in database.execute(tables).fetchall():
        database.execute(f"CREATE TEMP VIEW {name} AS SELECT * FROM converted.{name}")


def private_view(folder: Path) -> sqlite3.Connection:
    """The database of an `unmoved_folder` in memory, laid out as a private folder's is now."""
    from referee.store.migrations import inbox

    if not (image := _remembered(_stamp(folder / INBOX))):
        with closing(inbox.converted(folder)) as converted:
            image.append(converted.serialize())
    database = sqlite3.connect(":memory:")
    database.deserialize(image[0])
    return database


def place_of_private_folder(path: Path) -> Path:
    """Where the release that last wrote these results kept it."""
    with blaming_the_file(path), closing(connect(path)) as database:
        old = format_of(database, path) < 4
    return hidden_beside(path) if old else private_folder(path)


def migrate(path: Path, database: sqlite3.Connection) -> bool:
    """Does the next part, and says whether there was one. Each needs a transaction of its own."""
    try:
        if (version := format_of(database, path)) == schema.VERSION:
            return hidden_folder.move(path, database)
        from referee.store.migrations import converting

        converting.in_place(path, database, version)
    except OSError as error:
        raise CannotContinue(
            f"could not move the private folder of {path} to {private_folder(path)}: {error}"
        ) from None
    return True


@lru_cache(maxsize=2)
def _remembered(*stamps: object) -> list[bytes]:
    """A place for what these files were converted to, since a site opens them for every page."""
    return []


def _stamp(file: Path) -> tuple[object, ...]:
    """An empty log is as good as none, since SQLite makes one anew for each reader."""
    with suppress(OSError):
        if (status := os.stat(file)).st_size:
            return file, status.st_ino, status.st_size, status.st_mtime_ns
    return ()
