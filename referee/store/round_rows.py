"""Writes a round as the rows by which it differs from the one before.

A row of `lineups` or `counting` holds from its first round to its last, so an entry or a table that
stays as it is costs nothing. A fixture is played on its own round's deals, whenever its turn comes,
unless its table stops counting first. Then it is dropped for good, since that seed may be told.
"""

import sqlite3
from collections.abc import Mapping
from datetime import UTC, datetime

from msgspec import Struct
from msgspec.structs import astuple

from referee import __version__
from referee.schedule.matches import MatchRecord
from referee.schedule.plan import Plan, RoundSettings
from referee.store.schema import as_json

STILL = 2**31 - 1  # as the last round of a row that holds now
# These can be long and seldom change, so rounds share them.
_LISTS = ("excluded", "turned_away", "skipped", "references", "added", "dropped")
_OWN = [name for name in RoundSettings.__struct_fields__ if name not in _LISTS]


class Round(Struct, array_like=True):
    number: int
    referee: str  # the version that opened it
    started: str  # ISO 8601, in UTC
    stored: int = 0  # how many of its matches were written
    complete: int = 0  # whether it played all its own fixtures


def put_round(database: sqlite3.Connection, plan: Plan, record: Round | None = None) -> None:
    """Opens it, or revises it if it is the latest. Fixtures can only be added."""
    now = datetime.now(UTC).isoformat(timespec="seconds")
    database.execute(
        "INSERT INTO rounds VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (number)"
        " DO UPDATE SET lists = excluded.lists, plan = excluded.plan",
        (
            *astuple(record or Round(plan.round, __version__, now)),
            _put_lists(database, plan),
            as_json({name: getattr(plan, name) for name in _OWN}),
        ),
    )
    ranks = plan.round, as_json(plan.previous_ranks)
    database.execute("INSERT OR IGNORE INTO previous_ranks VALUES (?, ?)", ranks)
    torn = [(match, plan.round) for match in plan.torn]
    database.executemany("INSERT OR IGNORE INTO torn VALUES (?, ?)", torn)
    query = "SELECT entry, version FROM lineups WHERE last_round = ?"
    lineup = dict(database.execute(query, (STILL,)))
    _put_changes(database, "lineups", "entry", plan.round, lineup, plan.lineup)
    _put_tables(database, plan)
    _put_fixtures(database, plan)
    if record is None:
        _close_if_played(database, plan.round - 1)


def count_match(database: sqlite3.Connection, match: MatchRecord) -> None:
    database.execute("UPDATE rounds SET matches = matches + 1 WHERE number = ?", (match.round,))
    database.execute(
        "UPDATE fixtures INDEXED BY to_play SET unplayed = unplayed - 1 WHERE unplayed > 0"
        " AND table_number = ? AND round = ? AND ? - first_block BETWEEN 0 AND blocks - 1",
        (match.table, match.round, match.block),
    )
    _close_if_played(database, match.round)


def close_latest(database: sqlite3.Connection, number: int) -> None:
    """A duel that is decided leaves the rest of its fixtures."""
    database.execute("UPDATE rounds SET complete = 1 WHERE number = ?", (number,))
    leaving = "UPDATE fixtures SET unplayed = 0 WHERE round = ? AND unplayed > 0"
    database.execute(leaving, (number,))


def _close_if_played(database: sqlite3.Connection, number: int) -> None:
    """The latest round may yet gain fixtures, and one that was settling never got its answer."""
    database.execute(
        "UPDATE rounds SET complete = 1 WHERE number = :n AND NOT complete AND CASE"
        " WHEN number = (SELECT max(number) FROM rounds) THEN 0"
        " WHEN json_extract(plan, '$.settling') IS NOT NULL THEN 0"
        " WHEN EXISTS (SELECT 1 FROM fixtures INDEXED BY to_play"
        "   WHERE unplayed > 0 AND round = :n) THEN 0"
        " ELSE NOT EXISTS (SELECT 1 FROM fixtures WHERE round = :n AND dropped_in) END",
        {"n": number},
    )


