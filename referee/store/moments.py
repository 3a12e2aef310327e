"""Reads how a league stood at one event: its settings, its state and its entries."""

import sqlite3
from datetime import datetime
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from referee.schedule.plan import Entry, State
from referee.schedule.settings import Settings
from referee.store.connection import Damaged, patiently

HOLDS = "until > ?1 AND since <= ?1"  # of a row, at the event that is the query's first value
_ENTRY = msgspec.json.Decoder(Entry)


class Moment(NamedTuple):
    """It holds no table and no match, so it is quick to read in a league of any size."""

    event: int
    at: datetime
    round: int
    settings: Settings
    state: State
    entries: dict[str, Entry]  # by name, in the order of their ids
    ids: dict[str, int]
    began: str  # when round 1 opened, which tells this league from another of the same name

    @property
    def lineup(self) -> dict[int, int]:
        """The version in which each entry plays."""
        return {self.ids[name]: e.version or 0 for name, e in self.entries.items() if e.plays}

    @property
    def out(self) -> dict[str, Entry]:
        return {name: entry for name, entry in self.entries.items() if entry.status != "playing"}

    def deadline_of(self, name: str) -> datetime | None:
        return self.state.deadline_of(self.entries.get(name))


def read_moment(database: sqlite3.Connection, event: int | None = None) -> Moment:
    """By default, at the latest event."""
    found = rows(
        database,
        "SELECT events.id, at, round, settings.settings, state, started FROM events"
        " JOIN settings ON settings.id = events.settings JOIN rounds ON number = 1"
        " WHERE events.id = coalesce(?, (SELECT max(id) FROM events))",
        event,
    )
    if not found:
        raise Damaged("it describes no run" if event is None else f"event {event} is missing")
    number, at, round, settings, state, began = found[0]
    query = f"SELECT id, name, state FROM entry_states JOIN entries ON id = entry WHERE {HOLDS}"
    entries = msgspec.convert(rows(database, query, number), list[tuple[int, str, str]])
    entries.sort()
    return Moment(
        number,
        msgspec.convert(at, datetime),
        msgspec.convert(round, int),
        decode_settings(settings),
        msgspec.json.decode(str(state), type=State),
        {name: _named(_ENTRY.decode(text), name) for _, name, text in entries},
        {name: entry for entry, name, _ in entries},
        str(began),
    )


def decode_settings(text: object) -> Settings:
    settings = msgspec.json.decode(str(text), type=Settings)
    if min(settings.series, settings.series_per_match) < 1:
        raise Damaged("its schedule makes no sense")
    return settings


def rows(database: sqlite3.Connection, query: str, *values: object) -> list[Any]:
    """They are fetched whole, since an open cursor keeps the writer's log growing."""
    return patiently(lambda: database.execute(query, values).fetchall())


def _named(entry: Entry, name: str) -> Entry:
    """A name is stored once, in `entries`."""
    return replace(entry, refusal=replace(entry.refusal, bot=name)) if entry.refusal else entry
