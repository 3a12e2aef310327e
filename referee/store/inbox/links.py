"""The people who are invited, and their links."""

import secrets
from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from referee.store.inbox.database import InboxDatabase, InboxTable


class Invitation(NamedTuple):
    name: str
    url: str  # the site's public address, if it was given
    link: str  # the hash of its token, by which a session names it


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
            rows = [(name, hashed(token), url) for name, token in tokens.items()]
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
        return self.holder_of_link(hashed(token))

    def holder_of_link(self, link: str) -> Invitation | None:
        """None once it has been revoked or replaced."""
        rows = self._read("SELECT name, url, hash FROM invitations WHERE hash = ?", link)
        return Invitation._make(rows[0]) if rows else None


def hashed(token: str) -> str:
    """A token is too long to guess, so its hash needs no salt and need not be slow."""
    return sha256(token.encode(errors="replace")).hexdigest()
