"""Writes a results file, one transaction a match: a match is there whole, or not at all.

While any round is in play the file is in SQLite's WAL mode, in which no reader holds up a writer.
On a disk where that mode cannot work, readers and the writer take turns.
"""

import os
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from referee.bots.versions.fingerprints import Version
from referee.bots.versions.sources import Written
from referee.errors import CannotContinue
from referee.game.faults import Fault
from referee.schedule.plan import Plan
from referee.store import files, round_rows, schema, upgrading
from referee.store.connection import (
    blaming_the_file,
    connect,
    format_of,
    is_busy,
    patiently,
    side_files,
)
from referee.store.erasing import erase_entry
from referee.store.records import PlayedMatch, StoredSummary
from referee.store.schema import as_json

LOG_BYTES_A_BOT = 4 * 1024 * 1024  # compressed, in one round
_LOG_FULL = b"[later output is not kept: the limit for one bot in one round is 4 MiB]\n"
_SEAL_SECONDS = 2
_NO_FAULT = vars(Fault("out", ""))


class Moved(CannotContinue):
    """The results file is no longer where it was opened."""


class Writer:
    def __init__(
        self, path: Path, database: sqlite3.Connection, notice: Callable[[str], None]
    ) -> None:
        self._path, self._database, self._notice = path, database, notice
        self._place, self._identity = path.resolve(), path.stat()
        self._begun = False
        self._logged: dict[tuple[int, int], int] = {}  # bytes, by entry and round

    def store(self, matches: Sequence[PlayedMatch]) -> None:
        with self._transaction() as database:
            schema.put_seatings(database, [played.summary.match for played in matches])
            for played in matches:
                self._insert(played)

    def revise(
        self, plan: Plan, versions: Iterable[Version] = (), written: Mapping[str, Written] = {}
    ) -> None:
        """Opens the plan's round or replaces its plan, and likewise for the rest."""
        with self._transaction() as database:
            schema.put_versions(database, versions)
            schema.put_written(database, written)
            round_rows.put_round(database, plan)

    def complete(self, plan: Plan) -> None:
        with self._transaction() as database:
            round_rows.close_latest(database, plan.round)
        self.seal()

    def erase(self, entries: Iterable[int], tick: Callable[[], None]) -> None:
        """The file is then written anew, so that nothing stays in its free space or its log."""
        with self._transaction() as database:
            for entry in entries:
                erase_entry(database, entry)
        self._database.set_progress_handler(tick, 100_000)
        try:
            self._wait("VACUUM")
            self._wait("PRAGMA wal_checkpoint(TRUNCATE)")
        except sqlite3.DatabaseError as error:
            raise CannotContinue(f"could not write {self._path}: {error}") from None
        self.seal()

    def seal(self) -> None:
        """Leaves one file that can be sent alone, or says why not."""
        self._begun = False
        try:
            patiently(lambda: self._run("PRAGMA journal_mode = DELETE"), _SEAL_SECONDS)
        except sqlite3.DatabaseError as error:
            if not is_busy(error):
                raise CannotContinue(f"could not write {self._path}: {error}") from None
            self._notice(
                f"Another program is reading {self._path}, so part of it may still be in "
                f"{self._path.name}-wal. Close that program and run `referee resume` on the "
                "results before you send or move them."
            )

    def _begin_writing(self) -> None:
        """Nothing changes the file before this, so it keeps its format until it must grow."""
        with blaming_the_file(self._path):
            version = patiently(lambda: format_of(self._database, self._path))
        if version < schema.VERSION:
            with self._atomically() as database:
                upgrading.migrate(database, version)
        if files.wal_works(self._path):
            self._wait("PRAGMA journal_mode = WAL")
        self._run("PRAGMA wal_autocheckpoint = 1")  # so that the file alone is seldom behind
        self._begun = True

    def _insert(self, played: PlayedMatch) -> None:
        database, match = self._database, played.summary.match
        put_play(database, played)
        round_rows.count_match(database, match)
        for entry, log in zip(match.entries, played.logs, strict=True):
            if log and (used := self._logged_by(entry, match.round)) < LOG_BYTES_A_BOT:
                packed = zlib.compress(log)
                if used + len(packed) >= LOG_BYTES_A_BOT:
                    packed = zlib.compress(log + b"\n" + _LOG_FULL)
                self._logged[entry, match.round] += len(packed)
                database.execute("INSERT INTO logs VALUES (?, ?, ?)", (entry, match.id, packed))

    def _logged_by(self, entry: int, number: int) -> int:
        if (entry, number) not in self._logged:
            first = "SELECT json_extract(plan, '$.first_match') FROM rounds WHERE number = ?2"
            (self._logged[entry, number],) = self._database.execute(
                "SELECT coalesce(sum(length(log)), 0) FROM logs JOIN seatings USING (match)"
                f" WHERE bot = ?1 AND logs.match >= ({first}) AND round = ?2",
                (entry, number),
            ).fetchall()[0]
        return self._logged[entry, number]

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            self._require_unmoved()
            if not self._begun:
                self._begin_writing()
            with self._atomically() as database:
                yield database
        except sqlite3.DatabaseError as error:
            raise CannotContinue(f"could not write {self._path}: {error}") from None

    @contextmanager
    def _atomically(self) -> Iterator[sqlite3.Connection]:
        with self._database as database:
            self._wait("BEGIN EXCLUSIVE")
            yield database

    def _require_unmoved(self) -> None:
        with suppress(OSError):
            if os.path.samestat(self._place.stat(), self._identity):
                return
        # SQLite would go on with a log under the old name, which the moved file never finds.
        with suppress(sqlite3.DatabaseError, OSError):
            busy, *_ = self._run("PRAGMA wal_checkpoint(TRUNCATE)")[0]
            for file in [] if busy else side_files(self._place):
                file.unlink(missing_ok=True)
        raise Moved(
            f"{self._path} was moved, replaced or deleted during the run. It holds the matches "
            "stored until then: run `referee resume` on it where it is now"
        )

    def _wait(self, statement: str) -> list[tuple[int, int]]:
        said = f"Waiting for another program to let go of {self._path}"
        return patiently(partial(self._run, statement), float("inf"), partial(self._notice, said))

    def _run(self, statement: str) -> list[tuple[int, int]]:
        return self._database.execute(statement).fetchall()


