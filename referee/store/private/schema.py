"""The layout of the private folder's database.

To change it, raise `VERSION` and add a step to `store/migrations/`.

Whatever belongs to an entry hangs, by foreign keys, on its row in `entries`, so deleting that row
forgets all of it. Its public name stays in `names`, where one update renames it everywhere.
"""

import re
import sqlite3

VERSION = 1
FILE = "private.db"
_NAME = "REFERENCES names ON UPDATE CASCADE"
_ENTRY = "REFERENCES entries ON UPDATE CASCADE ON DELETE CASCADE"
_IMPORT = "INTEGER REFERENCES imports ON DELETE SET NULL"  # the one that made the row

# Times are in seconds since 1970. Files and folders are within the database's own folder.
_PARTS = [
    "TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "TABLE writes (total INTEGER NOT NULL)",
    "TABLE names (name TEXT PRIMARY KEY)",
    # One that was not invited is the organiser's own, and is here for the staff's reasons.
    f"TABLE entries (name TEXT PRIMARY KEY {_NAME}, invited INTEGER NOT NULL, import {_IMPORT})",
    # `layout` is JSON: all the roster's columns, and then those of its ids, teams and names.
    "TABLE imports (id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL, layout TEXT NOT NULL)",
    f"""TABLE people (
        place INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, entry TEXT NOT NULL {_ENTRY},
        cells TEXT NOT NULL, team TEXT NOT NULL, import {_IMPORT}
    )""",
    "INDEX people_by_entry ON people (entry)",
    # A person's row as it was before an import changed it.
    f"""TABLE earlier_rows (
        person TEXT REFERENCES people (id) ON DELETE CASCADE,
        import INTEGER REFERENCES imports ON DELETE CASCADE,
        entry TEXT NOT NULL {_NAME}, cells TEXT NOT NULL, team TEXT NOT NULL,
        PRIMARY KEY (person, import)
    )""",
    # A link is an entry's, a person's or a staff member's.
    f"""TABLE links (
        hash TEXT PRIMARY KEY, entry TEXT UNIQUE {_ENTRY},
        person TEXT UNIQUE REFERENCES people (id) ON DELETE CASCADE, staff TEXT UNIQUE,
        CHECK ((entry NOT NULL) + (person NOT NULL) + (staff NOT NULL) = 1)
    )""",
    """TABLE sessions (
        hash TEXT PRIMARY KEY, link TEXT NOT NULL REFERENCES links ON DELETE CASCADE,
        ends REAL NOT NULL
    )""",
    "INDEX sessions_by_link ON sessions (link)",
    "TABLE sign_up (code TEXT NOT NULL, places INTEGER NOT NULL, taken INTEGER NOT NULL)",
    # `sender` is null unless it came by the link of somebody who is still on the roster.
    f"""TABLE uploads (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL {_ENTRY}, label TEXT NOT NULL,
        file TEXT NOT NULL, size INTEGER NOT NULL, at REAL NOT NULL,
        state TEXT NOT NULL DEFAULT 'waiting', reason TEXT, output TEXT NOT NULL DEFAULT '',
        digest TEXT NOT NULL DEFAULT '', line INTEGER,
        sender TEXT REFERENCES people (id) ON DELETE SET NULL
    )""",
    "INDEX uploads_by_sender ON uploads (sender)",
    "INDEX uploads_by_name ON uploads (name)",
    "INDEX uploads_by_state ON uploads (state)",
    # `rival` and `version` are a challenge's. The first is an entry's id in the results.
    f"""TABLE trials (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL {_ENTRY}, folder TEXT NOT NULL,
        file TEXT NOT NULL, against TEXT NOT NULL, at REAL NOT NULL,
        state TEXT NOT NULL DEFAULT 'waiting', ended REAL NOT NULL DEFAULT 0,
        rival INTEGER, version INTEGER
    )""",
    "INDEX trials_by_name ON trials (name)",
    "INDEX trials_by_state ON trials (state)",
    # `fields` is a JSON object. With a `mark`, it happened only if an event has the same mark.
    f"""TABLE actions (
        id INTEGER PRIMARY KEY, at REAL NOT NULL, who TEXT NOT NULL, kind TEXT NOT NULL,
        entry TEXT {_NAME}, fields TEXT NOT NULL, mark TEXT
    )""",
    f"""TABLE reasons (
        action INTEGER PRIMARY KEY REFERENCES actions ON DELETE CASCADE,
        entry TEXT NOT NULL {_ENTRY}, reason TEXT NOT NULL
    )""",
    """TABLE announcements (
        id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL, text TEXT NOT NULL
    )""",
    # Each is a keyed hash of a forgotten person's id, or of the name of their bot's file.
    "TABLE forgotten (hash TEXT PRIMARY KEY)",
    # Each is an `Erasure`.
    f"TABLE erasures (entry TEXT PRIMARY KEY {_NAME}, becomes TEXT, shared INTEGER NOT NULL)",
    # These entries are renamed here, but perhaps not yet in the results.
    "TABLE renamings (old TEXT PRIMARY KEY, new TEXT NOT NULL UNIQUE)",
]


def folder_name(began: str) -> str:
    """Each league has its own, so that one with an old one's file name inherits no entrants."""
    return "league-" + re.sub(r"\D", "", began)[:14]


def create(database: sqlite3.Connection) -> None:
    for part in _PARTS:
        database.execute(f"CREATE {part}")
    database.execute("INSERT INTO writes VALUES (0)")
    database.execute(f"PRAGMA user_version = {VERSION}")
