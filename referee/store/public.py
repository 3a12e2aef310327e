"""What anyone may see of a run, and a results file that holds only that.

Each record is made anew from the fields named here, so one that is added later stays private.
"""

import sqlite3
from pathlib import Path

import msgspec
from msgspec.structs import astuple, replace

from referee.bots.manifest import Bot, Excluded, Version
from referee.errors import BadInput
from referee.game.faults import Fault
from referee.host.sandbox import Sandbox
from referee.schedule.plan import Entry, State
from referee.schedule.settings import Settings
from referee.store import files
from referee.store.events import put_version
from referee.store.moments import decode_settings
from referee.store.reader import Results
from referee.store.records import PlayedMatch
from referee.store.schema import STILL, Recap, as_json
from referee.store.writer import put_play

WITHHELD = "details withheld"
_UNTIL = f"CASE WHEN until > ?1 THEN {STILL} ELSE until END"
_SETTINGS = ["name", "rules", "limits", "series", "series_per_match", "duplicate", "max_tables"]
_SETTINGS += ["pin", "design", "opponents", "about", "baselines"]


def public_fault(fault: Fault) -> Fault:
    """Even its detail and advice may quote the bot."""
    return Fault(fault.kind, WITHHELD, legal=fault.legal, used_ms=fault.used_ms)


def public_refusals(refused: list[Excluded]) -> list[Excluded]:
    return [Excluded(one.bot, WITHHELD) for one in refused]


def public_settings(settings: Settings) -> Settings:
    shown = {name: getattr(settings, name) for name in _SETTINGS}
    return Settings(**shown, sandbox=settings.sandbox and Sandbox(), public=True)


def write_copy(results: Results, path: Path) -> None:
    """Into a new file, since the free pages of a cleaned one would keep what was deleted."""
    if results.plan.design.keeps_deals:
        raise BadInput(
            f"{results.path}: the deals of a gauntlet stay in use, so it has no public copy"
        )
    if number := min(results.rounds_in_play, default=0):
        raise BadInput(
            f"{results.path}: round {number} is unfinished, and its seed would give away the cards "
            "still to be dealt. Wait until it is over or, if it was interrupted, finish it with "
            "`referee resume`."
        )

    def fill(database: sqlite3.Connection) -> None:
        _copy_events(results, database)
        _copy_entries(results, database)
        _copy_tables(results, database)
        for summary in results.summaries(results.match_ids(as_finished=True)):
            match = summary.match
            faults = [f._replace(fault=public_fault(f.fault)) for f in results.faults(match.id)]
            put_play(database, PlayedMatch(summary, results.hands(match.id), faults, []))

    files.check_unused(path)
    files.make_folder_for(path)
    with files.sole_writer(path):
        files.create(path, fill)


def _copy_events(results: Results, database: sqlite3.Connection) -> None:
    """Only as far as the reader's moment, since a later round's seed is secret."""
    for one in results.rounds.values():
        recap = as_json(results.recap_of(one.number) or Recap())
        database.execute(f"INSERT INTO rounds VALUES (?{', ?' * 6})", (*astuple(one), recap))
    query = "SELECT id, at, finished, round, settings, state FROM events WHERE id <= ?"
    events = results.rows(query, results.moment.event)
    for *row, text in events:
        was = msgspec.json.decode(str(text), type=State)
        state = State(was.since, was.settling, was.deciding, final=was.final)
        state = replace(state, hosted=was.hosted)
        database.execute(f"INSERT INTO events VALUES (?{', ?' * 5}, NULL)", (*row, as_json(state)))
    query = "SELECT id, settings FROM settings WHERE id <= ?"
    for number, text in results.rows(query, max(row[4] for row in events)):
        settings = as_json(public_settings(decode_settings(text)))
        database.execute("INSERT INTO settings VALUES (?, ?)", (number, settings))


def _copy_entries(results: Results, database: sqlite3.Connection) -> None:
    names = {entry: name for name, entry in results.moment.ids.items()}
    query = f"SELECT {_UNTIL}, entry, since, state FROM entry_states WHERE since <= ?1"
    for until, entry, since, text in results.rows(query, results.moment.event):
        was = msgspec.json.decode(str(text), type=Entry)
        if entry in results.names or was.refusal:
            state = Entry(
                status="playing" if was.status == "playing" else "withdrawn",
                version=was.version,
                late=was.late,
                refusal=was.refusal and Excluded("", WITHHELD),
                provisional=was.provisional,
                changed=was.changed,
            )
            database.execute("REPLACE INTO entries VALUES (?, ?, NULL)", (entry, names[entry]))
            row = until, entry, since, as_json(state)
            database.execute("INSERT INTO entry_states VALUES (?, ?, ?, ?)", row)
    for one in results.versions.values():
        if one.entry in results.names:
            put_version(database, Version(one.entry, one.number, Bot("", one.bot.kind, "", ())))


def _copy_tables(results: Results, database: sqlite3.Connection) -> None:
    for table, query in (
        ("counting", f"SELECT {_UNTIL}, table_number, since FROM counting WHERE since <= ?1"),
        (
            "tables",
            "SELECT * FROM tables"
            " WHERE number IN (SELECT table_number FROM counting WHERE since <= ?1)",
        ),
        ("matches", "SELECT * FROM matches WHERE planned <= ?1"),
    ):
        if found := results.rows(query, results.moment.event):
            marks = ", ".join("?" * len(found[0]))
            database.executemany(f"INSERT INTO {table} VALUES ({marks})", found)