def _put_lists(database: sqlite3.Connection, plan: Plan) -> int | None:
    text = as_json({name: getattr(plan, name) for name in _LISTS})
    same = "SELECT id FROM lists WHERE id = (SELECT max(id) FROM lists) AND lists = ?"
    for (number,) in database.execute(same, (text,)).fetchall():
        return int(number)
    return database.execute("INSERT INTO lists (lists) VALUES (?)", (text,)).lastrowid


def _put_tables(database: sqlite3.Connection, plan: Plan) -> None:
    """A table takes the place in the list of the one that the same entries had before.

    A sample of tables is carried on in that order, so a seed's later hands depend on it.
    """
    query = "SELECT table_number, place FROM counting WHERE last_round = ?"
    before: dict[int, int] = dict(database.execute(query, (STILL,)))
    ended = as_json([number for number in before if number not in plan.table_numbered])
    vacant = dict(
        database.execute(
            "SELECT entries, place FROM counting JOIN tables ON number = table_number"
            " WHERE last_round = ? AND table_number IN (SELECT value FROM json_each(?))",
            (STILL, ended),
        )
    )
    places, last = {}, max(before.values(), default=-1)
    for table in plan.tables:
        if (place := before.get(table.number)) is None:
            row = table.number, table.deals, as_json(table.entries), as_json(table.versions)
            database.execute(
                "INSERT OR IGNORE INTO tables VALUES (?, ?, ?, ?, ?)", (*row, plan.round)
            )
            if plan.since == plan.round or (place := vacant.get(row[2])) is None:
                place = last = last + 1
        places[table.number] = place
    _put_changes(database, "counting", "table_number", plan.round, before, places)
    database.execute(
        "UPDATE fixtures SET unplayed = 0, dropped_in = ?"
        " WHERE unplayed > 0 AND table_number IN (SELECT value FROM json_each(?))",
        (plan.round, ended),
    )


def _put_changes(
    database: sqlite3.Connection,
    table: str,
    key: str,
    number: int,
    before: Mapping[int, int],
    now: Mapping[int, int],
) -> None:
    ended = [(number, one) for one, value in before.items() if now.get(one) != value]
    held = f"last_round = {STILL} AND {key} = ?2"
    database.executemany(f"DELETE FROM {table} WHERE first_round = ?1 AND {held}", ended)
    database.executemany(f"UPDATE {table} SET last_round = ?1 - 1 WHERE {held}", ended)
    begun = [(one, value, number) for one, value in now.items() if before.get(one) != value]
    database.executemany(f"INSERT INTO {table} VALUES ({STILL}, ?, ?, ?)", begun)


def _put_fixtures(database: sqlite3.Connection, plan: Plan) -> None:
    query = "SELECT coalesce(max(place) + 1, 0) FROM fixtures WHERE round = ?"
    (stored,) = database.execute(query, (plan.round,)).fetchone()
    rows = []
    for place, fixture in enumerate(plan.fixtures[stored:], stored):
        blocks = fixture.block_count(plan.series_per_match)
        rows.append((plan.round, place, *astuple(fixture), blocks, blocks * plan.rules.players))
    database.executemany("INSERT INTO fixtures VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL)", rows)


def put_played_round(
    database: sqlite3.Connection, plan: Plan, record: Round, *, latest: bool
) -> None:
    """For a round whose seatings are in the file already. Only the latest can still be in play."""
    put_round(database, plan, record)
    if record.complete:
        close_latest(database, plan.round)
        return
    database.execute(
        "UPDATE fixtures SET unplayed = unplayed - (SELECT count(*) FROM seatings s"
        " WHERE s.table_number = fixtures.table_number AND s.round = fixtures.round"
        " AND s.block - first_block BETWEEN 0 AND blocks - 1) WHERE round = ?",
        (plan.round,),
    )
    if not latest:
        dropping = "UPDATE fixtures SET unplayed = 0, dropped_in = ? WHERE unplayed > 0"
        database.execute(dropping, (plan.round + 1,))
