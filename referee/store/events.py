"""Writes one event: all the rows by which a change leaves the league different."""

import sqlite3
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePath

import msgspec
from msgspec.structs import astuple, replace

from referee.bots.copies import owner_named
from referee.bots.manifest import Bot, Version
from referee.bots.versions import Written
from referee.schedule.matches import Block, MatchRecord, Table, matches_of
from referee.schedule.plan import Entry, State
from referee.schedule.settings import Settings
from referee.store.moments import decode_settings
from referee.store.schedule_reader import AMONG
from referee.store.schema import STILL, Recap, Round, as_json

_ERASED = Bot("", "archive", "/erased", ("erased",))  # it has no digest, so no files match it


@dataclass
class LeagueEvent:
    """What a change comes to. `league/apply.py` works it out, and nothing here decides anything."""

    number: int
    at: datetime
    round: Round  # which it opens if `round.opened` is this event
    settings: Settings
    state: State
    first_match: int
    ids: dict[str, int]
    entries: dict[str, Entry] = field(default_factory=dict)  # only those that differ
    versions: list[Version] = field(default_factory=list)
    written: dict[str, Written] = field(default_factory=dict)
    erased: list[int] = field(default_factory=list)  # entries
    renamed: dict[str, str] = field(default_factory=dict)  # each new name, by the old one
    seated: list[Table] = field(default_factory=list)  # the tables that start to count
    retired: list[int] = field(default_factory=list)  # the tables that stop counting
    blocks: list[tuple[Table, Block]] = field(default_factory=list)  # to be played
    empties_queue: bool = False
    recap: Recap | None = None  # of the round that it opens, if that needs no working out

    @property
    def opens_round(self) -> bool:
        return self.round.opened == self.number

    def matches(self) -> Iterator[MatchRecord]:
        return matches_of(self.blocks, self.round.seed, self.round.number, self.first_match)


def put_event(database: sqlite3.Connection, event: LeagueEvent, mark: str | None = None) -> None:
    if event.opens_round:
        recap = event.recap and as_json(event.recap)
        database.execute(
            f"INSERT INTO rounds VALUES (?{', ?' * 6})", (*astuple(event.round), recap)
        )
    database.execute(
        "INSERT INTO events VALUES"
        " (?, ?, (SELECT coalesce(max(finished), 0) FROM summaries), ?, ?, ?, ?)",
        (
            event.number,
            event.at.isoformat(timespec="seconds"),
            event.round.number,
            _put_settings(database, event.settings),
            as_json(event.state),
            mark,
        ),
    )
    for old, new in event.renamed.items():
        _rename(database, event.ids[new], old, new)
    _put_entries(database, event)
    _retire(database, event)
    _seat(database, event)
    for entry in event.erased:
        _erase(database, entry)


def put_version(database: sqlite3.Connection, version: Version) -> None:
    stored = replace(version, bot=replace(version.bot, name="", copy=""))
    row = version.entry, version.number, as_json(stored)
    database.execute("REPLACE INTO versions VALUES (?, ?, ?)", row)


def _put_settings(database: sqlite3.Connection, settings: Settings) -> int | None:
    text = as_json(settings)
    same = "SELECT id FROM settings WHERE id = (SELECT max(id) FROM settings) AND settings = ?"
    for (number,) in database.execute(same, (text,)).fetchall():
        return int(number)
    return database.execute("INSERT INTO settings (settings) VALUES (?)", (text,)).lastrowid


def _put_entries(database: sqlite3.Connection, event: LeagueEvent) -> None:
    for name, entry in event.entries.items():
        number = event.ids[name]
        unnamed = replace(entry, refusal=entry.refusal and replace(entry.refusal, bot=""))
        database.execute("INSERT OR IGNORE INTO entries (id, name) VALUES (?, ?)", (number, name))
        closing = "UPDATE entry_states SET until = ? WHERE until = ? AND entry = ?"
        database.execute(closing, (event.number, STILL, number))
        row = STILL, number, event.number, as_json(unnamed)
        database.execute("INSERT INTO entry_states VALUES (?, ?, ?, ?)", row)
    for version in event.versions:
        put_version(database, version)
    database.executemany(
        "UPDATE entries SET written = ? WHERE name = ?",
        [(as_json(files), name) for name, files in event.written.items()],
    )


