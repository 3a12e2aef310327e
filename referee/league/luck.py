"""Works out the luck of matches on all cores, and keeps it in a cache apart from their file.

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
from referee.league.context import Context
from referee.league.match import MatchJob
from referee.results.luck.adjusted import Luck, luck_in, require_scores, with_luck
from referee.results.luck.playouts import ENGINE_DIGEST
from referee.results.luck.weighing import Dealt, dealt_in, luck_of_match
from referee.store.connection import Damaged
from referee.store.reader import Results
from referee.store.records import PlayedMatch

ByPlace = list[list[int]]  # by series and seat
_SOURCES = [
    files("referee.results.luck") / f"{name}.py" for name in ("playouts", "positions", "weighing")
]
_ESTIMATOR = sha256(b"".join(source.read_bytes() for source in _SOURCES)).digest() + ENGINE_DIGEST


def luck_of(results: Results, context: Context) -> Luck:
    require_scores(results.plan.rules)
    summaries = list(results.summaries())
    with _open_cache() as cache, context.pool() as pool:
        keys = [_key(dealt_in(results, one.match)) for one in summaries]
        known = {key: kept for key in keys if (kept := cache.get(key))}
        lacking = {key: one for key, one in zip(keys, summaries, strict=True) if key not in known}
        context.watcher.stage("Measuring luck", len(lacking))
        work = ((key, dealt_in(results, one.match)) for key, one in lacking.items())
        for key, luck in pool.map(_weigh, work):
            if isinstance(luck, Damaged):
                raise Damaged(f"match {lacking[key].match.id}: {luck}")
            cache.put(key, known.setdefault(key, luck))
            context.watcher.advance()
    return Luck(results, [with_luck(s, known[key]) for s, key in zip(summaries, keys, strict=True)])


def weighed(job: MatchJob, played: PlayedMatch) -> PlayedMatch:
    if luck_in(played.summary):
        return played
    dealt = Dealt(job.rules, job.limits, job.deals, played.hands)
    luck = luck_of_match(dealt)
    with _open_cache() as cache:
        cache.put(_key(dealt), luck)
    return played._replace(summary=with_luck(played.summary, luck))


def _weigh(job: tuple[bytes, Dealt]) -> tuple[bytes, ByPlace | Damaged]:
    try:
        return job[0], luck_of_match(job[1])
    except Damaged as error:
        return job[0], error


def _key(dealt: Dealt) -> bytes:
    parts = dealt.rules.as_sent(), dealt.rules.players, dealt.deals, dealt.hands
    return sha256(_ESTIMATOR + msgspec.msgpack.encode(parts)).digest()


class _Cache:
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


@contextmanager
def _open_cache() -> Iterator[_Cache]:
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(cache_folder() / "luck.db", isolation_level=None)
    except (OSError, sqlite3.Error):
        database = sqlite3.connect(":memory:")
    with closing(database):
        with suppress(sqlite3.Error):
            database.execute("PRAGMA synchronous = OFF")
            database.execute("CREATE TABLE IF NOT EXISTS luck (key BLOB PRIMARY KEY, luck TEXT)")
        yield _Cache(database)
