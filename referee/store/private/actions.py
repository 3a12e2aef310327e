"""Who on the staff did what. `site/staff_changes.py` has the kinds, and their sentences."""

import json
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from referee.store.private.database import Database, add_entry, require_settled
from referee.store.reader import open_results


class Action(NamedTuple):
    kind: str
    entry: str | None = None
    # Forgetting leaves these, but for an announcement's text, so they hold nothing of a person.
    values: Mapping[str, Any] = {}
    reason: str = ""


class Recorded(NamedTuple):
    at: float
    by: str
    action: Action


class Actions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def record(self, by: str, *actions: Action, mark: str | None = None) -> None:
        """With a `mark`, they count only once a change has been applied with that mark."""
        with self._database.transaction() as database:
            for kind, entry, values, reason in actions:
                if entry is not None:
                    require_settled(database, entry)
                    database.execute("INSERT OR IGNORE INTO names VALUES (?)", (entry,))
                row = time.time(), by, kind, entry, json.dumps(values), mark
                added = database.execute("INSERT INTO actions VALUES (NULL, ?,?,?,?,?,?)", row)
                if entry is not None and reason:
                    add_entry(database, entry, invited=False)
                    given = added.lastrowid, entry, reason
                    database.execute("INSERT INTO reasons VALUES (?, ?, ?)", given)

    def typed(self) -> list[tuple[str, str]]:
        """Every reason that is kept, after its entry."""
        return self._database.read("SELECT entry, reason FROM reasons")

    def reword(self, change: Callable[[str], str]) -> None:
        """Changes all free text: the reasons, the notes and the announcements."""
        with self._database.transaction() as database:
            database.create_function("reworded", 1, change)
            database.execute("UPDATE reasons SET reason = reworded(reason)")
            database.execute("UPDATE announcements SET text = reworded(text)")
            database.execute(
                "UPDATE actions SET fields ="
                " json_set(fields, '$.text', reworded(json_extract(fields, '$.text')))"
                " WHERE kind IN ('note', 'announcement')"
            )

    def erase_reasons(self, reasons: Iterable[str]) -> None:
        for reason in reasons:
            self._database.write("DELETE FROM reasons WHERE reason = ?", reason)

    def taken(self) -> list[Recorded]:
        """Those that took effect, oldest first."""
        return self._taken("1")

    def reasons(self) -> dict[tuple[str | None, str], str]:
        """By entry and status, the reason that came with the latest status that the staff gave."""
        latest = {one.action.entry: one.action for one in self._taken("kind = 'status'")}
        return {(entry, one.values["status"]): one.reason for entry, one in latest.items()}

    def _taken(self, which: str) -> list[Recorded]:
        found = self._database.read(
            "SELECT at, who, kind, actions.entry, fields, coalesce(reason, ''), mark"
            f" FROM actions LEFT JOIN reasons ON action = id WHERE {which} ORDER BY id"
        )
        applied: set[str] = set()
        if any(mark for *_, mark in found):
            with open_results(self._database.results) as results:
                applied = results.marks()
        return [
            Recorded(at, by, Action(kind, entry, json.loads(values), reason))
            for at, by, kind, entry, values, reason, mark in found
            if mark is None or mark in applied
        ]
