"""What the entrants have handed in."""

import os
import secrets
import shutil
import time
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

from referee.entries.archives.names import stored_name
from referee.store.inbox.database import InboxDatabase, InboxTable, sync_folder

State = Literal["waiting", "rejected", "accepted"]
_KEPT = 2  # of an entrant's accepted uploads, even when room is short


class Submission(NamedTuple):
    id: int
    name: str
    label: str  # what its sender called the file
    file: str  # within the inbox
    size: int  # 0 once the file has been deleted
    at: float
    state: State
    reason: str | None
    output: str


class Submissions(InboxDatabase):
    TABLES = (
        InboxTable(
            "submissions",
            {
                "id": "INTEGER PRIMARY KEY",
                "name": "TEXT",
                "label": "TEXT",
                "file": "TEXT",
                "size": "INTEGER",
                "at": "REAL",
                "state": "TEXT DEFAULT 'waiting'",
                "reason": "TEXT",
                "output": "TEXT DEFAULT ''",
            },
            indexes=(("by_name", "name"), ("by_state", "state")),
        ),
    )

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
        file = Path("uploads", secrets.token_hex(8), stored_name(label, contents))
        path = self.folder / file
        try:
            path.parent.mkdir()
            with path.open("xb") as kept:
                shutil.copyfileobj(contents, kept)
                kept.flush()
                os.fsync(kept.fileno())
            path.chmod(0o644)  # whatever the umask, since a confined bot may be another user
            sync_folder(path.parent)
            sync_folder(path.parent.parent)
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
        columns = ", ".join(Submission._fields)
        rows = self._read(f"SELECT {columns} FROM submissions WHERE {which} ORDER BY id", *values)
        return [*map(Submission._make, rows)]
