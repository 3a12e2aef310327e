"""Who is invited to a league, and what they have handed in. It lies in the private folder.

The server adds uploads, a checker settles them, and `update` reads the accepted ones. Every
change wakes a running site, whichever process makes it.
"""

import os
import re
import secrets
import shutil
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

from referee.entries.archives.layout import archive_suffix
from referee.entries.versions.files import private_folder
from referee.errors import CannotContinue
from referee.store.reader import Results

State = Literal["waiting", "rejected", "accepted"]
_SCHEMA = """
CREATE TABLE IF NOT EXISTS invitations (name TEXT PRIMARY KEY, hash TEXT UNIQUE, url TEXT);
CREATE TABLE IF NOT EXISTS submissions (
    id INTEGER PRIMARY KEY, name TEXT, label TEXT, file TEXT, size INTEGER, at REAL,
    state TEXT DEFAULT 'waiting', reason TEXT, output TEXT DEFAULT ''
);
CREATE INDEX IF NOT EXISTS by_name ON submissions (name);
CREATE INDEX IF NOT EXISTS by_state ON submissions (state);
"""
_KEPT = 2  # of an entrant's accepted uploads, even when room is short


class Invitation(NamedTuple):
    name: str
    url: str  # the site's public address, if it was given


class Submission(NamedTuple):
    id: int
    name: str
    label: str  # what its sender called the file. It is only ever shown
    file: str  # within the inbox
    size: int  # 0 once the file has been deleted
    at: float
    state: State
    reason: str | None
    output: str


