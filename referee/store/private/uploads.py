"""What the entrants have handed in."""

import os
import secrets
import shutil
import time
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

from referee.bots import folders
from referee.bots.archives.names import stored_name
from referee.store.private.database import Database, add_entry, require_entry, sync_folder

State = Literal["waiting", "rejected", "accepted"]
_KEPT = 2  # of an entrant's accepted uploads, even when room is short


class Upload(NamedTuple):
    id: int
    name: str
    label: str  # what its sender called the file
    file: str  # within the private folder
    size: int  # 0 once the file has been deleted
    at: float
    state: State
    reason: str | None  # why it was rejected, or how it faulted although it was accepted
    output: str
    digest: str = ""  # of the version that it is, once it has been accepted
    line: int | None = None  # of its file, at which it failed or faulted


class UploadTally(NamedTuple):
    uploads: int
    at: float  # this, the state and the start of the reason are the latest upload's
    state: State
    reason: str | None
    rejections: int  # since the last that was accepted


class StoredUploads:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, name: str) -> list[Upload]:
        return self._uploads("name = ?", name)

    def get(self, number: int) -> Upload | None:
        return next(iter(self._uploads("id = ?", str(number))), None)

    def upload_tallies(self) -> dict[str, UploadTally]:
        """For each entry that has handed anything in. No upload's output is read."""
        tallying = """
            SELECT name, uploads, at, state,
                CASE state WHEN 'rejected' THEN substr(reason, 1, 200) END, (
                SELECT count(*) FROM uploads
                WHERE name = own AND id > accepted AND +state = 'rejected'
            )
            FROM (
                SELECT name AS own, count(*) AS uploads, max(id) AS latest,
                    max(CASE state WHEN 'accepted' THEN id ELSE 0 END) AS accepted
                FROM uploads GROUP BY name
            ) JOIN uploads ON id = latest
        """
        return {name: UploadTally(*rest) for name, *rest in self._database.read(tallying)}

    def uploaders(self) -> dict[str, set[str]]:
        """The ids of those who handed in each entry's uploads.

        An upload counts as everybody's in its entry unless one of them is known to have sent it.
        """
        found: dict[str, set[str]] = {}
        for name, person in self._database.read(
            """
            SELECT DISTINCT name, people.id
            FROM (SELECT DISTINCT name, sender FROM uploads) JOIN people ON entry = name
            WHERE people.id = sender
                OR NOT EXISTS (SELECT 1 FROM people WHERE id = sender AND entry = name)
            """
        ):
            found.setdefault(name, set()).add(person)
        return found

    def waiting(self) -> list[Upload]:
        return self._uploads("state = 'waiting'")

    def playing(self) -> list[Upload]:
        """Each entrant's latest that was accepted."""
        # It steps from name to name, since GROUP BY would read every upload ever.
        latest = """
            WITH RECURSIVE entrants (own) AS (
                SELECT min(name) FROM uploads UNION ALL
                SELECT (SELECT min(name) FROM uploads WHERE name > own)
                FROM entrants WHERE own IS NOT NULL
            )
            SELECT (SELECT max(id) FROM uploads WHERE name = own AND +state = 'accepted')
            FROM entrants
        """
        return self._uploads(f"id IN ({latest})")

    def path_of(self, upload: Upload) -> Path:
        return self._database.folder / upload.file

    def add(
        self,
        name: str,
        label: str,
        contents: BinaryIO,
        *,
        by_link: bool = False,
        at: float = 0,
        sender: str = "",
    ) -> int:
        """It is on the disk when this returns. One that came `by_link` may raise `EntryGone`.

        `at` is when it arrived, if that was before now. `sender` is an id on the roster.
        """
        self._database.ensure()
        with self._database.adding("uploads"):
            return self._add(name, label, contents, by_link, at or time.time(), sender)

    def remove_strays(self) -> None:
        """The folders that have no row: a forgotten entry's, and any that a kill has left."""
        with self._database.adding("uploads"):
            kept = {self.path_of(one).parent for one in self._uploads("1")}
            for folder in {*self._database.folder.glob("uploads/*")} - kept:
                folders.remove(folder)

    def accept(self, upload: Upload, digest: str) -> None:
        self._decide(upload._replace(state="accepted", digest=digest))

    def reject(
        self, upload: Upload, reason: str, output: str = "", line: int | None = None
    ) -> None:
        self._decide(upload._replace(state="rejected", reason=reason, output=output, line=line))

    def make_room(self, name: str, most: int) -> bool:
        """Deletes the entrant's old files, rejected ones first, until theirs take at most this."""
        kept = [one for one in self.of(name) if one.size]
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
            return shutil.disk_usage(self._database.folder).free >= wanted

        if is_free():
            return True
        for old in self._uploads("state = 'rejected' AND size > 0"):
            self._delete(old)
            if is_free():
                return True
        return False

    def _add(
        self, name: str, label: str, contents: BinaryIO, by_link: bool, at: float, sender: str
    ) -> int:
        file = Path("uploads", secrets.token_hex(8), stored_name(label, contents))
        path = self._database.folder / file
        try:
            path.parent.mkdir(parents=True)
            with path.open("xb") as kept:
                shutil.copyfileobj(contents, kept)
                kept.flush()
                os.fsync(kept.fileno())
            path.chmod(0o644)  # whatever the umask, since a sandboxed bot may be another user
            for folder in path.parents[:3]:
                sync_folder(folder)
            with self._database.transaction() as database:
                (require_entry if by_link else add_entry)(database, name)
                row = name, label, file.as_posix(), path.stat().st_size, at, sender
                adding = (
                    "INSERT INTO uploads (name, label, file, size, at, sender)"
                    " VALUES (?,?,?,?,?, (SELECT id FROM people WHERE id = ?))"
                )
                return database.execute(adding, row).lastrowid or 0
        except BaseException:
            shutil.rmtree(path.parent, ignore_errors=True)
            raise

    def _decide(self, one: Upload) -> None:
        deciding = "UPDATE uploads SET state = ?, reason = ?, output = ?, digest = ?, line = ?"
        values = one.state, one.reason, one.output, one.digest, one.line, one.id
        self._database.write(f"{deciding} WHERE id = ? AND state = 'waiting'", *values)

    def _delete(self, upload: Upload) -> None:
        shutil.rmtree(self.path_of(upload).parent, ignore_errors=True)
        self._database.write("UPDATE uploads SET size = 0 WHERE id = ?", upload.id)

    def _uploads(self, which: str, *values: str) -> list[Upload]:
        columns = ", ".join(Upload._fields)
        query = f"SELECT {columns} FROM uploads WHERE {which} ORDER BY id"
        return [*map(Upload._make, self._database.read(query, *values))]
