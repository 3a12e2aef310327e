"""Takes a results file through the steps, and stores the outcome in memory or in the file."""

import sqlite3
from contextlib import closing
from pathlib import Path

from referee.store import schema
from referee.store.migrations import catching_up, hidden_folder, inbox, to_2, to_3, to_4
from referee.store.migrations.old_bots import OldBots
from referee.store.migrations.rows import Rows, began_of, making_sense, read_rows

_STEPS = {1: to_2.step, 2: to_3.step}


def in_memory(path: Path, database: sqlite3.Connection, version: int) -> bytes:
    """With the summaries, whose table a writer may rename while the reader is at work."""
    began = began_of(database, version)
    folder = hidden_folder.unmoved_folder(path, began)
    with making_sense(), closing(sqlite3.connect(":memory:")) as memory:
        rows, site = _in_format_3(database, version), inbox.read_site(folder)
        bots = OldBots(path, rows, site, folder or hidden_folder.destination(path, began))
        _put(memory, to_4.step(rows, site, bots))
        schema.add(memory, schema.PLAY[:1], "main")
        summaries = database.execute("SELECT * FROM matches")
        memory.executemany("INSERT INTO summaries VALUES (?, ?, ?)", summaries)
        catching_up.apply_statuses(path, memory, site)
        memory.commit()
        return memory.serialize()


def in_place(path: Path, database: sqlite3.Connection, version: int) -> None:
    """Inside a transaction. Whatever may be refused comes before the first file is moved."""
    began = began_of(database, version)
    if folder := hidden_folder.unmoved_folder(path, began):
        inbox.converted(folder).close()  # to find any damage while nothing has changed
    with making_sense():
        rows, site = _in_format_3(database, version), inbox.read_site(folder)
        bots = OldBots(path, rows, site, hidden_folder.destination(path, began))
        if bots.has_uploads and not folder:
            hidden_folder.require_given_up(path, began)
        converted = to_4.step(rows, site, bots)
        for name in (*sorted(rows.keys() - {"matches"}), "run", "progress"):
            database.execute(f"DROP TABLE IF EXISTS {name}")
        database.execute("ALTER TABLE matches RENAME TO summaries")
        _put(database, converted)
        database.execute(f"PRAGMA user_version = {schema.VERSION}")
        catching_up.apply_statuses(path, database, site)
        catching_up.apply_the_rest(path, database, site, bots)
    bots.move_copies()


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
