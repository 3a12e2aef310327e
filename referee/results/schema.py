"""The layout of a results file, and how one is recognised and opened.

Every later release must open a file of this version. To change the layout, raise `VERSION`,
migrate older files in `connect`, and add a small file of the new version to tests/fixtures.
"""

import sqlite3
import struct
from pathlib import Path

from referee.errors import BadInput

APPLICATION_ID = int.from_bytes(b"CrZ8")
VERSION = 1
_LOCK_SECONDS = 600  # a reader and the writer wait for each other

SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
CREATE TABLE run (plan TEXT NOT NULL, referee TEXT NOT NULL, started TEXT NOT NULL);
CREATE TABLE progress (matches INTEGER NOT NULL, complete INTEGER NOT NULL);
CREATE TABLE matches (finished INTEGER PRIMARY KEY, id INTEGER NOT NULL UNIQUE, summary TEXT);
CREATE TABLE hands (
    match INTEGER, series INTEGER, number INTEGER, dealer INTEGER, cards BLOB, events BLOB,
    ending INTEGER, winner INTEGER, penalties TEXT, scores TEXT,
    PRIMARY KEY (match, series, number)
) WITHOUT ROWID;
CREATE TABLE faults (
    match INTEGER, series INTEGER, number INTEGER, seat INTEGER, at INTEGER, fault TEXT,
    PRIMARY KEY (match, series, number, seat)
) WITHOUT ROWID;
CREATE TABLE logs (bot INTEGER, match INTEGER, log BLOB, PRIMARY KEY (bot, match));
"""


def recognise(path: Path) -> None:
    """Looks at the header alone, since SQLite may change another program's file on opening it."""
    try:
        if not path.is_file():
            raise BadInput(f"{path}: {'not a file' if path.exists() else 'no such file'}")
        with path.open("rb") as file:
            header = file.read(72)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    magic, version, application = struct.unpack(">16s44xI4xI", header.ljust(72, b"\0"))
    if magic != b"SQLite format 3\0" or application != APPLICATION_ID:
        raise BadInput(f"{path}: not a results file; `referee run` writes them")
    if version > VERSION:
        raise BadInput(
            f"{path}: written by a newer referee (format {version}; this one reads up to "
            f"{VERSION}); upgrade to open it"
        )


def connect(path: Path) -> sqlite3.Connection:
    # Even a reader asks for "rw": after a crash it must be able to roll back half a match.
    return sqlite3.connect(
        f"{path.resolve().as_uri()}?mode=rw", uri=True, timeout=_LOCK_SECONDS, isolation_level=None
    )
