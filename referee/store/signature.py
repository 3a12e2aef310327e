"""The signature by which a user knows a results file, wherever it lies, as one of their own.

It is a keyed hash of the rows that decide what runs and what the sandbox shows. They are taken
whole, so a setting that is added later is covered too. `league/vouching.py` says what may be done
without one. It is kept in the JSON of the first event's state, though it is no part of a `State`.
"""

import hmac
import os
import secrets
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import msgspec

from referee.bots.trust import config_folder
from referee.store.moments import rows

Rows = Callable[[str], list[Any]]

_SECRET_BYTES = 32
_PASSING_SECRET = "REFEREE_PASSING_SECRET"
_FIRST_EVENT = "id = (SELECT min(id) FROM events)"
_STORED = f"SELECT json_extract(state, '$.signature'), 0, 0, 0 FROM events WHERE {_FIRST_EVENT}"
# Through any of these, a write of ours could change rows that we had already looked at.
_CODE = """SELECT 'code', sql, 0, 0 FROM sqlite_master part WHERE type = 'trigger' OR (
    name IN ('events', 'settings', 'rounds', 'entries', 'entry_states', 'versions')
    AND (type = 'view' OR (SELECT max(hidden) FROM pragma_table_xinfo(part.name, 'main')))
)"""
# An entry that played in the sandbox is started in it ever after, so earlier rounds count too.
_COVERED = f"""SELECT 'settings', id, settings, 0 FROM settings
    UNION ALL SELECT 'now', settings, 0, 0 FROM events WHERE id = (SELECT max(id) FROM events)
    UNION ALL SELECT 'rounds', settings, max(number), 0 FROM rounds JOIN events ON id = opened
        GROUP BY settings
    UNION ALL SELECT entry, since, until, state FROM entry_states
        WHERE until > (SELECT max(id) FROM events)
    UNION ALL SELECT 'version', entry, number, version FROM versions
    UNION ALL {_CODE}"""


def is_signed(read: Rows) -> bool:
    """By this user, and as it stands now. `read` runs a query on the file."""
    if not (secret := _secret()):
        return False
    # It is one statement, so that no other process's event can come between its parts.
    (stored, *_), *covered = read(f"{_STORED} UNION ALL {_COVERED}")
    return hmac.compare_digest(str(stored).encode(), _signature(secret, covered).encode())


def holds_code(read: Rows) -> bool:
    """Whether the file has SQL of its own, such as a trigger, which no referee writes."""
    return bool(read(_CODE))


def sign(database: sqlite3.Connection) -> None:
    """Call it inside a transaction, and only for a file that the user has made or vouched for."""
    signature = _signature(_secret() or _new_secret(), rows(database, _COVERED))
    noting = f"UPDATE events SET state = json_set(state, '$.signature', ?) WHERE {_FIRST_EVENT}"
    database.execute(noting, (signature,))


@contextmanager
def kept(database: sqlite3.Connection) -> Iterator[None]:
    """A file that was signed before these writes is signed after them, and no other is."""
    signed = is_signed(partial(rows, database))
    yield
    if signed:
        sign(database)


def _signature(secret: bytes, covered: list[Any]) -> str:
    return hmac.digest(secret, msgspec.msgpack.encode(covered), "sha256").hex()


def lasts() -> bool:
    """Whether a later command will know what this one has signed."""
    return bool(_stored_secret())


def _secret() -> bytes:
    """It is empty if this user has never signed anything."""
    return _stored_secret() or os.environ.get(_PASSING_SECRET, "").encode()


def _stored_secret() -> bytes:
    with suppress(OSError):
        if (file := config_folder() / "secret").is_absolute():
            secret = file.read_bytes()[:_SECRET_BYTES]
            if len(secret) == _SECRET_BYTES:
                return secret
    return b""


def _new_secret() -> bytes:
    """Where none can be kept, one lasts as long as this process and those that it starts."""
    with suppress(OSError):
        if (folder := config_folder()).is_absolute():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Two commands at once may both append, and then both read what came first.
            with open(folder / "secret", "ab", opener=partial(os.open, mode=0o600)) as file:
                file.write(secrets.token_hex(_SECRET_BYTES // 2).encode())
    if not _secret():
        os.environ[_PASSING_SECRET] = secrets.token_hex(_SECRET_BYTES // 2)
    return _secret()
