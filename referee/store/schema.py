"""The layout of a results file. `league/apply.py` explains the model that it holds.

Every later release must open a file of this version. To change the layout, raise `VERSION`, add a
step to `migrations/`, and put a small file of the new version in tests/fixtures.
"""

import sqlite3
from collections.abc import Iterable

import msgspec
from msgspec import Struct

APPLICATION_ID = int.from_bytes(b"CrZ8")
VERSION = 4
STILL = 2**31 - 1  # as `until`, for a row that holds now

# A row with `since` and `until` holds from the first of those events to just before the second.
LEAGUE = [
    # `finished` is the last match that had finished, and `state` is a `State`. `mark` joins the
    # event to a staff action in the private folder.
    """TABLE {}events (
        id INTEGER PRIMARY KEY, at TEXT NOT NULL, finished INTEGER NOT NULL,
        round INTEGER NOT NULL, settings INTEGER NOT NULL, state TEXT NOT NULL, mark TEXT
    )""",
    "TABLE {}settings (id INTEGER PRIMARY KEY, settings TEXT NOT NULL)",
    # The first six columns are a `Round`. `recap` is a `Recap`, once it has been worked out.
    """TABLE {}rounds (
        number INTEGER PRIMARY KEY, opened INTEGER NOT NULL, referee TEXT NOT NULL,
        started TEXT NOT NULL, seed TEXT NOT NULL, stored INTEGER NOT NULL, recap TEXT
    )""",
    # `written` is what the entry's builds and play have written to its folder.
    "TABLE {}entries (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, written TEXT)",
    """TABLE {}entry_states (
        until INTEGER, entry INTEGER, since INTEGER NOT NULL, state TEXT NOT NULL,
        PRIMARY KEY (until, entry)
    ) WITHOUT ROWID""",
    """TABLE {}versions (
        entry INTEGER, number INTEGER, version TEXT NOT NULL, PRIMARY KEY (entry, number)
    ) WITHOUT ROWID""",
    # `start` is the round of the fresh start to which the table belongs.
    """TABLE {}tables (
        number INTEGER PRIMARY KEY, deals INTEGER, entries TEXT, versions TEXT, start INTEGER
    )""",
    "INDEX {}by_seats ON tables (entries, versions)",
    """TABLE {}counting (
        until INTEGER, table_number INTEGER, since INTEGER NOT NULL,
        PRIMARY KEY (until, table_number)
    ) WITHOUT ROWID""",
    # The first ten columns are a `MatchRecord`, and the last two are events. Each match is in
    # `queue`, or in `summaries`, or was dropped before it was played.
    """TABLE {}matches (
        id INTEGER PRIMARY KEY, round INTEGER, table_number INTEGER, deals INTEGER,
        block INTEGER, seating INTEGER, first_series INTEGER, series INTEGER,
        entries TEXT, versions TEXT, planned INTEGER NOT NULL, dropped INTEGER
    )""",
    "INDEX {}at_table ON matches (table_number)",
    "INDEX {}by_dropping ON matches (dropped) WHERE dropped IS NOT NULL",
    "TABLE {}queue (match INTEGER PRIMARY KEY, round INTEGER NOT NULL)",
]
# What was played. No format has laid these rows out differently.
PLAY = [
    "TABLE {}summaries (finished INTEGER PRIMARY KEY, id INTEGER NOT NULL UNIQUE, summary TEXT)",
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


class Round(Struct, frozen=True, array_like=True):
    number: int
    opened: int  # the event
    referee: str  # the release that opened it
    started: str  # ISO 8601, in UTC
    seed: str
    stored: int = 0  # how many of its matches have been played


class LastResult(Struct, frozen=True, array_like=True):
    """What a version had in the standings when it was replaced."""

    entry: int
    version: int
    mean: float | None
    low: float | None
    high: float | None


class Recap(Struct, frozen=True):
    """The standings just before a round opened. They follow from the rest, but are dear to redo."""

    ranks: dict[int, int] = {}
    last_results: list[LastResult] = []  # of the versions that the round replaced


def create(database: sqlite3.Connection) -> None:
    database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    database.execute(f"PRAGMA user_version = {VERSION}")
    add(database, LEAGUE + PLAY, "main")


def add(database: sqlite3.Connection, parts: Iterable[str], place: str) -> None:
    for part in parts:
        database.execute("CREATE " + part.format(f"{place}."))


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()
