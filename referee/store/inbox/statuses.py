"""What the staff have decided about single entries: who is out, and who has longer."""

from datetime import datetime
from typing import Literal

from referee.store.inbox.actions import add_action
from referee.store.inbox.database import InboxDatabase, InboxTable
from referee.store.inbox.settings import ask_for_round, end_final_if_open

OutStatus = Literal["withdrawn", "disqualified"]
_VERBS = {"withdrawn": "Withdrew", "disqualified": "Disqualified", "playing": "Reinstated"}


class Statuses(InboxDatabase):
    TABLES = (
        InboxTable("statuses", {"name": "TEXT PRIMARY KEY", "status": "TEXT", "reason": "TEXT"}),
        InboxTable("extensions", {"name": "TEXT PRIMARY KEY", "until": "TEXT"}),
    )

    def statuses(self) -> dict[str, tuple[OutStatus, str]]:
        """Each entry that is out, with its status and the reason."""
        rows = self._read("SELECT name, status, reason FROM statuses ORDER BY name")
        return {name: (status, reason) for name, status, reason in rows}

    def set_status(
        self, name: str, status: OutStatus | Literal["playing"], reason: str, by: str = ""
    ) -> None:
        """With `by`, it is recorded as that person's action."""
        with self._open() as database:
            if status == "playing":
                database.execute("DELETE FROM statuses WHERE name = ?", (name,))
            else:
                storing = "REPLACE INTO statuses (name, status, reason) VALUES (?, ?, ?)"
                database.execute(storing, (name, status, reason))
            # Forgetting an entry erases what follows its name and a colon.
            add_action(database, by, f"{_VERBS[status]} {name}" + (reason and f": {reason}"))
            ask_for_round(database)

    def extensions(self) -> dict[str, datetime]:
        rows = self._read("SELECT name, until FROM extensions ORDER BY name")
        return {name: datetime.fromisoformat(until) for name, until in rows}

    def set_extension(
        self, name: str, until: datetime | None, by: str = "", what: str = ""
    ) -> None:
        with self._open() as database:
            if until:
                storing = "REPLACE INTO extensions (name, until) VALUES (?, ?)"
                database.execute(storing, (name, until.isoformat()))
                end_final_if_open(database, until)
            else:
                database.execute("DELETE FROM extensions WHERE name = ?", (name,))
            add_action(database, by, what)
