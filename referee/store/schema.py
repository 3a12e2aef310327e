"""The layout of a results file.

Every later release must open a file of this version. To change the layout, raise `VERSION`, add a
step to `upgrading.py`, and put a small file of the new version in tests/fixtures.
"""

import sqlite3
from collections.abc import Iterable, Mapping

import msgspec

from referee.bots.versions.fingerprints import Version
from referee.bots.versions.sources import Written
from referee.schedule.matches import MatchRecord

APPLICATION_ID = int.from_bytes(b"CrZ8")
VERSION = 3

# What was played. A match is in `matches` only once all its rows are everywhere else.
PLAY = [
    "TABLE {}matches (finished INTEGER PRIMARY KEY, id INTEGER NOT NULL UNIQUE, summary TEXT)",
    """TABLE {}hands (
        match INTEGER, series INTEGER, number INTEGER, dealer INTEGER, cards BLOB, events BLOB,
        ending INTEGER, winner INTEGER, penalties TEXT, scores TEXT,
        PRIMARY KEY (match, series, number)
    ) WITHOUT ROWID""",
    """TABLE {}faults (
        match INTEGER, series INTEGER, number INTEGER, seat INTEGER, at INTEGER, fault TEXT,
        PRIMARY KEY (match, series, number, seat)
    ) WITHOUT ROWID""",
    "TABLE {}logs (bot INTEGER, match INTEGER, log BLOB, PRIMARY KEY (bot, match))",
]
# Who played it.
PLAYERS = [
    "TABLE {}entries (id INTEGER PRIMARY KEY, name TEXT NOT NULL)",
    """TABLE {}versions (
        entry INTEGER, number INTEGER, version TEXT NOT NULL, PRIMARY KEY (entry, number)
    ) WITHOUT ROWID""",
    "TABLE {}written (name TEXT PRIMARY KEY, files TEXT NOT NULL) WITHOUT ROWID",
    """TABLE {}seatings (
        match INTEGER PRIMARY KEY, round INTEGER, table_number INTEGER, deals INTEGER,
        block INTEGER, seating INTEGER, first_series INTEGER, series INTEGER,
        entries TEXT, versions TEXT
    )""",
    "INDEX {}by_table ON seatings (table_number)",
]
# What each round changed. `round_rows.py` says how these are used.
ROUNDS = [
    """TABLE {}rounds (
        number INTEGER PRIMARY KEY, referee TEXT NOT NULL, started TEXT NOT NULL,
        matches INTEGER NOT NULL, complete INTEGER NOT NULL, lists INTEGER NOT NULL,
        plan TEXT NOT NULL
    )""",
    "TABLE {}lists (id INTEGER PRIMARY KEY, lists TEXT NOT NULL)",
    "TABLE {}previous_ranks (round INTEGER PRIMARY KEY, ranks TEXT NOT NULL)",
    """TABLE {}lineups (
        last_round INTEGER, entry INTEGER, version INTEGER, first_round INTEGER,
        PRIMARY KEY (last_round, entry)
    ) WITHOUT ROWID""",
    """TABLE {}tables (
        number INTEGER PRIMARY KEY, deals INTEGER, entries TEXT, versions TEXT, round INTEGER
    )""",
    "INDEX {}by_seats ON tables (entries, versions)",
    """TABLE {}counting (
        last_round INTEGER, table_number INTEGER, place INTEGER, first_round INTEGER,
        PRIMARY KEY (last_round, table_number)
    ) WITHOUT ROWID""",
    """TABLE {}fixtures (
        round INTEGER, place INTEGER, table_number INTEGER, series INTEGER, first_series INTEGER,
        first_block INTEGER, blocks INTEGER, unplayed INTEGER, dropped_in INTEGER,
        PRIMARY KEY (round, place)
    ) WITHOUT ROWID""",
    "INDEX {}to_play ON fixtures (table_number) WHERE unplayed > 0",
    "TABLE {}torn (match INTEGER PRIMARY KEY, round INTEGER)",
]


def create(database: sqlite3.Connection) -> None:
    database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    database.execute(f"PRAGMA user_version = {VERSION}")
    add(database, PLAY + PLAYERS + ROUNDS, "main")


def add(database: sqlite3.Connection, parts: Iterable[str], place: str) -> None:
    for part in parts:
        database.execute("CREATE " + part.format(f"{place}."))


def put_versions(database: sqlite3.Connection, versions: Iterable[Version]) -> None:
    for version in versions:
        bot = msgspec.structs.replace(version.bot, copy="")
        stored = as_json(msgspec.structs.replace(version, bot=bot))
        database.execute("INSERT OR IGNORE INTO entries VALUES (?, ?)", (version.entry, bot.name))
        database.execute(
            "INSERT INTO versions VALUES (?, ?, ?) ON CONFLICT (entry, number)"
            " DO UPDATE SET version = excluded.version WHERE version != excluded.version",
            (version.entry, version.number, stored),
        )


def put_written(database: sqlite3.Connection, written: Mapping[str, Written]) -> None:
    database.executemany(
        "INSERT INTO written VALUES (?, ?) ON CONFLICT (name)"
        " DO UPDATE SET files = excluded.files WHERE files != excluded.files",
        [(name, as_json(files)) for name, files in written.items()],
    )


def put_seatings(database: sqlite3.Connection, matches: Iterable[MatchRecord]) -> None:
    rows = (
        (*msgspec.structs.astuple(match)[:-2], as_json(match.entries), as_json(match.versions))
        for match in matches
    )
    database.executemany(f"INSERT INTO seatings VALUES (?{', ?' * 9})", rows)


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()
