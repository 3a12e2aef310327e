"""Erases from the inbox all that it knows of a person."""

import json
import re
import sqlite3

from referee.store.inbox.database import InboxDatabase, InboxTable


class Forgetting(InboxDatabase):
    TABLES = (InboxTable("erasures", {"name": "TEXT PRIMARY KEY", "files": "TEXT"}),)

    def forget(self, entry: str, person: str | None) -> bool:
        """Says whether others share the entry. If none do, it is noted in `erasures`."""
        with self._open() as database:
            database.execute("PRAGMA secure_delete = ON")
            if person is not None:
                _forget_person(database, entry, person)
            others = database.execute("SELECT 1 FROM people WHERE entry = ?", (entry,)).fetchall()
            if not others:
                _forget_entry(database, entry)
        self._compact()
        return bool(others)

    def erasures(self) -> dict[str, list[str]]:
        """Each entry that is still to be erased elsewhere, with its files within the inbox."""
        return {name: json.loads(files) for name, files in self._read("SELECT * FROM erasures")}

    def erased(self, entry: str) -> None:
        with self._open(wake=False) as database:
            database.execute("PRAGMA secure_delete = ON")
            database.execute("DELETE FROM erasures WHERE name = ?", (entry,))
        self._compact()

    def _compact(self) -> None:
        """Earlier changes may have left old copies of a row in the file's free space."""
        with self._connect("rw") as database:
            database.execute("VACUUM")


def _forget_entry(database: sqlite3.Connection, entry: str) -> None:
    """Any table that holds something of an entry's is cleared here.

    The folder of each file that is added to `files` is removed.
    """

    def run(statement: str) -> list[tuple[str]]:
        return database.execute(statement, (entry,)).fetchall()

    files = [file for (file,) in run("SELECT file FROM submissions WHERE name = ?")]
    files += [f"{folder}/bot" for (folder,) in run("SELECT folder FROM trials WHERE name = ?")]
    run("DELETE FROM trials WHERE name = ?")
    # The latest row stays, blank, so that its id is never given to another upload.
    run("DELETE FROM submissions WHERE name = ? AND id < (SELECT max(id) FROM submissions)")
    run(
        "UPDATE submissions SET name = '', label = '', file = 'uploads/none/none', size = 0,"
        " state = 'rejected', reason = '', output = '' WHERE name = ?"
    )
    run("DELETE FROM sessions WHERE link IN (SELECT hash FROM invitations WHERE name = ?)")
    run("UPDATE invitations SET hash = NULL WHERE name = ?")
    run("DELETE FROM extensions WHERE name = ?")
    run("REPLACE INTO statuses (name, status, reason) VALUES (?, 'withdrawn', '')")
    # An action's reason follows a colon, which the entry's name may hold too.
    about = re.compile(rf"(?s)^([^:]*?(?<!\S){re.escape(entry)}): .*")
    _rewrite(database, "actions", "what", about, r"\1")
    for (earlier,) in run("SELECT files FROM erasures WHERE name = ?"):
        files += json.loads(earlier)
    database.execute("REPLACE INTO erasures VALUES (?, ?)", (entry, json.dumps(files)))


def _forget_person(database: sqlite3.Connection, entry: str, person: str) -> None:
    own, others = set[str](), {entry}
    for known, cells in database.execute("SELECT id, cells FROM people"):
        (own if known == person else others).update(json.loads(cells).values())
    links = "SELECT hash FROM people WHERE id = ?"
    database.execute(f"DELETE FROM sessions WHERE link IN ({links})", (person,))
    database.execute("DELETE FROM people WHERE id = ?", (person,))
    # The staff may have typed their details into a reason. A short cell could mean anything.
    if words := sorted((one for one in own - others if len(one) > 2), key=len, reverse=True):
        details = re.compile(rf"(?i)(?<!\w)({'|'.join(map(re.escape, words))})(?!\w)")
        _rewrite(database, "actions", "what", details, "[erased]")
        _rewrite(database, "statuses", "reason", details, "[erased]")


def _rewrite(
    database: sqlite3.Connection, table: str, column: str, pattern: re.Pattern[str], to: str
) -> None:
    for row, text in database.execute(f"SELECT rowid, {column} FROM {table}").fetchall():
        if text and (new := pattern.sub(to, text)) != text:
            database.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (new, row))
