"""Writes a results file. Each event and each match is one transaction, so it is whole or absent.

Any process may apply a change, but only the one that holds `files.sole_writer` plays. While it
does, the file is in SQLite's WAL mode, in which no reader holds up a writer. On a disk where that
mode cannot work, readers and writers take turns.
"""

import os
import sqlite3
import sys
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from math import inf
from pathlib import Path

from referee.errors import CannotContinue
from referee.game.faults import Fault
from referee.schedule.measures import luck_in
from referee.store import files, migrations, signature
from referee.store.connection import (
    blaming_the_file,
    connect,
    is_busy,
    patiently,
    recognise,
    side_files,
)
from referee.store.events import LeagueEvent, put_event
from referee.store.records import PlayedMatch, StoredSummary
from referee.store.schema import Recap, as_json

LOG_BYTES_AN_ENTRY = 4 * 1024 * 1024  # compressed
_SEAL_SECONDS = 2
_NO_FAULT = vars(Fault("out", ""))


class Moved(CannotContinue):
    """The results file is no longer where it was opened."""


class Writer:
    def __init__(self, path: Path, notice: Callable[[str], None], patience: float) -> None:
        self.path = path
        self._notice, self._patience = notice, patience
        self._place, self._identity = path.resolve(), path.stat()
        self._connection: sqlite3.Connection | None = None
        self._migrated = self._playing = False
        self._logged: dict[int, int] = {}  # at least the bytes that each entry's logs take

    def close(self) -> None:
        """It opens the file again if it is used again."""
        if self._connection:
            _OPEN.discard(self)
            self._connection.close()
            self._connection = None

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """The first one brings the file up to this release's format."""
        with self._trouble_named():
            self._require_unmoved()
            while not self._migrated:
                with self._atomically() as database, blaming_the_file(self.path):
                    self._migrated = not migrations.migrate(self.path, database)
            with self._atomically() as database:
                yield database

    def latest_event(self) -> int:
        """It is cheap enough to ask between any two matches."""
        if not self._migrated:
            with self.transaction():
                pass
        with self._trouble_named():
            self._require_unmoved()
            return self._wait("SELECT max(id) FROM events")[0][0]

    def convert(self) -> bool:
        """Says whether the file was of an older format. If so, its private folder has moved."""
        before = self._database.total_changes
        with self.transaction():
            pass
        return self._database.total_changes != before

    def begin_play(self) -> None:
        """Call `seal` when there is nothing left to play."""
        if self._playing:
            return
        with self.transaction():
            pass
        with self._trouble_named():
            if files.wal_works(self.path):
                self._wait("PRAGMA journal_mode = WAL")
        self._playing = True
        self._logged.clear()

    def store(self, matches: Sequence[PlayedMatch]) -> list[PlayedMatch]:
        """Returns those that were still wanted. One that was dropped meanwhile leaves no trace."""
        self.begin_play()
        with self.transaction() as database:
            taking = "DELETE FROM queue WHERE match = ?"
            wanted = [m for m in matches if database.execute(taking, [m.summary.match.id]).rowcount]
            for played in wanted:
                match = played.summary.match
                put_play(database, played)
                counting = "UPDATE rounds SET stored = stored + 1 WHERE number = ?"
                database.execute(counting, (match.round,))
                for entry, log in zip(match.entries, played.logs, strict=True):
                    if log:
                        self._put_log(entry, match.id, zlib.compress(log))
        return wanted

    def note_recap(self, number: int, recap: Recap) -> None:
        with self.transaction() as database:
            noting = "UPDATE rounds SET recap = ? WHERE number = ?"
            database.execute(noting, (as_json(recap), number))

    def compact(self, tick: Callable[[], None] = lambda: None) -> None:
        """Writes the file anew, so that nothing erased stays in its free space or its log.

        Raises `InUse` while a reader keeps the old pages alive.
        """
        self._database.set_progress_handler(tick, 100_000)
        try:
            with self._trouble_named():
                self._empty_log()  # first too, or each try would add a whole copy to the log
                self._wait("VACUUM")
                self._empty_log()
        finally:
            self._database.set_progress_handler(None, 0)

    def seal(self) -> None:
        """Leaves one file that can be sent alone, or says why not."""
        self._playing = False
        try:
            patiently(lambda: self._run("PRAGMA journal_mode = DELETE"), _SEAL_SECONDS)
        except sqlite3.DatabaseError as error:
            if not is_busy(error):
                raise CannotContinue(f"could not write {self.path}: {error}") from None
            self._notice(
                f"Another program is reading {self.path}, so part of it may still be in "
                f"{self.path.name}-wal. Close that program and run `referee resume` on the "
                "results before you send or move them."
            )

    @property
    def _database(self) -> sqlite3.Connection:
        if not self._connection:
            with blaming_the_file(self.path):
                self._connection = connect(self._place, to_write=True)
            _OPEN.add(self)
            self._run("PRAGMA wal_autocheckpoint = 1")  # so that the file alone is seldom behind
        return self._connection

    def _empty_log(self) -> None:
        """SQLite tells of a reader in this statement's answer, and not by an error."""
        until = time.monotonic() + _SEAL_SECONDS
        while self._wait("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            if time.monotonic() > until:
                raise files.InUse(f"another program is reading {self.path}; close it")
            time.sleep(0.01)

    def _put_log(self, entry: int, match: int, packed: bytes) -> None:
        """An entry's oldest logs make room, whichever of its versions wrote them.

        Those from before a freeze stay until it ends. Their author can see them, so a bot could
        tell its later scores by how many of them it pushed out.
        """
        database = self._database
        database.execute("INSERT INTO logs VALUES (?, ?, ?)", (entry, match, packed))
        self._logged[entry] = self._logged.get(entry, LOG_BYTES_AN_ENTRY) + len(packed)
        if self._logged[entry] <= LOG_BYTES_AN_ENTRY:
            return
        newest_first = database.execute(
            "SELECT match, length(log) FROM logs JOIN summaries ON id = match"
            " WHERE bot = ? AND finished > coalesce((SELECT finished FROM events WHERE id ="
            "  (SELECT json_extract(state, '$.freeze') FROM events ORDER BY id DESC LIMIT 1)), -1)"
            " ORDER BY finished DESC",
            (entry,),
        ).fetchall()
        used = sum(size for _, size in newest_first)
        # Some room is made at once, so that not every later match has to read these sizes.
        most = used if used <= LOG_BYTES_AN_ENTRY else LOG_BYTES_AN_ENTRY * 15 // 16
        while used > most:
            oldest, size = newest_first.pop()
            database.execute("DELETE FROM logs WHERE (bot, match) = (?, ?)", (entry, oldest))
            used -= size
        self._logged[entry] = used

    @contextmanager
    def _trouble_named(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            self._logged.clear()  # since what it counted has been rolled back
            raise CannotContinue(f"could not write {self.path}: {error}") from None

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
            busy = not self._connection or self._run("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]
            for file in [] if busy else side_files(self._place):
                file.unlink(missing_ok=True)
        raise Moved(
            f"{self.path} was moved, replaced or deleted during the run. It holds the matches "
            "stored until then: run `referee resume` on it where it is now"
        )

    def _wait(self, statement: str) -> list[tuple[int, int]]:
        said = f"Waiting for another program to let go of {self.path}"
        return patiently(partial(self._run, statement), self._patience, partial(self._notice, said))

    def _run(self, statement: str) -> list[tuple[int, int]]:
        return self._database.execute(statement).fetchall()


def _close_all() -> None:
    """A worker that inherited a connection would believe that it held that connection's locks."""
    for output in list(_OPEN):
        output.close()


_OPEN: set[Writer] = set()
if sys.platform != "win32":
    os.register_at_fork(before=_close_all)


def create(path: Path, first: LeagueEvent) -> None:
    """Hold `files.sole_writer` meanwhile."""

    def fill(database: sqlite3.Connection) -> None:
        put_event(database, first)
        signature.sign(database)
        database.commit()
        if first.blocks and files.wal_works(path):  # now, since later a reader could prevent it
            database.execute("PRAGMA journal_mode = WAL")

    files.create(path, fill)


@contextmanager
def open_writer(
    path: Path, notice: Callable[[str], None] = lambda _: None, patience: float = inf
) -> Iterator[Writer]:
    """`patience` is how many seconds it waits for another program to let go of the file."""
    recognise(path)
    with closing(Writer(path, notice, patience)) as output:
        yield output


def put_play(database: sqlite3.Connection, played: PlayedMatch) -> None:
    """A match's summary, hands and faults."""
    match, seats, series, seconds = played.summary
    totals = [(one.hands, one.totals, one.won, one.faults) for one in series]
    summary = as_json(StoredSummary(match.id, seats, totals, round(seconds, 3), luck_in(series)))
    database.execute("INSERT INTO summaries (id, summary) VALUES (?, ?)", (match.id, summary))
    database.executemany(f"INSERT INTO hands VALUES ({match.id:d}{', ?' * 9})", played.hands)
    database.executemany(
        "INSERT INTO faults VALUES (?, ?, ?, ?, ?, ?)",
        [(match.id, *found[:-1], _in_short(found.fault)) for found in played.faults],
    )


def _in_short(fault: Fault) -> str:
    filled = {key: value for key, value in vars(fault).items() if value != _NO_FAULT[key]}
    return as_json({"kind": fault.kind, "detail": fault.detail} | filled)