def _retire(database: sqlite3.Connection, event: LeagueEvent) -> None:
    """A block that is left unfinished is dropped whole, since its cards may now be shown."""
    if event.retired:
        retired = as_json(event.retired)
        closing = f"UPDATE counting SET until = ? WHERE until = ? AND table_number {AMONG}"
        database.execute(closing, (event.number, STILL, retired))
        database.execute(
            f"UPDATE matches SET dropped = ? WHERE table_number {AMONG} AND dropped IS NULL"
            " AND EXISTS (SELECT 1 FROM matches other JOIN queue ON match = other.id"
            "  WHERE other.table_number = matches.table_number AND other.block = matches.block)",
            (event.number, retired),
        )
    if event.empties_queue:
        dropping = "UPDATE matches SET dropped = ? WHERE id IN (SELECT match FROM queue)"
        database.execute(dropping, (event.number,))
    leaving = "DELETE FROM queue WHERE match IN (SELECT id FROM matches WHERE dropped = ?)"
    database.execute(leaving, (event.number,))


def _seat(database: sqlite3.Connection, event: LeagueEvent) -> None:
    database.executemany(
        "INSERT OR IGNORE INTO tables VALUES (?, ?, ?, ?, ?)",
        (
            (one.number, one.deals, as_json(one.entries), as_json(one.versions), event.state.since)
            for one in event.seated
        ),
    )
    counting = ((STILL, table.number, event.number) for table in event.seated)
    database.executemany("INSERT INTO counting VALUES (?, ?, ?)", counting)
    database.executemany(
        f"INSERT INTO matches VALUES (?{', ?' * 10}, NULL)",
        (
            (*astuple(one)[:-2], as_json(one.entries), as_json(one.versions), event.number)
            for one in event.matches()
        ),
    )
    queueing = "INSERT INTO queue SELECT id, round FROM matches WHERE id >= ?"
    database.execute(queueing, (event.first_match,))


def _rename(database: sqlite3.Connection, entry: int, old: str, new: str) -> None:
    def renamed(settings: Settings) -> Settings:
        # A small league that has no name of its own is called after its bots.
        bots = settings.name.split(" v ")
        name = " v ".join(new if one == old else one for one in bots)
        return replace(settings, name=name) if len(bots) > 1 else settings

    database.execute("UPDATE entries SET name = ? WHERE id = ?", (new, entry))
    _rewrite_settings(database, renamed)
    for version in _versions_of(database, entry):
        if version.bot.digest and not version.bot.owner:  # its copy was found by its name
            bot = replace(version.bot, owner=owner_named(old))
            put_version(database, replace(version, bot=bot))


def _erase(database: sqlite3.Connection, entry: int) -> None:
    """Takes out what an entry's author or bot wrote. Its name and its hands stay.

    Faults and versions are made anew, so that a field which is added later is erased too.
    """
    database.execute("DELETE FROM logs WHERE bot = ?", (entry,))
    database.execute("UPDATE entries SET written = NULL WHERE id = ?", (entry,))
    database.execute(
        "UPDATE entry_states SET state = json_remove(state, '$.refusal') WHERE entry = ?", (entry,)
    )
    database.execute(
        "UPDATE faults SET fault ="
        " json_object('kind', json_extract(fault, '$.kind'), 'detail', 'details erased')"
        " WHERE ? = (SELECT json_extract(entries, '$[' || seat || ']') FROM matches"
        "  WHERE id = faults.match)",
        (entry,),
    )
    for version in _versions_of(database, entry):
        put_version(database, Version(entry, version.number, _ERASED))
    [(name,)] = database.execute("SELECT name FROM entries WHERE id = ?", (entry,)).fetchall()

    def without_its_files(settings: Settings) -> Settings:
        others = [one for one in settings.skipped if PurePath(one.file).stem != name]
        return replace(settings, skipped=others)

    _rewrite_settings(database, without_its_files)


def _versions_of(database: sqlite3.Connection, entry: int) -> list[Version]:
    found = database.execute("SELECT version FROM versions WHERE entry = ?", (entry,)).fetchall()
    return [msgspec.json.decode(text, type=Version) for (text,) in found]


def _rewrite_settings(database: sqlite3.Connection, change: Callable[[Settings], Settings]) -> None:
    """Those of past rounds too."""
    for number, text in database.execute("SELECT id, settings FROM settings").fetchall():
        if (now := change(was := decode_settings(text))) != was:
            database.execute(
                "UPDATE settings SET settings = ? WHERE id = ?", (as_json(now), number)
            )
