"""Copies of a results file and of its private database, as both stood at one moment."""

import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path

from referee.store.connection import connect, patiently


def take(copies: dict[Path, Path]) -> None:
    """Each database, to where its copy goes. Give the private one first.

    It has no WAL, so nobody can change it while it is read, and the results are opened meanwhile.
    """
    with ExitStack() as stack:
        sources = [stack.enter_context(closing(_reading(path))) for path in copies]
        for source, target in zip(sources, copies.values(), strict=True):
            with closing(sqlite3.connect(target, isolation_level=None)) as copy:
                source.backup(copy)
                source.close()  # so that uploads do not wait for the results to be copied
                copy.execute("PRAGMA journal_mode = DELETE")


def _reading(path: Path) -> sqlite3.Connection:
    database = connect(path)
    database.execute("BEGIN")
    patiently(lambda: database.execute("SELECT count(*) FROM sqlite_master").fetchall())
    return database
