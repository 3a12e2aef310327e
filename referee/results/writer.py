"""Writes a results file, one transaction a match: a match is there whole, or not at all."""

import re
import secrets
import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from referee import __version__
from referee.errors import BadInput, CannotContinue
from referee.results import schema
from referee.tournament.plan import Plan
from referee.tournament.record import Played

LOG_BYTES_A_BOT = 4 * 1024 * 1024  # compressed, over the whole run
_LOG_FULL = b"[later output is not kept: the limit for one bot in one run is 4 MiB]\n"


class Writer:
    def __init__(self, path: Path, database: sqlite3.Connection) -> None:
        self._path = path
        self._database = database
        sizes = database.execute("SELECT bot, sum(length(log)) FROM logs GROUP BY bot")
        self._logged: Counter[int] = Counter(dict(sizes.fetchall()))

    def store(self, matches: Sequence[Played], *, complete: bool) -> None:
        with self._transaction() as database:
            for played in matches:
                self._insert(played)
            database.execute(
                "UPDATE progress SET matches = matches + ?, complete = ?", (len(matches), complete)
            )

    def revise(self, plan: Plan) -> None:
        with self._transaction() as database:
            database.execute("UPDATE run SET plan = ?", (_json(plan),))

    def _insert(self, played: Played) -> None:
        database, match = self._database, played.summary.id
        database.execute(
            "INSERT INTO matches (id, summary) VALUES (?, ?)", (match, _json(played.summary))
        )
        database.executemany(f"INSERT INTO hands VALUES ({match:d}{', ?' * 9})", played.hands)
        database.executemany(
            "INSERT INTO faults VALUES (?, ?, ?, ?, ?, ?)",
            [(match, f.series, f.number, f.seat, f.at, _json(f.fault)) for f in played.faults],
        )
        for seat, log in zip(played.summary.seats, played.logs, strict=True):
            if log and self._logged[seat.bot] < LOG_BYTES_A_BOT:
                packed = zlib.compress(log)
                if self._logged[seat.bot] + len(packed) >= LOG_BYTES_A_BOT:
                    packed = zlib.compress(log + b"\n" + _LOG_FULL)
                self._logged[seat.bot] += len(packed)
                database.execute("INSERT INTO logs VALUES (?, ?, ?)", (seat.bot, match, packed))

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._database as database:
                database.execute("BEGIN IMMEDIATE")
                yield database
        except sqlite3.DatabaseError as error:
            raise CannotContinue(f"could not write {self._path}: {error}") from None


def new_path(name: str) -> Path:
    slug = re.sub("[^a-z0-9]+", "-", name.lower())[:30].strip("-") or "run"
    return Path("results", f"{slug}-{datetime.now():%Y%m%d-%H%M}-{secrets.token_hex(2)}.db")


def check_unused(path: Path) -> None:
    """Refuses a path for new results before any time is spent on builds."""
    try:
        if path.is_symlink() or path.exists():
            raise BadInput(f"{path}: already exists, and is never overwritten; choose another")
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None


def create(path: Path, plan: Plan) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(exist_ok=False)
    except OSError as error:
        check_unused(path)
        raise BadInput(f"{path}: cannot be created: {error.strerror}") from None
    try:
        with closing(schema.connect(path)) as database:
            database.executescript(f"BEGIN; {schema.SCHEMA}")
            run = _json(plan), __version__, datetime.now(UTC).isoformat(timespec="seconds")
            database.execute("INSERT INTO run VALUES (?, ?, ?)", run)
            database.execute("INSERT INTO progress VALUES (0, 0)")
            database.commit()
    except BaseException as error:
        path.unlink()
        if isinstance(error, sqlite3.OperationalError):
            raise CannotContinue(f"could not write {path}: {error}") from None
        raise


@contextmanager
def open_writer(path: Path) -> Iterator[Writer]:
    schema.recognise(path)
    with _sole_writer(path), closing(schema.connect(path)) as database:
        try:
            writer = Writer(path, database)
        except sqlite3.DatabaseError as error:
            raise BadInput(f"{path}: damaged: {error}") from None
        yield writer


@contextmanager
def _sole_writer(path: Path) -> Iterator[None]:
    """The lock is on a file beside the results, which must stay open to readers.

    It is SQLite's own, so it works on every system and ends with its process.
    """
    file = Path(f"{path.resolve()}.lock")
    try:
        lock = sqlite3.connect(file, timeout=0, isolation_level=None)
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise BadInput(f"{path}: another referee is writing it") from None
        raise BadInput(f"{path}: cannot make {file.name} beside it: {error}") from None
    try:
        yield
    finally:
        lock.close()
        with suppress(OSError):
            if not file.stat().st_size:  # else it is someone else's
                file.unlink()


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
