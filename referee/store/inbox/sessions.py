"""Which browsers are signed in.

A session belongs to a link, and works only while that link does. Only a hash of its secret is kept.
"""

import secrets
import time

from referee.store.inbox.database import InboxDatabase, InboxTable
from referee.store.inbox.links import hashed

SESSION_HOURS = 8
_MOST = 20  # for one link. One more ends the oldest


class StoredSessions(InboxDatabase):
    TABLES = (InboxTable("sessions", {"hash": "TEXT PRIMARY KEY", "link": "TEXT", "ends": "REAL"}),)

    def start_session(self, link: str) -> str:
        """Returns its secret."""
        secret, now = secrets.token_hex(24), time.time()
        older = "SELECT hash FROM sessions WHERE link = ? ORDER BY ends DESC LIMIT -1 OFFSET ?"
        with self._open(wake=False) as database:
            ending = f"DELETE FROM sessions WHERE ends <= ? OR hash IN ({older})"
            database.execute(ending, (now, link, _MOST - 1))
            row = hashed(secret), link, now + SESSION_HOURS * 3600
            database.execute("INSERT INTO sessions (hash, link, ends) VALUES (?, ?, ?)", row)
        return secret

    def link_of_session(self, secret: str) -> str | None:
        query = "SELECT link FROM sessions WHERE hash = ? AND ends > ?"
        rows = self._read(query, hashed(secret), time.time())
        return rows[0][0] if rows else None

    def end_session(self, secret: str) -> None:
        if self.link_of_session(secret):  # so that a stranger cannot make us write
            with self._open(wake=False) as database:
                database.execute("DELETE FROM sessions WHERE hash = ?", (hashed(secret),))


class MemorySessions:
    """The same, for a site that may write nothing. Threads share it, so each step is atomic."""

    def __init__(self) -> None:
        self._sessions: dict[str, tuple[str, float]] = {}

    def start_session(self, link: str) -> str:
        secret = secrets.token_hex(24)
        self._sessions[hashed(secret)] = link, time.time() + SESSION_HOURS * 3600
        own = [key for key, (owner, _) in self._sessions.copy().items() if owner == link]
        for key in own[:-_MOST]:
            self._sessions.pop(key, None)
        return secret

    def link_of_session(self, secret: str) -> str | None:
        link, ends = self._sessions.get(hashed(secret), (None, 0))
        return link if ends > time.time() else None

    def end_session(self, secret: str) -> None:
        self._sessions.pop(hashed(secret), None)
