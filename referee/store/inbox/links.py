"""The people who are invited, and their links."""

import secrets
from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from referee.store.inbox.database import InboxDatabase, InboxTable


class Invitation(NamedTuple):
    name: str
    url: str  # the site's public address, if it was given


class Links(InboxDatabase):
    TABLES = (
        InboxTable(
            "invitations", {"name": "TEXT PRIMARY KEY", "hash": "TEXT UNIQUE", "url": "TEXT"}
        ),
    )

    def invite(self, names: Iterable[str], url: str) -> dict[str, str]:
        """Each name's new token, which replaces any other."""
        tokens = {name: secrets.token_hex(24) for name in names}
        with self._open() as database:
            rows = [(name, _hash(token), url) for name, token in tokens.items()]
            database.executemany(
                "REPLACE INTO invitations (name, hash, url) VALUES (?, ?, ?)", rows
            )
        return tokens

    def revoke(self, names: Iterable[str]) -> None:
        with self._open() as database:
            rows = [(name,) for name in names]
            database.executemany("UPDATE invitations SET hash = NULL WHERE name = ?", rows)

    def names(self) -> list[str]:
        """All who were ever invited."""
        return [str(name) for (name,) in self._read("SELECT name FROM invitations")]

    def holder_of(self, token: str) -> Invitation | None:
        rows = self._read("SELECT name, url FROM invitations WHERE hash = ?", _hash(token))
        return Invitation._make(rows[0]) if rows else None


def _hash(token: str) -> str:
    """A token is too long to guess, so its hash needs no salt and need not be slow."""
    return sha256(token.encode(errors="replace")).hexdigest()
