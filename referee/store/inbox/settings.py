"""The site's settings that outlast a restart, each a text under a name."""

from datetime import UTC, datetime
from typing import Literal

import msgspec

from referee.store.inbox.database import InboxDatabase, InboxTable

_STORE = "REPLACE INTO settings (name, value) VALUES (?, ?)"


class FinalRound(msgspec.Struct, frozen=True):
    """A final that the staff asked for."""

    places: int  # to settle
    state: Literal["waiting", "playing", "done"] = "waiting"
    after: int | None = None  # the last round before it, noted before its own is opened


class StoredSettings(InboxDatabase):
    TABLES = (InboxTable("settings", {"name": "TEXT PRIMARY KEY", "value": "TEXT"}),)

    def setting(self, name: str) -> str | None:
        rows = self._read("SELECT value FROM settings WHERE name = ?", name)
        return rows[0][0] if rows else None

    def store_settings(self, **values: str | None) -> None:
        """All of them or none."""
        with self._open() as database:
            database.executemany(_STORE, values.items())

    def public_url(self) -> str:
        return self.setting("url") or ""

    def deadline(self) -> datetime | None:
        stored = self.setting("until")
        return datetime.fromisoformat(stored) if stored else None

    def set_deadline(self, until: datetime | None) -> None:
        self.store_settings(until=_as_text(until))

    def follow_until_flag(self, until: datetime | None) -> None:
        """The same flag as last time does nothing, so that a restart undoes no later change."""
        if (text := _as_text(until)) != self.setting("until_flag"):
            self.store_settings(until=text, until_flag=text)

    def final(self) -> FinalRound | None:
        """None if none was asked for, or if uploads have been opened again since."""
        stored = self.setting("final")
        return msgspec.json.decode(stored, type=FinalRound) if stored else None


def _as_text(time: datetime | None) -> str:
    return time.astimezone(UTC).isoformat() if time else ""
