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
"""

import os
import sqlite3
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path

from referee.bots.files import private_folder
from referee.errors import CannotContinue
from referee.store import schema
from referee.store.connection import format_of, side_files
from referee.store.migrations import hidden_folder, old_bots, to_2, to_3, to_4
from referee.store.migrations.hidden_folder import private_view, unmoved_folder
from referee.store.migrations.rows import Rows, began_of, making_sense, read_rows

__all__ = ["migrate", "private_view", "unmoved_folder", "view"]

_STEPS = {1: to_2.step, 2: to_3.step}


def view(path: Path, database: sqlite3.Connection, version: int) -> None:
    """For a reader, inside its transaction. Temporary views hide the file's own tables."""
    inbox = unmoved_folder(path, began_of(database, version))
    files = [path, *side_files(path)[:1], *([inbox / hidden_folder.FILE] if inbox else [])]
    image = _image_of(path.resolve(), tuple(map(_stamp, files)))
    if not image:
        image.append(_converted(path, database, version, inbox))
    database.execute("ATTACH ':memory:' AS converted")
    database.deserialize(image[0], name="converted")
    tables = "SELECT name FROM converted.sqlite_master WHERE type = 'table'"
    for (name,) in database.execute(tables).fetchall():
        database.execute(f"CREATE TEMP VIEW {name} AS SELECT * FROM converted.{name}")


def migrate(path: Path, database: sqlite3.Connection) -> bool:
    """Does the next part, and says whether there was one. Each needs a transaction of its own."""
    version = format_of(database, path)
    try:
        if version == schema.VERSION:
            return hidden_folder.move(path, database)
        _convert_in_place(path, database, version)
    except OSError as error:
        raise CannotContinue(
            f"could not move the private folder of {path} to {private_folder(path)}: {error}"
        ) from None
    return True


def _convert_in_place(path: Path, database: sqlite3.Connection, version: int) -> None:
    from referee.store.migrations import catching_up

    began = began_of(database, version)
    inbox = unmoved_folder(path, began)
    with making_sense():
        rows, site = _in_format_3(database, version), hidden_folder.read_site(inbox)
        bots = old_bots.OldBots(path, rows, site, hidden_folder.destination(path, began))
        if bots.has_uploads and not inbox:
            hidden_folder.require_given_up(path, began)
        converted = to_4.step(rows, site, bots)
        for name in (*rows.keys() - {"matches"}, "run", "progress"):
            database.execute(f"DROP TABLE IF EXISTS {name}")
        database.execute("ALTER TABLE matches RENAME TO summaries")
        _put(database, converted)
        database.execute(f"PRAGMA user_version = {schema.VERSION}")
        catching_up.apply_statuses(path, database, site)
        catching_up.apply_the_rest(path, database, site, bots)
        hidden_folder.move_copies(path, bots.copies())


def _converted(path: Path, database: sqlite3.Connection, version: int, inbox: Path | None) -> bytes:
    """With the summaries, which a writer may rename in the file while the reader is at work."""
    with making_sense(), closing(sqlite3.connect(":memory:")) as memory:
        rows, site = _in_format_3(database, version), hidden_folder.read_site(inbox)
        folder = inbox or hidden_folder.destination(path, began_of(database, version))
        _put(memory, to_4.step(rows, site, old_bots.OldBots(path, rows, site, folder)))
        schema.add(memory, schema.PLAY[:1], "main")
        summaries = database.execute("SELECT * FROM matches")
        memory.executemany("INSERT INTO summaries VALUES (?, ?, ?)", summaries)
        if site.statuses:
            from referee.store.migrations import catching_up

            catching_up.apply_statuses(path, memory, site)
        memory.commit()
        return memory.serialize()


@lru_cache(maxsize=1)
def _image_of(path: Path, stamps: object) -> list[bytes]:
    """A place for the last conversion, since a site opens the same file for every page."""
    return []


def _stamp(file: Path) -> tuple[int, ...]:
    with suppress(OSError):
        status = os.stat(file)
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return ()


def _in_format_3(database: sqlite3.Connection, version: int) -> Rows:
    rows = read_rows(database, version)
    for number in range(version, 3):
        rows = _STEPS[number](rows)
    return rows


def _put(database: sqlite3.Connection, rows: dict[str, list[tuple[object, ...]]]) -> None:
    schema.add(database, schema.LEAGUE, "main")
    for name, some in rows.items():
        if some:
            marks = ", ".join("?" * len(some[0]))
            database.executemany(f"INSERT INTO {name} VALUES ({marks})", some)
