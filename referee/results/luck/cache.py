"""Keeps the luck of matches, apart from their file, so that it is worked out only once.

A match is looked up by a digest of its deals, its hands and the estimator's source, so what is
found cannot belong to any other file or release.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from hashlib import sha256
from importlib.resources import files

import msgspec

from referee.bots.requirements.installing import cache_folder
from referee.results.luck.playouts import ENGINE_DIGEST
from referee.results.luck.weighing import Dealt, luck_of_match

ByPlace = list[list[int]]  # by series and seat
_SOURCES = [
    files("referee.results.luck") / f"{name}.py" for name in ("playouts", "positions", "weighing")
]
_ESTIMATOR = sha256(b"".join(source.read_bytes() for source in _SOURCES)).digest() + ENGINE_DIGEST


def key_of(dealt: Dealt) -> bytes:
    parts = dealt.rules.as_sent(), dealt.rules.players, dealt.deals, dealt.hands
    return sha256(_ESTIMATOR + msgspec.msgpack.encode(parts)).digest()


class Cache:
    """If it cannot be read or written, luck is just worked out again."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def get(self, key: bytes) -> ByPlace | None:
        with suppress(sqlite3.Error, msgspec.DecodeError):
            for (luck,) in self._database.execute("SELECT luck FROM luck WHERE key = ?", [key]):
                return msgspec.json.decode(str(luck), type=ByPlace)
        return None

    def put(self, key: bytes, luck: ByPlace) -> None:
        with suppress(sqlite3.Error):
            self._database.execute("REPLACE INTO luck VALUES (?, ?)", (key, str(luck)))

    def luck_of(self, dealt: Dealt) -> ByPlace:
        """It is worked out in this process, unless it is known."""
        if not (luck := self.get(key := key_of(dealt))):
            self.put(key, luck := luck_of_match(dealt))
        return luck


@contextmanager
def open_cache() -> Iterator[Cache]:
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(cache_folder() / "luck.db", isolation_level=None)
    except (OSError, sqlite3.Error):
        database = sqlite3.connect(":memory:")
    with closing(database):
        with suppress(sqlite3.Error):
            database.execute("PRAGMA synchronous = OFF")
            database.execute("CREATE TABLE IF NOT EXISTS luck (key BLOB PRIMARY KEY, luck TEXT)")
        yield Cache(database)
