"""Format 1 had one plan, in which a bot was its place in a list and a match was its number.

What was played is laid out as it is now, so only the league's tables have to be made.
"""

import sqlite3
from itertools import islice

import msgspec
from msgspec.structs import asdict

from referee.entries.manifest import Bot, Excluded
from referee.entries.versions.fingerprints import Version
from referee.schedule.designs import Duel, RoundRobin
from referee.schedule.matches import Fixture, Table
from referee.schedule.plan import Plan
from referee.schedule.settings import Settings
from referee.store import schema
from referee.store.connection import Damaged


class _Plan(Settings, frozen=True, kw_only=True):
    bots: list[Bot]
    duel: Duel | None
    excluded: list[Excluded]
    changed: list[str]
    tables: list[tuple[int, ...]]


def view_as_format2(database: sqlite3.Connection) -> None:
    """For a reader. The tables are made in memory, and the file is not touched."""
    _add_league(database, "temp")


def migrate(database: sqlite3.Connection) -> None:
    """Call it inside a transaction."""
    _add_league(database, "main")
    database.execute("DROP TABLE run")
    database.execute("DROP TABLE progress")
    database.execute("PRAGMA user_version = 2")


def _add_league(database: sqlite3.Connection, place: str) -> None:
    rows = database.execute("SELECT plan, referee, started, matches, complete FROM run, progress")
    runs = rows.fetchall()
    if len(runs) != 1:
        raise Damaged("it describes no run")
    old = msgspec.json.decode(str(runs[0][0]), type=_Plan)
    plan = _as_round(old)
    if not plan.makes_sense:
        raise Damaged("its schedule makes no sense")
    played = {number for (number,) in database.execute("SELECT id FROM matches").fetchall()}
    schema.create_league(database, place)
    schema.put_versions(database, (Version(entry, 1, bot) for entry, bot in enumerate(old.bots)))
    database.execute(
        "INSERT INTO rounds VALUES (1, ?, ?, ?, ?, ?)", (schema.as_json(plan), *runs[0][1:])
    )
    # Matches were handed out in order to at most a few thousand workers.
    reached = islice(plan.matches(), min(max(played, default=0) + 1, len(played) + 100_000))
    schema.put_seatings(database, (match for match in reached if match.id in played))


def _as_round(old: _Plan) -> Plan:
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
