"""The links that open the site: an entry's, a person's on the roster, the staff's, and sign-up."""

import secrets
import sqlite3
from collections.abc import Callable, Iterable
from hashlib import sha256
from typing import NamedTuple

from referee.store.inbox.database import InboxDatabase, InboxTable


class Invitation(NamedTuple):
    name: str  # the entry's, or the staff member's
    url: str  # the site's public address, if it was given
    link: str  # the hash of its token, by which a session names it
    person: str = ""  # the id on the roster, if it is the link of a row there
    staff: bool = False


class SignUp(NamedTuple):
    code: str  # its hash
    places: int
    taken: int


class Links(InboxDatabase):
    TABLES = (
        # Every entry has a row here, though one from the roster has no link of its own.
        InboxTable(
            "invitations", {"name": "TEXT PRIMARY KEY", "hash": "TEXT UNIQUE", "url": "TEXT"}
        ),
        InboxTable("staff", {"name": "TEXT PRIMARY KEY", "hash": "TEXT UNIQUE"}),
        InboxTable("sign_up", {"code": "TEXT", "places": "INTEGER", "taken": "INTEGER"}),
    )

    def invite(self, names: Iterable[str], url: str) -> dict[str, str]:
        """Each name's new token, which replaces any other."""
        with self._open() as database:
            return _invite(database, names, url)

    def revoke(self, names: Iterable[str]) -> None:
        """Every link to these entries, also those of people on the roster."""
        with self._open() as database:
            rows = [(name,) for name in names]
            database.executemany("UPDATE invitations SET hash = NULL WHERE name = ?", rows)
            database.executemany("UPDATE people SET hash = NULL WHERE entry = ?", rows)

    def names(self) -> list[str]:
        """All entries that were ever invited."""
        return [str(name) for (name,) in self._read("SELECT name FROM invitations")]

    def linked_names(self) -> set[str]:
        """The entries with a link of their own that works."""
        return {name for (name,) in self._read("SELECT name FROM invitations WHERE hash NOT NULL")}

    def invite_staff(self, names: Iterable[str]) -> dict[str, str]:
        tokens = {name: new_token() for name in names}
        with self._open() as database:
            rows = [(name, hashed(token)) for name, token in tokens.items()]
            database.executemany("REPLACE INTO staff (name, hash) VALUES (?, ?)", rows)
        return tokens

    def revoke_staff(self, names: Iterable[str]) -> None:
        with self._open() as database:
            database.executemany("DELETE FROM staff WHERE name = ?", [(name,) for name in names])

    def staff_names(self) -> list[str]:
        """Those whose links work."""
        return [str(name) for (name,) in self._read("SELECT name FROM staff ORDER BY name")]

    def open_sign_up(self, places: int) -> str:
        """Returns the code, which replaces any other. With no places there is none."""
        code = secrets.token_hex(12) if places else ""
        with self._open() as database:
            database.execute("DELETE FROM sign_up")
            if places:
                database.execute("INSERT INTO sign_up VALUES (?, ?, 0)", (hashed(code), places))
        return code

    def sign_up(self) -> SignUp | None:
        rows = self._read("SELECT code, places, taken FROM sign_up")
        return SignUp._make(rows[0]) if rows else None

    def take_place(self, code: str, name: str, check: Callable[[list[str]], None]) -> str | None:
        """Returns the token, or None if the code has no place left.

        `check` is given the entries' names while nobody can add one, and may raise.
        """
        with self._open() as database:
            taking = "UPDATE sign_up SET taken = taken + 1 WHERE code = ? AND taken < places"
            if not database.execute(taking, (hashed(code),)).rowcount:
                return None
            check([one for (one,) in database.execute("SELECT name FROM invitations")])
            return _invite(database, [name], "")[name]

    def holder_of(self, token: str) -> Invitation | None:
        return self.holder_of_link(hashed(token))

    def holder_of_link(self, link: str) -> Invitation | None:
        """None once it has been revoked or replaced."""
        query = """
            SELECT name, url, '', 0 FROM invitations WHERE hash = ?
            UNION ALL SELECT entry, '', id, 0 FROM people WHERE hash = ?
            UNION ALL SELECT name, '', '', 1 FROM staff WHERE hash = ?
        """
        for name, url, person, staff in self._read(query, link, link, link):
            return Invitation(name, url, link, person, bool(staff))
        return None


def _invite(database: sqlite3.Connection, names: Iterable[str], url: str) -> dict[str, str]:
    tokens = {name: new_token() for name in names}
    rows = [(name, hashed(token), url) for name, token in tokens.items()]
    database.executemany("REPLACE INTO invitations (name, hash, url) VALUES (?, ?, ?)", rows)
    return tokens


def new_token() -> str:
    return secrets.token_hex(24)


def hashed(token: str) -> str:
    """A token is too long to guess, so its hash needs no salt and need not be slow."""
    return sha256(token.encode(errors="replace")).hexdigest()