class Inbox:
    def __init__(self, results: Results) -> None:
        # By when it began, so that a new league of the same name does not inherit the entrants.
        self.league = re.sub(r"\D", "", results.rounds[min(results.rounds)].started)[:14]
        self.folder = private_folder(results.path) / f"inbox-{self.league}"
        self._file = self.folder / "inbox.db"
        self._pipe = self.folder / "changes.fifo"

    def prepare(self) -> None:
        """Before anything is written."""
        self.folder.parent.mkdir(0o700, exist_ok=True)
        (self.folder / "uploads").mkdir(0o700, parents=True, exist_ok=True)
        with self._open("rwc") as database:
            database.executescript(_SCHEMA)
        for folder in (self.folder.parent, self.folder.parent.parent):
            _sync(folder)

    @contextmanager
    def changes(self) -> Iterator[int]:
        """A descriptor that has bytes to read after any change. It is for one site at a time."""
        try:
            self._pipe.unlink(missing_ok=True)
            os.mkfifo(self._pipe, 0o600)
            pipe = os.open(self._pipe, os.O_RDWR)  # as a writer too, so that it never ends
        except OSError as error:
            raise CannotContinue(
                f"could not make the pipe {self._pipe}: {error.strerror}"
            ) from None
        try:
            yield pipe
        finally:
            os.close(pipe)
            with suppress(OSError):
                self._pipe.unlink()

    def wake_site(self) -> None:
        """Does nothing if no site is running, or if it has yet to read of earlier changes."""
        with suppress(OSError):
            if self._pipe.is_fifo():
                with open(os.open(self._pipe, os.O_WRONLY | os.O_NONBLOCK), "wb", 0) as pipe:
                    pipe.write(b"\n")

    def invite(self, names: Iterable[str], url: str) -> dict[str, str]:
        """Each name's new token, which replaces any other."""
        tokens = {name: secrets.token_hex(24) for name in names}
        with self._open() as database:
            rows = [(name, _hash(token), url) for name, token in tokens.items()]
            database.executemany("REPLACE INTO invitations VALUES (?, ?, ?)", rows)
        return tokens

    def revoke(self, names: Iterable[str]) -> None:
        with self._open() as database:
            rows = [(name,) for name in names]
            database.executemany("UPDATE invitations SET hash = NULL WHERE name = ?", rows)

    def names(self) -> list[str]:
        """All who were ever invited."""
        return [str(name) for (name,) in self._read("SELECT name FROM invitations")]

    def holder_of(self, token: str) -> Invitation | None:
        rows = self._read("SELECT name, url FROM invitations WHERE hash = ?", _hash(token))
        return Invitation._make(rows[0]) if rows else None

    def submissions(self, name: str) -> list[Submission]:
        return self._submissions("name = ?", name)

    def waiting(self) -> list[Submission]:
        return self._submissions("state = 'waiting'")

    def playing(self) -> list[Submission]:
        """Each entrant's latest that was accepted."""
        # It steps from name to name, since GROUP BY would read every upload ever.
        latest = """
            WITH RECURSIVE entrants (own) AS (
                SELECT min(name) FROM submissions UNION ALL
                SELECT (SELECT min(name) FROM submissions WHERE name > own)
                FROM entrants WHERE own IS NOT NULL
            )
            SELECT (SELECT max(id) FROM submissions WHERE name = own AND +state = 'accepted')
            FROM entrants
        """
        return self._submissions(f"id IN ({latest})")

    def path_of(self, submission: Submission) -> Path:
        return self.folder / submission.file

    def add(self, name: str, label: str, contents: BinaryIO) -> int:
        """It is on the disk when this returns."""
        suffix = archive_suffix(label) or ".py" * label.lower().endswith(".py")
        file = Path("uploads", secrets.token_hex(8), f"bot{suffix}")
        path = self.folder / file
        try:
            path.parent.mkdir()
            with path.open("xb") as kept:
                shutil.copyfileobj(contents, kept)
                kept.flush()
                os.fsync(kept.fileno())
            path.chmod(0o644)  # whatever the umask, since a confined bot may be another user
            _sync(path.parent)
            _sync(path.parent.parent)
            with self._open() as database:
                row = name, label, file.as_posix(), path.stat().st_size, time.time()
                adding = "INSERT INTO submissions (name, label, file, size, at) VALUES (?,?,?,?,?)"
                return database.execute(adding, row).lastrowid or 0
        except BaseException:
            shutil.rmtree(path.parent, ignore_errors=True)
            raise

    def accept(self, submission: Submission) -> None:
        self._settle(submission, "accepted", None, "")

    def reject(self, submission: Submission, reason: str, output: str = "") -> None:
        if self._settle(submission, "rejected", reason, output):
            self._delete(submission)

    def make_room(self, name: str, most: int) -> bool:
        """Deletes the entrant's oldest accepted files until all of theirs take at most this."""
        kept = [one for one in self.submissions(name) if one.size]
        size = sum(one.size for one in kept)
        for old in [one for one in kept if one.state == "accepted"][:-_KEPT]:
            if size > most:
                self._delete(old)
                size -= old.size
        return size <= most

    def _settle(self, one: Submission, state: State, reason: str | None, output: str) -> bool:
        with self._open() as database:
            settling = "UPDATE submissions SET state = ?, reason = ?, output = ?"
            values = state, reason, output, one.id
            done = database.execute(f"{settling} WHERE id = ? AND state = 'waiting'", values)
            return bool(done.rowcount)

    def _delete(self, submission: Submission) -> None:
        shutil.rmtree(self.path_of(submission).parent, ignore_errors=True)
        with self._open() as database:
            database.execute("UPDATE submissions SET size = 0 WHERE id = ?", (submission.id,))

    def _submissions(self, which: str, *values: str) -> list[Submission]:
        rows = self._read(f"SELECT * FROM submissions WHERE {which} ORDER BY id", *values)
        return [*map(Submission._make, rows)]

    def _read(self, query: str, *values: str) -> list[tuple[object, ...]]:
        if not os.path.exists(self._file):
            return []
        with self._open() as database:
            made = database.execute("SELECT 1 FROM sqlite_master WHERE name = 'by_state'")
            return database.execute(query, values).fetchall() if made.fetchall() else []

    @contextmanager
    def _open(self, mode: str = "rw") -> Iterator[sqlite3.Connection]:
        """One transaction."""
        try:
            database = sqlite3.connect(f"{self._file.as_uri()}?mode={mode}", 30, uri=True)
            with closing(database), database:
                database.execute("PRAGMA synchronous = EXTRA")
                yield database
                changed = database.total_changes
        except sqlite3.DatabaseError as error:
            raise CannotContinue(f"could not use {self._file}: {error}") from None
        if changed:
            self.wake_site()


def _hash(token: str) -> str:
    """A token is too long to guess, so its hash needs no salt and need not be slow."""
    return sha256(token.encode(errors="replace")).hexdigest()


def _sync(folder: Path) -> None:
    if os.name == "posix":
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