def create(
    path: Path, plan: Plan, versions: Iterable[Version], written: Mapping[str, Written] = {}
) -> None:
    """Hold `files.sole_writer` for this, and for `open_writer`."""

    def fill(database: sqlite3.Connection) -> None:
        schema.put_versions(database, versions)
        schema.put_written(database, written)
        round_rows.put_round(database, plan)
        database.commit()
        if files.wal_works(path):  # now, since later a reader could prevent it
            database.execute("PRAGMA journal_mode = WAL")

    files.create(path, fill)


@contextmanager
def open_writer(path: Path, notice: Callable[[str], None]) -> Iterator[Writer]:
    with blaming_the_file(path):
        database = connect(path)
    with closing(database):
        yield Writer(path, database, notice)


def put_play(database: sqlite3.Connection, played: PlayedMatch) -> None:
    """A match's summary, hands and faults."""
    match, seats, series = played.summary
    totals = [(one.hands, one.totals, one.won, one.faults) for one in series]
    summary = as_json(StoredSummary(match.id, seats, totals))
    database.execute("INSERT INTO matches (id, summary) VALUES (?, ?)", (match.id, summary))
    database.executemany(f"INSERT INTO hands VALUES ({match.id:d}{', ?' * 9})", played.hands)
    database.executemany(
        "INSERT INTO faults VALUES (?, ?, ?, ?, ?, ?)",
        [(match.id, *found[:-1], _in_short(found.fault)) for found in played.faults],
    )


def _in_short(fault: Fault) -> str:
    filled = {key: value for key, value in vars(fault).items() if value != _NO_FAULT[key]}
    return as_json({"kind": fault.kind, "detail": fault.detail} | filled)
