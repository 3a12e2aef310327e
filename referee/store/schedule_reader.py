"""Reads a file's rounds: who played in each, which tables counted, and what is left to play.

Every query is short and fetched whole, since an open cursor keeps the writer's log growing.
"""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec.structs import asdict

from referee.bots.versions.fingerprints import Version
from referee.bots.versions.sources import Written
from referee.errors import BadInput
from referee.schedule.matches import Fixture, MatchRecord, Table
from referee.schedule.plan import Plan, RoundSettings, Unplayed
from referee.store.connection import Damaged, patiently
from referee.store.cutoff import Cutoff, PendingFixture
from referee.store.round_rows import Round
from referee.store.schema import as_json

T = TypeVar("T")
_NUMBERS = msgspec.json.Decoder(tuple[int, ...])
# A row as JSON, so that a hundred thousand of them are decoded in one call.
_TABLE = "printf('[%d,%d,%s,%s]', number, deals, entries, versions)"
_AMONG = "IN (SELECT value FROM json_each(?))"


class Stint(msgspec.Struct, array_like=True):
    """Some rounds in a row that an entry played in one version."""

    entry: int
    version: int
    first: int
    last: int
    started: str


class ScheduleReader:
    """`round` and `plan` are at first the latest."""

    def __init__(self, path: Path, database: sqlite3.Connection) -> None:
        self.path = path
        self._database = database
        rows = self._rows("SELECT number, referee, started, matches, complete FROM rounds")
        self.rounds = {one.number: one for one in msgspec.convert(rows, list[Round])}
        if not self.rounds:
            raise Damaged("it describes no run")
        self._last = self._rows("SELECT coalesce(max(finished), 0) FROM matches")[0][0]
        rows = self._rows(
            "SELECT round, table_number, first_block, blocks, unplayed FROM fixtures"
            " INDEXED BY to_play WHERE unplayed > 0"
        )
        self._pending = msgspec.convert(rows, list[PendingFixture])
        self._settings: dict[int, RoundSettings] = {}
        self.names = msgspec.convert(dict(self._rows("SELECT * FROM entries")), dict[int, str])
        self.round = self._latest = self.rounds[max(self.rounds)]
        self.plan = self._latest_plan = self._read_plan(self.round.number)
        # Whether every table that counts has played all that it was to.
        self.complete = bool(self.round.complete) and not self._pending

    @property
    def stored(self) -> int:
        """How many matches were written, in all rounds."""
        return sum(one.stored for one in self.rounds.values())

    @cached_property
    def rounds_in_play(self) -> frozenset[int]:
        """Those with a match still to be played, whose seeds are therefore secret."""
        latest = [] if self._latest.complete else [self._latest.number]
        return frozenset([*latest, *(one.round for one in self._pending)])

    @property
    def tables_to_play(self) -> set[int]:
        return {one.table for one in self._pending}

    @property
    def progress(self) -> tuple[int, int]:
        """The matches that are stored and those that are planned, in all the rounds in play."""
        if self.complete or self.round is not self._latest:
            return self.round.stored, self.plan.match_count
        done = sum(self.rounds[number].stored for number in self.rounds_in_play & {*self.rounds})
        return done, done + sum(one.unplayed for one in self._pending)

    def go_back_to(self, number: int) -> None:
        if number not in self.rounds:
            there = "round 1" if len(self.rounds) == 1 else f"rounds 1 to {max(self.rounds)}"
            raise BadInput(f"{self.path}: there is no round {number}, only {there}")
        self.round, self.plan = self.rounds[number], self.plan_of(number)
        query = "SELECT 1 FROM fixtures WHERE round <= ?1 AND dropped_in > ?1 LIMIT 1"
        lacking = any(one.round <= number for one in self._pending) or self._rows(query, number)
        self.complete = bool(self.round.complete) and not lacking

    def cutoff(self) -> Cutoff:
        """The moment at which the file was opened."""
        plan = self._latest_plan
        return Cutoff(
            round=plan.round,
            last=self._last,
            unfinished=[one for one in self.rounds.values() if not one.complete],
            pending=self._pending,
            settings=self.settings_of(plan.round),
            fixtures=len(plan.fixtures),
            last_table=max(plan.table_numbered, default=-1),
        )

    def cut_at(self, cutoff: Cutoff) -> None:
        """Forgets all that came later, unlike `go_back_to`. Call it before reading anything."""
        number = cutoff.round
        if number not in self.rounds:
            raise BadInput(f"{self.path}: it is frozen in round {number}, which it does not have")
        self.rounds = {n: one for n, one in self.rounds.items() if n <= number}
        self.rounds |= {one.number: one for one in cutoff.unfinished}
        self._last, self._pending = cutoff.last, cutoff.pending
        self._settings[number] = cutoff.settings
        entered = self._ids("SELECT DISTINCT entry FROM lineups WHERE first_round <= ?", number)
        self.names = {entry: self.names[entry] for entry in sorted(entered)}
        plan = self._read_plan(number)
        tables = [table for table in plan.tables if table.number <= cutoff.last_table]
        plan = msgspec.structs.replace(
            plan, tables=tables, fixtures=plan.fixtures[: cutoff.fixtures]
        )
        self.round = self._latest = self.rounds[number]
        self.plan = self._latest_plan = plan
        self.complete = bool(self.round.complete) and not self._pending

    def settings_of(self, number: int) -> RoundSettings:
        """Each round has its own rules, limits and seed."""
        if number not in self._settings:
            rows = self._rows(
                "SELECT json_patch(plan, lists.lists) FROM rounds JOIN lists ON id = rounds.lists"
                " WHERE number = ?",
                number,
            )
            if not rows:
                raise Damaged(f"round {number} is missing")
            settings = msgspec.json.decode(str(rows[0][0]), type=RoundSettings)
            if settings.round != number or min(settings.series, settings.series_per_match) < 1:
                raise Damaged("its schedule makes no sense")
            self._settings[number] = settings
        return self._settings[number]

    def plan_of(self, number: int) -> Plan:
        """With every table that counted then, so `settings_of` is far cheaper."""
        return self._latest_plan if number == self._latest.number else self._read_plan(number)

    def additions_of(self, number: int) -> Plan:
        """A round with only the tables at which it was to play."""
        fixtures = self._fixtures_of(number)
        numbers = as_json([one.table for one in fixtures])
        tables = self._decoded(Table, f"{_TABLE} FROM tables WHERE number {_AMONG}", numbers)
        lineup = {e: v for t in tables for e, v in zip(t.entries, t.versions, strict=False)}
        settings = asdict(self.settings_of(number))
        return self._checked_plan(Plan(**settings, lineup=lineup, tables=tables, fixtures=fixtures))

    def unplayed(self) -> list[Unplayed]:
        """What each round in play has left, oldest first, for the versions that play now."""
        tables, left = defaultdict(set), []
        for one in self._pending:
            tables[one.round].add(one.table)
        for number in sorted(tables):
            plan = self.additions_of(number)
            plan = msgspec.structs.replace(plan, lineup=plan.lineup | self._latest_plan.lineup)
            done = self._ids(
                "SELECT id FROM matches WHERE id >= ?1 AND id < ?1 + ?2 AND +finished <= ?3",
                plan.first_match,
                plan.match_count,
                self._last,
            )
            left.append(Unplayed(plan, frozenset(tables[number]), frozenset(done)))
        return left

    def matches_with_deals_in_use(self) -> frozenset[int]:
        """The stored matches, of any round, whose deals another seating has still to play."""
        plan, pending = self._latest_plan, defaultdict(list)
        for one in self._pending:
            if table := plan.table_numbered.get(one.table):
                pending[table.deals].append(one)
        rows = self._dealt(plan, pending, "match, table_number, deals, block")
        seatings = Counter((table, block) for _, table, _, block in rows)
        in_use = {
            (deals, block)
            for deals, block in {row[2:] for row in rows}
            for one in pending[deals]
            if 0 <= block - one.first_block < one.blocks
            and seatings[one.table, block] < plan.rules.players
        }
        return frozenset(row[0] for row in rows if row[2:] in in_use)

    def seatings_of(self, match: MatchRecord) -> list[MatchRecord]:
        """The stored matches that played its deals in its round, itself among them."""
        rows = self._dealt(self.settings_of(match.round), [match.deals], "seatings.*")
        place = match.round, match.block
        return [one for one in map(self._record, rows) if (one.round, one.block) == place]

    def earlier_tables(self, wanted: Iterable[Table], since: int) -> list[Table]:
        """Those made since a round that seat the same entries in the same versions as these."""
        query = f"{_TABLE} FROM tables WHERE entries = ? AND versions = ? AND round >= ?"
        return [
            found
            for one in wanted
            for found in self._decoded(
                Table, query, as_json(one.entries), as_json(one.versions), since
            )
        ]

    def matches_at(self, tables: Iterable[Table]) -> list[MatchRecord]:
        """In all rounds."""
        numbers = as_json([table.number for table in tables])
        rows = self._rows(f"SELECT * FROM seatings WHERE table_number {_AMONG}", numbers)
        return [self._record(row) for row in rows]

    def match(self, number: int) -> MatchRecord:
        rows = self._rows("SELECT * FROM seatings WHERE match = ?", number)
        if not rows:
            raise Damaged(f"match {number} is not in the schedule")
        return self._record(rows[0])

    def seated(self, match: MatchRecord) -> list[str]:
        return [self.names[entry] for entry in match.entries]

    def stints(self) -> list[Stint]:
        """Every entry's, oldest first."""
        rows = self._rows(
            "SELECT entry, version, first_round, min(last_round, ?1), started"
            " FROM lineups JOIN rounds ON number = first_round"
            " WHERE first_round <= ?1 ORDER BY first_round",
            self.round.number,
        )
        return msgspec.convert(rows, list[Stint])

    @cached_property
    def versions(self) -> dict[tuple[int, int], Version]:
        """All that there ever were, by entry and number."""
        return {(one.entry, one.number): one for one in self._versions("1")}

    def versions_of(self, entry: int) -> list[Version]:
        """Oldest first."""
        return self._versions("entry = ?", entry)

    def newest_versions(self) -> list[Version]:
        """One for each entry that has ever played."""
        newest = "SELECT id, (SELECT max(number) FROM versions WHERE entry = id) FROM entries"
        return self._versions(f"(entry, number) IN ({newest})")

    def version(self, entry: int, number: int) -> Version:
        for found in self._versions("entry = ? AND number = ?", entry, number):
            return found
        raise Damaged(f"version {number} of {self.names[entry]} is missing")

    def lineup(self) -> list[Version]:
        return [self.version(entry, number) for entry, number in self.plan.lineup.items()]

    def written(self) -> dict[str, Written]:
        rows = self._rows("SELECT name, files FROM written")
        return {str(name): msgspec.json.decode(str(text), type=Written) for name, text in rows}

    def _read_plan(self, number: int) -> Plan:
        settings, holds = self.settings_of(number), "last_round >= ?1 AND first_round <= ?1"
        lineup = self._rows(f"SELECT entry, version FROM lineups WHERE {holds} ORDER BY 1", number)
        counting = f"counting JOIN tables ON number = table_number WHERE {holds} ORDER BY place"
        ranks = self._decoded(dict[int, int], "ranks FROM previous_ranks WHERE round = ?", number)
        plan = Plan(
            **asdict(settings),
            lineup=msgspec.convert(dict(lineup), dict[int, int]),
            tables=self._decoded(Table, f"{_TABLE} FROM {counting}", number),
            fixtures=self._fixtures_of(number),
            torn=self._ids("SELECT match FROM torn WHERE round <= ?", number),
            previous_ranks=ranks[0] if ranks else {},
        )
        return self._checked_plan(plan)

    def _checked_plan(self, plan: Plan) -> Plan:
        if not (plan.makes_sense and plan.lineup.keys() <= self.names.keys()):
            raise Damaged("its schedule makes no sense")
        return plan

    def _fixtures_of(self, number: int) -> list[Fixture]:
        columns = "table_number, series, first_series, first_block"
        rows = self._rows(f"SELECT {columns} FROM fixtures WHERE round = ? ORDER BY place", number)
        return msgspec.convert(rows, list[Fixture])

    def _dealt(self, settings: RoundSettings, deals: Iterable[int], columns: str) -> list[Any]:
        """The stored matches on these deals. A league's deals have their table's number."""
        column = "deals" if settings.design.shares_deals else "table_number"
        return self._rows(
            f"SELECT {columns} FROM seatings JOIN matches ON id = match"
            f" WHERE {column} {_AMONG} AND round >= ? AND +finished <= ? ORDER BY +match",
            as_json([*deals]),
            settings.since,
            self._last,
        )

    def _versions(self, which: str, *values: int) -> list[Version]:
        query = f"version FROM versions WHERE {which} ORDER BY entry, number"
        return self._decoded(Version, query, *values)

    def _record(self, row: Sequence[object]) -> MatchRecord:
        seats = [_NUMBERS.decode(str(column)) for column in row[-2:]]
        match = msgspec.convert([*row[:-2], *seats], MatchRecord)
        if not (
            len(set(match.entries)) == len(match.entries) == len(match.versions)
            and len(match.entries) == self._table_size(match.round)
            and all(entry in self.names for entry in match.entries)
            and 0 < match.series <= 100_000
        ):
            raise Damaged(f"the record of match {match.id} makes no sense")
        return match

    def _table_size(self, number: int) -> int:
        """Rules change only with a fresh round, so the matches that count need no look-up."""
        counts = self.plan.since <= number <= self.plan.round
        return (self.plan if counts else self.settings_of(number)).rules.players

    def _decoded(self, kind: type[T], query: str, *values: int | str) -> list[T]:
        texts = ",".join(str(text) for (text,) in self._rows(f"SELECT {query}", *values))
        return msgspec.json.decode(f"[{texts}]", type=list[kind])  # type: ignore[valid-type]

    def _ids(self, query: str, *values: int | str) -> list[int]:
        return msgspec.convert([number for (number,) in self._rows(query, *values)], list[int])

    def _rows(self, query: str, *values: int | str) -> list[Any]:
        return patiently(lambda: self._database.execute(query, values).fetchall())
