"""The links that open the site, and the browsers that they have signed in.

A link is an entry's, a person's on the roster, or a staff member's. A session belongs to a link,
and ends with it. Only hashes of their secrets are kept.
"""

import secrets
import time
from collections.abc import Iterable
from hashlib import sha256
from typing import Literal, NamedTuple

from referee.store.private.database import Database, add_entry

SESSION_HOURS = 8
_MOST_SESSIONS = 20  # for one link. One more ends the oldest
_Holder = Literal["entry", "person", "staff"]


class Invitation(NamedTuple):
    name: str  # the entry's, or the staff member's
    link: str  # the hash of its token, by which a session names it
    person: str = ""  # the id on the roster, if it is the link of a row there
    staff: bool = False


class SignUp(NamedTuple):
    code: str  # its hash
    places: int
    taken: int


class Links:
    """A method that returns tokens ends the earlier links of the same holders."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def invite(self, names: Iterable[str]) -> dict[str, str]:
        with self._database.transaction() as database:
            for name in (names := list(names)):
                add_entry(database, name)
            return self._give("entry", names)

    def invite_people(self, ids: Iterable[str]) -> dict[str, str]:
        return self._give("person", ids)

    def invite_staff(self, names: Iterable[str]) -> dict[str, str]:
        return self._give("staff", names)

    def revoke(self, names: Iterable[str]) -> None:
        """Every link to these entries, also those of people on the roster."""
        theirs = "entry = ?1 OR person IN (SELECT id FROM people WHERE people.entry = ?1)"
        self._end(theirs, names)

    def revoke_people(self, ids: Iterable[str]) -> None:
        self._end("person = ?", ids)

    def revoke_staff(self, names: Iterable[str]) -> None:
        self._end("staff = ?", names)

    def names(self) -> list[str]:
        """All entries that were invited and not forgotten, also those of the roster."""
        return self._names("SELECT name FROM entries WHERE invited ORDER BY rowid")

    def linked_names(self) -> set[str]:
        """The entries with a link of their own that works."""
        return set(self._names("SELECT entry FROM links WHERE entry NOT NULL"))

    def staff_names(self) -> list[str]:
        """Those whose links work."""
        return self._names("SELECT staff FROM links WHERE staff NOT NULL ORDER BY staff")

    def open_sign_up(self, places: int) -> str:
        """Returns the code, which replaces any other. With no places there is none."""
        code = secrets.token_hex(12) if places else ""
        with self._database.transaction() as database:
            database.execute("DELETE FROM sign_up")
            if places:
                database.execute("INSERT INTO sign_up VALUES (?, ?, 0)", (hashed(code), places))
        return code

    def sign_up(self) -> SignUp | None:
        found = self._database.read("SELECT code, places, taken FROM sign_up")
        return SignUp._make(found[0]) if found else None

    def take_place(self, name: str) -> str:
        """Returns the token of an entry that has signed up."""
        with self._database.transaction() as database:
            database.execute("UPDATE sign_up SET taken = taken + 1")
            return self.invite([name])[name]

    def holder_of(self, token: str) -> Invitation | None:
        return self.holder_of_link(hashed(token))

    def holder_of_link(self, link: str) -> Invitation | None:
        """None once it has been revoked or replaced."""
        for name, person, staff in self._database.read(
            "SELECT coalesce(links.entry, people.entry, staff), person, staff NOT NULL"
            " FROM links LEFT JOIN people ON id = person WHERE hash = ?",
            link,
        ):
            return Invitation(name, link, person or "", bool(staff))
        return None

    def _give(self, holder: _Holder, names: Iterable[str]) -> dict[str, str]:
        tokens = {name: secrets.token_hex(24) for name in names}
        with self._database.transaction() as database:
            self._end(f"{holder} = ?", tokens)
            rows = [(hashed(token), name) for name, token in tokens.items()]
            database.executemany(f"INSERT INTO links (hash, {holder}) VALUES (?, ?)", rows)
        return tokens

    def _end(self, which: str, names: Iterable[str]) -> None:
        with self._database.transaction() as database:
            database.executemany(f"DELETE FROM links WHERE {which}", [(one,) for one in names])

    def _names(self, query: str) -> list[str]:
        return [name for (name,) in self._database.read(query)]


class Sessions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def start_session(self, link: str) -> str:
        """Returns its secret, which opens nothing if the link has just been revoked."""
        secret, now = secrets.token_hex(24), time.time()
        older = "SELECT hash FROM sessions WHERE link = ? ORDER BY ends DESC LIMIT -1 OFFSET ?"
        with self._database.transaction() as database:
            ending = f"DELETE FROM sessions WHERE ends <= ? OR hash IN ({older})"
            database.execute(ending, (now, link, _MOST_SESSIONS - 1))
            starting = "INSERT INTO sessions SELECT ?, hash, ? FROM links WHERE hash = ?"
            database.execute(starting, (hashed(secret), now + SESSION_HOURS * 3600, link))
        return secret

    def link_of_session(self, secret: str) -> str | None:
        query = "SELECT link FROM sessions WHERE hash = ? AND ends > ?"
        found = self._database.read(query, hashed(secret), time.time())
        return found[0][0] if found else None

    def end_session(self, secret: str) -> None:
        if self.link_of_session(secret):  # so that a stranger cannot make us write
            self._database.write("DELETE FROM sessions WHERE hash = ?", hashed(secret))


class MemorySessions:
    """The same, for a site that may write nothing. Threads share it, so each step is atomic."""

    def __init__(self) -> None:
        self._sessions: dict[str, tuple[str, float]] = {}

    def start_session(self, link: str) -> str:
        secret = secrets.token_hex(24)
        self._sessions[hashed(secret)] = link, time.time() + SESSION_HOURS * 3600
        own = [key for key, (owner, _) in self._sessions.copy().items() if owner == link]
        for key in own[:-_MOST_SESSIONS]:
            self._sessions.pop(key, None)
        return secret

    def link_of_session(self, secret: str) -> str | None:
        link, ends = self._sessions.get(hashed(secret), (None, 0))
        return link if ends > time.time() else None

    def end_session(self, secret: str) -> None:
        self._sessions.pop(hashed(secret), None)


def hashed(token: str) -> str:
    """A token is too long to guess, so its hash needs no salt and need not be slow."""
    return sha256(token.encode(errors="replace")).hexdigest()
