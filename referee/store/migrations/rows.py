"""An earlier format's tables, as plain data."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from referee.store.connection import DAMAGE, Damaged, patiently

Json = dict[str, Any]
Rows = dict[str, list[Json]]  # by table. Each row is by column, and its JSON is decoded
INBOX = "inbox.db"
STILL = 2**31 - 1  # as the last round or event of a row that holds now

_PLAYERS = {"entries": "", "versions": "version", "written": "files", "seatings": ""}
# Each format's tables, with their columns of JSON.
_TABLES = {
    1: {"run": "plan", "progress": ""},
    2: _PLAYERS | {"rounds": "plan"},
    3: _PLAYERS
    | {"rounds": "plan", "lists": "lists", "previous_ranks": "ranks", "tables": "entries versions"}
    | dict.fromkeys(["lineups", "counting", "fixtures", "torn"], ""),
}


def read_rows(database: sqlite3.Connection, version: int) -> Rows:
    rows = {"matches": select(database, "SELECT finished, id FROM matches")}
    for table, encoded in _TABLES[version].items():
        rows[table] = select(database, f"SELECT * FROM {table}")
        for column in encoded.split():
            for row in rows[table]:
                row[column] = msgspec.json.decode(str(row[column]))
    return rows


def began_of(database: sqlite3.Connection, version: int) -> str:
    """When round 1 opened, by which a league's private folder is named."""
    if version < 1:
        raise Damaged(f"there has never been a format {version}")
    first = "run" if version == 1 else "rounds WHERE number = 1"
    for row in select(database, f"SELECT started FROM {first}"):
        return str(row["started"])
    raise Damaged("it describes no run")


def select(database: sqlite3.Connection, query: str) -> list[Json]:
    cursor = patiently(lambda: database.execute(query))
    columns = [one[0] for one in cursor.description]
    return [dict(zip(columns, row, strict=True)) for row in cursor.fetchall()]


def block_count(series: int, series_per_match: int) -> int:
    if min(series, series_per_match) < 1:
        raise Damaged("its schedule makes no sense")
    return -(-series // series_per_match)


@contextmanager
def making_sense(otherwise: str = "its schedule makes no sense") -> Iterator[None]:
    """Plain rows fail in these ways where a type would have refused them."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        if isinstance(error, DAMAGE):
            raise
        raise Damaged(otherwise) from error
