"""The site's settings that outlast a restart, each a text under a name."""

import secrets
from datetime import UTC, datetime
from sqlite3 import Connection
from typing import Literal

import msgspec

from referee.store.inbox.actions import add_action
from referee.store.inbox.database import InboxDatabase, InboxTable

_STORE = "REPLACE INTO settings (name, value) VALUES (?, ?)"
_END_FINAL = "DELETE FROM settings WHERE name = 'final'"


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

    def set_deadline(self, until: datetime | None, by: str = "", what: str = "") -> None:
        """With `by`, it is recorded as that person's action."""
        with self._open() as database:
            database.execute(_STORE, ("until", _as_text(until)))
            end_final_if_open(database, until)
            add_action(database, by, what)

    def follow_until_flag(self, until: datetime | None) -> None:
        """The same flag as last time does nothing, so that a restart undoes no later change."""
        if (text := _as_text(until)) != self.setting("until_flag"):
            with self._open() as database:
                database.executemany(_STORE, [("until", text), ("until_flag", text)])
                end_final_if_open(database, until)

    def final(self) -> FinalRound | None:
        """None if none was asked for, or if uploads have been opened again since."""
        stored = self.setting("final")
        return msgspec.json.decode(stored, type=FinalRound) if stored else None

    def ask_for_final(self, places: int, until: datetime | None, by: str, what: str) -> None:
        """`until` has passed. With none, the deadline becomes this moment."""
        with self._open() as database:
            database.execute(_STORE, ("final", _encoded(FinalRound(places))))
            database.execute(_STORE, ("until", _as_text(until or datetime.now(UTC))))
            add_action(database, by, what)
            ask_for_round(database)

    def advance_final(self, was: FinalRound, now: FinalRound) -> None:
        self._swap("final", _encoded(was), _encoded(now))

    def approved_settings(self) -> str | None:
        """What the staff have agreed to, until the player has put it in force."""
        return self.setting("approved")

    def approve_settings(self, encoded: str, by: str, what: str, *, replays: bool) -> None:
        with self._open() as database:
            database.execute(_STORE, ("approved", encoded))
            if replays:  # so the final's hands will no longer count
                database.execute(_END_FINAL)
            add_action(database, by, what)
            ask_for_round(database)

    def clear_approved(self, encoded: str) -> None:
        self._swap("approved", encoded, None)

    def round_request(self) -> str | None:
        """It is different after each change by the staff that the player must act on."""
        return self.setting("round_request")

    def _swap(self, name: str, was: str, now: str | None) -> None:
        """Does nothing if the staff have changed it meanwhile."""
        with self._open() as database:
            swapping = "UPDATE settings SET value = ? WHERE name = ? AND value = ?"
            database.execute(swapping, (now, name, was))


def ask_for_round(database: Connection) -> None:
    database.execute(_STORE, ("round_request", secrets.token_hex(8)))


def end_final_if_open(database: Connection, until: datetime | None) -> None:
    """A final stands only while nobody may upload."""
    if until is None or until > datetime.now(UTC):
        database.execute(_END_FINAL)


def _encoded(final: FinalRound) -> str:
    return msgspec.json.encode(final).decode()


def _as_text(time: datetime | None) -> str:
    return time.astimezone(UTC).isoformat() if time else ""
