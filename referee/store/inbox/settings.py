"""The site's settings that outlast a restart, each a text under a name."""

from referee.store.inbox.database import InboxDatabase, InboxTable

_STORE = "REPLACE INTO settings (name, value) VALUES (?, ?)"


class StoredSettings(InboxDatabase):
    TABLES = (InboxTable("settings", {"name": "TEXT PRIMARY KEY", "value": "TEXT"}),)

    def setting(self, name: str) -> str | None:
        rows = self._read("SELECT value FROM settings WHERE name = ?", name)
        return rows[0][0] if rows else None

    def store_settings(self, **values: str | None) -> None:
        """All of them or none."""
        with self._open() as database:
            database.executemany(_STORE, values.items())
