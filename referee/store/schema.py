"""The layout of a results file.

Every later release must open a file of this version. To change the layout, raise `VERSION`,
add a step like `format1`, and put a small file of the new version in tests/fixtures.
"""

import sqlite3
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime

import msgspec

from referee import __version__
from referee.entries.versions.fingerprints import Version
from referee.entries.versions.sources import Written
from referee.schedule.matches import MatchRecord
from referee.schedule.plan import Plan

APPLICATION_ID = int.from_bytes(b"CrZ8")
VERSION = 2

# What was played. A match is in `matches` only once all its rows are everywhere else.
PLAY = [
    "matches (finished INTEGER PRIMARY KEY, id INTEGER NOT NULL UNIQUE, summary TEXT)",
    """hands (
        match INTEGER, series INTEGER, number INTEGER, dealer INTEGER, cards BLOB, events BLOB,
        ending INTEGER, winner INTEGER, penalties TEXT, scores TEXT,
        PRIMARY KEY (match, series, number)
    ) WITHOUT ROWID""",
    """faults (
        match INTEGER, series INTEGER, number INTEGER, seat INTEGER, at INTEGER, fault TEXT,
        PRIMARY KEY (match, series, number, seat)
    ) WITHOUT ROWID""",
    "logs (bot INTEGER, match INTEGER, log BLOB, PRIMARY KEY (bot, match))",
]
# Who played it.
LEAGUE = [
    "entries (id INTEGER PRIMARY KEY, name TEXT NOT NULL)",
    """versions (
        entry INTEGER, number INTEGER, version TEXT NOT NULL, PRIMARY KEY (entry, number)
    ) WITHOUT ROWID""",
    "written (name TEXT PRIMARY KEY, files TEXT NOT NULL) WITHOUT ROWID",
    """rounds (
        number INTEGER PRIMARY KEY, plan TEXT NOT NULL, referee TEXT NOT NULL,
        started TEXT NOT NULL, matches INTEGER NOT NULL, complete INTEGER NOT NULL
    )""",
    """seatings (
        match INTEGER PRIMARY KEY, round INTEGER, table_number INTEGER, deals INTEGER,
        block INTEGER, seating INTEGER, first_series INTEGER, series INTEGER,
        entries TEXT, versions TEXT
    )""",
]


def create_league(database: sqlite3.Connection, schema: str = "main") -> None:
    for table in LEAGUE:
        database.execute(f"CREATE TABLE {schema}.{table}")
    database.execute(f"CREATE INDEX {schema}.by_table ON seatings (table_number)")


def create(database: sqlite3.Connection) -> None:
    database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    database.execute(f"PRAGMA user_version = {VERSION}")
    for table in PLAY:
        database.execute(f"CREATE TABLE {table}")
    create_league(database)


def put_versions(database: sqlite3.Connection, versions: Iterable[Version]) -> None:
    for version in versions:
        bot = msgspec.structs.replace(version.bot, copy="")
        stored = as_json(msgspec.structs.replace(version, bot=bot))
        database.execute("INSERT OR IGNORE INTO entries VALUES (?, ?)", (version.entry, bot.name))
        database.execute(
            "REPLACE INTO versions VALUES (?, ?, ?)", (version.entry, version.number, stored)
        )


def put_written(database: sqlite3.Connection, written: Mapping[str, Written]) -> None:
    rows = [(name, as_json(files)) for name, files in written.items()]
    database.executemany("REPLACE INTO written VALUES (?, ?)", rows)


def put_round(database: sqlite3.Connection, plan: Plan) -> None:
    """Opens it, or replaces its plan."""
    started = datetime.now(UTC).isoformat(timespec="seconds")
    database.execute(
        "INSERT INTO rounds VALUES (?, ?, ?, ?, 0, 0)"
        " ON CONFLICT (number) DO UPDATE SET plan = excluded.plan",
        (plan.round, as_json(plan), __version__, started),
    )


def put_seatings(database: sqlite3.Connection, matches: Iterable[MatchRecord]) -> None:
    rows = (
        (*msgspec.structs.astuple(match)[:-2], as_json(match.entries), as_json(match.versions))
        for match in matches
    )
    database.executemany(f"INSERT INTO seatings VALUES (?{', ?' * 9})", rows)


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()
