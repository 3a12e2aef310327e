"""Brings a file of an earlier format up to this one. What was played has never changed its layout.

Format 1 had one plan, in which a bot was its place in a list and a match was its number.
Format 2 kept each round's whole plan as one text.
"""

import sqlite3
from itertools import islice

import msgspec
from msgspec.structs import asdict

from referee.bots.manifest import Bot, Excluded
from referee.bots.versions.fingerprints import Version
from referee.schedule.designs import Duel, RoundRobin
from referee.schedule.matches import Fixture, Table
from referee.schedule.plan import Plan
from referee.schedule.settings import Settings
from referee.store import schema
from referee.store.connection import Damaged
from referee.store.round_rows import Round, put_played_round


class _Plan1(Settings, frozen=True, kw_only=True):
    bots: list[Bot]
    duel: Duel | None
    excluded: list[Excluded]
    changed: list[str]
    tables: list[tuple[int, ...]]


def view(database: sqlite3.Connection, version: int) -> None:
    """For a reader. The tables are made in memory, and the file is not touched."""
    if version < 2:
        _from_format_1(database, "temp")
    else:
        _from_format_2(database, "temp", "main.rounds")


def migrate(database: sqlite3.Connection, version: int) -> None:
    """Call it inside a transaction."""
    if version < 2:
        _from_format_1(database, "main")
        database.execute("DROP TABLE run")
        database.execute("DROP TABLE progress")
    else:
        database.execute("ALTER TABLE rounds RENAME TO whole_plans")
        _from_format_2(database, "main", "whole_plans")
        database.execute("DROP TABLE whole_plans")
    database.execute(f"PRAGMA user_version = {schema.VERSION}")


def _from_format_2(database: sqlite3.Connection, place: str, old: str) -> None:
    rows = database.execute(f"SELECT number, referee, started, matches, complete FROM {old}")
    records = msgspec.convert(sorted(rows.fetchall()), list[Round])
    schema.add(database, schema.ROUNDS, place)
    for record in records:
        query = f"SELECT plan FROM {old} WHERE number = ?"
        (text,) = database.execute(query, (record.number,)).fetchone()
        plan = _checked(msgspec.json.decode(str(text), type=Plan), record)
        put_played_round(database, plan, record, latest=record is records[-1])


def _from_format_1(database: sqlite3.Connection, place: str) -> None:
    rows = database.execute("SELECT plan, referee, started, matches, complete FROM run, progress")
    runs = rows.fetchall()
    if len(runs) != 1:
        raise Damaged("it describes no run")
    old = msgspec.json.decode(str(runs[0][0]), type=_Plan1)
    record = msgspec.convert([1, *runs[0][1:]], Round)
    plan = _checked(_as_round(old), record)
    played = {number for (number,) in database.execute("SELECT id FROM matches").fetchall()}
    schema.add(database, schema.PLAYERS + schema.ROUNDS, place)
    schema.put_versions(database, (Version(entry, 1, bot) for entry, bot in enumerate(old.bots)))
    # Matches were handed out in order to at most a few thousand workers.
    reached = islice(plan.matches(), min(max(played, default=0) + 1, len(played) + 100_000))
    schema.put_seatings(database, (match for match in reached if match.id in played))
    put_played_round(database, plan, record, latest=True)


def _checked(plan: Plan, record: Round) -> Plan:
    if not (plan.tables and plan.makes_sense and plan.round == record.number):
        raise Damaged("its schedule makes no sense")
    return plan


def _as_round(old: _Plan1) -> Plan:
    tables = [
        Table(number, 0 if old.duel else number, entries, (1,) * len(entries))
        for number, entries in enumerate(old.tables)
    ]
    return Plan(
        **{
            name: value for name, value in asdict(old).items() if name in Settings.__struct_fields__
        },
        design=old.duel or RoundRobin(),
        lineup=dict.fromkeys(range(len(old.bots)), 1),
        tables=tables,
        fixtures=[Fixture(table.number, old.series) for table in tables],
        excluded=old.excluded,
        changed=old.changed,
    )
