"""The entrants' trials. Each has a folder, for its file while it waits and then for its answer."""

import secrets
import shutil
import time
from collections import Counter
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

from referee.bots import folders
from referee.bots.archives.names import stored_name
from referee.store.private.database import Database, require_entry

# `broken` is by trouble on the organiser's side, and `cleared` has lost its folder to newer ones.
# One that is `replaced` was stopped by its entrant's next, and its folder is a stray.
TrialState = Literal["waiting", "answered", "broken", "cleared", "replaced"]
KEPT_TRIALS = 20  # of one entrant's
KEPT_HOURS = 24


class Rival(NamedTuple):
    """Whom a challenge is against. It has no name, so renaming and forgetting need not find it."""

    entry: int  # its id in the results
    version: int  # that was playing when the challenge was made


class Trial(NamedTuple):
    id: int
    name: str
    folder: str  # within the private folder
    file: str  # within its folder
    against: str | Rival
    at: float
    state: TrialState


class StoredTrials:
    def __init__(self, database: Database) -> None:
        self._database = database

    def trial(self, number: int) -> Trial | None:
        return next(iter(self._trials("id = ?", number)), None)

    def trials_of(self, name: str) -> list[Trial]:
        return self._trials("name = ? ORDER BY id", name)

    def waiting_trials(self) -> list[Trial]:
        """Next first. Entrants take turns: when one's trial ends, their next goes to the back."""
        ended = "SELECT max(ended) FROM trials AS own WHERE own.name = trials.name"
        earlier, turns = Counter[str](), []
        for one in self._trials(f"state = 'waiting' ORDER BY max(at, ({ended})), id"):
            turns.append((earlier[one.name], one))
            earlier[one.name] += 1
        return [one for _, one in sorted(turns, key=lambda turn: turn[0])]

    def entrants_waiting(self) -> int:
        return len(self._database.read("SELECT DISTINCT name FROM trials WHERE state = 'waiting'"))

    def rivals_waiting(self) -> set[Rival]:
        return {one.against for one in self.waiting_trials() if isinstance(one.against, Rival)}

    def add_trial(
        self, name: str, label: str, contents: BinaryIO, against: str | Rival, replaces: int = 0
    ) -> int:
        """Raises `EntryGone` unless the entry is still here. Only a waiting trial of the same
        entry's can be replaced.
        """
        self._database.ensure()
        with self._database.adding("trials"):
            return self._add(name, label, contents, against, replaces)

    def end_trial(self, trial: Trial, state: Literal["answered", "broken"]) -> None:
        """Only its answer is kept, and only while it is among its entrant's latest."""
        with self._database.transaction() as database:
            ending = "UPDATE trials SET state = ?, ended = ? WHERE id = ? AND state != 'replaced'"
            unwanted = not database.execute(ending, (state, time.time(), trial.id)).rowcount
            answered = "SELECT id, folder FROM trials WHERE name = ? AND +state = 'answered'"
            old = database.execute(f"{answered} ORDER BY id", (trial.name,)).fetchall()
            old = old[:-KEPT_TRIALS]
            clearing = "UPDATE trials SET state = 'cleared' WHERE id = ?"
            database.executemany(clearing, [(number,) for number, _ in old])
        own = self._database.folder / trial.folder
        spent = [own] if unwanted or state == "broken" else [*filter(Path.is_dir, own.glob("*"))]
        for folder in (*spent, *(self._database.folder / folder for _, folder in old)):
            folders.remove(folder)

    def clear_old_trials(self, now: float) -> None:
        """Also removes any folder that a crash has left with no trial."""
        old = "state != 'waiting' AND at < ?", now - KEPT_HOURS * 3600
        if self._trials(*old):
            self._database.write(f"DELETE FROM trials WHERE {old[0]}", old[1])
        if (self._database.folder / "trials").exists():
            self.remove_strays()

    def remove_strays(self) -> None:
        """The folders that have no trial: a forgotten entry's, a replaced trial's, and any that a
        kill has left.
        """
        with self._database.adding("trials"):
            live = self._trials("state IN ('waiting', 'answered')")
            kept = {self._database.folder / one.folder for one in live}
            for folder in {*self._database.folder.glob("trials/*")} - kept:
                folders.remove(folder)

    def _add(
        self, name: str, label: str, contents: BinaryIO, against: str | Rival, replaces: int
    ) -> int:
        folder, file = f"trials/{secrets.token_hex(8)}", f"bot/{stored_name(label, contents)}"
        path = self._database.folder / folder / file
        try:
            path.parent.mkdir(parents=True)
            with path.open("xb") as kept:
                shutil.copyfileobj(contents, kept)
            path.chmod(0o644)  # whatever the umask, since a sandboxed bot may be another user
            with self._database.transaction() as database:
                require_entry(database, name)
                database.execute(
                    "UPDATE trials SET state = 'replaced'"
                    " WHERE id = ? AND name = ? AND state = 'waiting'",
                    (replaces, name),
                )
                adding = (
                    "INSERT INTO trials (name, folder, file, at, against, rival, version)"
                    " VALUES (?,?,?,?,?,?,?)"
                )
                whom = ("", *against) if isinstance(against, Rival) else (against, None, None)
                row = name, folder, file, time.time(), *whom
                return database.execute(adding, row).lastrowid or 0
        except BaseException:
            folders.remove(self._database.folder / folder)
            raise

    def _trials(self, which: str, *values: object) -> list[Trial]:
        rows = self._database.read(
            f"SELECT {', '.join(Trial._fields)}, rival, version FROM trials WHERE {which}", *values
        )
        return [
            Trial(*row)._replace(against=Rival(rival, version)) if version else Trial(*row)
            for *row, rival, version in rows
        ]
