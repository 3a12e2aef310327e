"""What the entrants have handed in."""

import os
import secrets
import shutil
import time
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

from referee.bots.archives.names import stored_name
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


class UploadTally(NamedTuple):
    uploads: int
    at: float  # this, the state and the start of the reason are the latest upload's
    state: State
    reason: str | None
    rejections: int  # since the last that was accepted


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

    def submission(self, number: int) -> Submission | None:
        return next(iter(self._submissions("id = ?", str(number))), None)

    def upload_tallies(self) -> dict[str, UploadTally]:
        """For each entry that has handed anything in. No upload's output is read."""
        tallying = """
            SELECT name, uploads, at, state, substr(reason, 1, 200), (
                SELECT count(*) FROM submissions
                WHERE name = own AND id > accepted AND +state = 'rejected'
            )
            FROM (
                SELECT name AS own, count(*) AS uploads, max(id) AS latest,
                    max(CASE state WHEN 'accepted' THEN id ELSE 0 END) AS accepted
                FROM submissions GROUP BY name
            ) JOIN submissions ON id = latest
        """
        return {name: UploadTally(*rest) for name, *rest in self._read(tallying)}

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
        self._settle(submission, "rejected", reason, output)

    def make_room(self, name: str, most: int) -> bool:
        """Deletes the entrant's old files, rejected ones first, until theirs take at most this."""
        kept = [one for one in self.submissions(name) if one.size]
        size = sum(one.size for one in kept)
        rejected = [one for one in kept if one.state == "rejected"]
        for old in rejected + [one for one in kept if one.state == "accepted"][:-_KEPT]:
            if size > most:
                self._delete(old)
                size -= old.size
        return size <= most

    def free_disk(self, wanted: int) -> bool:
        """Deletes anybody's oldest rejected files until this many bytes are free, if it can."""

        def is_free() -> bool:
            return shutil.disk_usage(self.folder).free >= wanted

        if is_free():
            return True
        for old in self._submissions("state = 'rejected' AND size > 0"):
            self._delete(old)
            if is_free():
                return True
        return False

    def _settle(self, one: Submission, state: State, reason: str | None, output: str) -> None:
        with self._open() as database:
            settling = "UPDATE submissions SET state = ?, reason = ?, output = ?"
            values = state, reason, output, one.id
            database.execute(f"{settling} WHERE id = ? AND state = 'waiting'", values)

    def _delete(self, submission: Submission) -> None:
        shutil.rmtree(self.path_of(submission).parent, ignore_errors=True)
        with self._open() as database:
            database.execute("UPDATE submissions SET size = 0 WHERE id = ?", (submission.id,))

    def _submissions(self, which: str, *values: str) -> list[Submission]:
        columns = ", ".join(Submission._fields)
        rows = self._read(f"SELECT {columns} FROM submissions WHERE {which} ORDER BY id", *values)
        return [*map(Submission._make, rows)]
