"""What the staff have decided about single entries: who is out, and who has longer."""

from datetime import datetime
from typing import Literal

from referee.store.inbox.database import InboxDatabase, InboxTable

OutStatus = Literal["withdrawn", "disqualified"]


class Statuses(InboxDatabase):
    TABLES = (
        InboxTable("statuses", {"name": "TEXT PRIMARY KEY", "status": "TEXT", "reason": "TEXT"}),
        InboxTable("extensions", {"name": "TEXT PRIMARY KEY", "until": "TEXT"}),
    )

    def statuses(self) -> dict[str, tuple[OutStatus, str]]:
        """Each entry that is out, with its status and the reason."""
        rows = self._read("SELECT name, status, reason FROM statuses ORDER BY name")
        return {name: (status, reason) for name, status, reason in rows}

    def set_status(self, name: str, status: OutStatus | Literal["playing"], reason: str) -> None:
        with self._open() as database:
            if status == "playing":
                database.execute("DELETE FROM statuses WHERE name = ?", (name,))
            else:
                storing = "REPLACE INTO statuses (name, status, reason) VALUES (?, ?, ?)"
                database.execute(storing, (name, status, reason))

    def extensions(self) -> dict[str, datetime]:
        rows = self._read("SELECT name, until FROM extensions ORDER BY name")
        return {name: datetime.fromisoformat(until) for name, until in rows}

    def set_extension(self, name: str, until: datetime | None) -> None:
        with self._open() as database:
            if until:
                storing = "REPLACE INTO extensions (name, until) VALUES (?, ?)"
                database.execute(storing, (name, until.isoformat()))
            else:
                database.execute("DELETE FROM extensions WHERE name = ?", (name,))
