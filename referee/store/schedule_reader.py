"""Reads a league's rounds: who played in each, which tables counted, and what is left to play.

A reader stands at one moment, which is an event and the last match that had finished. Rows are
only ever added or closed, so it sees the same league however much is written meanwhile.
"""

import sqlite3
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from referee.bots.manifest import Version
from referee.bots.versions import Written
from referee.errors import BadInput
from referee.schedule.matches import Block, MatchRecord, Table
from referee.schedule.plan import Entry, Plan
from referee.schedule.settings import Settings
from referee.store.connection import Damaged
from referee.store.moments import HOLDS, Moment, decode_settings, read_moment, rows
from referee.store.schema import Recap, Round, as_json

T = TypeVar("T")
AMONG = "IN (SELECT value FROM json_each(?))"
# A row as JSON, so that a hundred thousand of them are decoded in one call.
TABLE = "printf('[%d,%d,%s,%s]', number, deals, entries, versions)"
MATCH = (
    "printf('[%d,%d,%d,%d,%d,%d,%d,%d,%s,%s]', matches.id, matches.round, table_number, deals,"
    " block, seating, first_series, series, entries, versions)"
)
# The matches that were waiting at the event ?1, when the match ?2 had finished last.
_UNPLAYED = """matches WHERE id IN (
        SELECT match FROM queue UNION ALL SELECT id FROM summaries WHERE finished > ?2
        UNION ALL SELECT id FROM matches WHERE dropped > ?1
    ) AND planned <= ?1 AND coalesce(dropped > ?1, 1)
    AND NOT EXISTS (SELECT 1 FROM summaries s WHERE s.id = matches.id AND finished <= ?2)"""


class Stint(msgspec.Struct):
    """Some rounds in a row that an entry played in one version."""

    entry: int
    version: int
    first: int
    last: int
    started: str


class PlannedBlock(NamedTuple):
    block: Block
    played: bool  # by every seating
    dropped: bool


class ScheduleReader:
    """`moment` is where it stands. `round` and `plan` are at first those of that moment."""

    def __init__(self, path: Path, database: sqlite3.Connection) -> None:
        """Call it inside a transaction, so that all that it reads agrees."""
        self.path = path
        self._thread = threading.local()
        self._thread.database = database
        self._settings: dict[int, Settings] = {}
        found = self.rows("SELECT number, opened, referee, started, seed, stored FROM rounds")
        self.rounds = {one.number: one for one in msgspec.convert(found, list[Round])}
        (last,) = self._ids("SELECT coalesce(max(finished), 0) FROM summaries")
        left = self.rows("SELECT round, count(*) FROM queue GROUP BY round")
        self._stand_at(read_moment(database), last, dict(left))

    @property
    def stored(self) -> int:
        """How many matches were written, in all rounds."""
        return sum(one.stored for one in self.rounds.values())

    @property
    def rounds_in_play(self) -> frozenset[int]:
        """Those that may still play a match, and whose seeds are therefore secret."""
        deciding = [self.moment.round] if self.moment.state.deciding else []
        return frozenset([*deciding, *self._left])

    @property
    def progress(self) -> tuple[int, int]:
        """The matches that are stored and those that are planned, in all the rounds in play."""
        if self.complete or self.round.number != self.moment.round:
            return self.round.stored, self.round.stored + self._lacking
        shown = {self.round.number, *self._left} & self.rounds.keys()
        done = sum(self.rounds[number].stored for number in shown)
        return done, done + sum(self._left.values())

    def plan_before_fresh_start(self) -> Plan:
        return self._plan_at(self.before_fresh_start())

    def go_back_to(self, number: int) -> None:
        """Looks at an earlier round as it was left, with whatever it has finished since."""
        if number not in self.rounds:
            there = "round 1" if len(self.rounds) == 1 else f"rounds 1 to {max(self.rounds)}"
            raise BadInput(f"{self.path}: there is no round {number}, only {there}")
        then = self._end_of(number)
        query = f"SELECT count(*) FROM {_UNPLAYED}"
        self._look_at(then, self._ids(query, then.event, self.last_finished)[0])

    def cut_at(self, event: int) -> None:
        """Stands where the league stood as that event came, and forgets all that is later.

        Call it before reading anything.
        """
        moment = read_moment(self._thread.database, event - 1)
        (last,) = self._ids("SELECT finished FROM events WHERE id = ?", event)
        later = "SELECT round, count(*) FROM summaries JOIN matches USING (id) WHERE finished > ?"
        stored = dict(self.rows(f"{later} AND finished <= ? GROUP BY 1", last, self.last_finished))
        self.rounds = {
            number: replace(one, stored=one.stored - stored.get(number, 0))
            for number, one in self.rounds.items()
            if number <= moment.round
        }
        left = self.rows(f"SELECT round, count(*) FROM {_UNPLAYED} GROUP BY 1", moment.event, last)
        self._stand_at(moment, last, dict(left))

    def settings_of(self, number: int) -> Settings:
        """Those with which a round opened. Its rules and limits are the same to its end."""
        if number not in self._settings:
            found = self.rows(
                "SELECT settings.settings FROM rounds JOIN events ON events.id = opened"
                " JOIN settings ON settings.id = events.settings WHERE number = ?",
                number,
            )
            if not found:
                raise Damaged(f"round {number} is missing")
            self._settings[number] = decode_settings(found[0][0])
        return self._settings[number]

    def seed_of(self, number: int) -> str:
        if number not in self.rounds:
            raise Damaged(f"round {number} is missing")
        return self.rounds[number].seed

    def opening_of(self, number: int) -> Moment:
        return read_moment(self._thread.database, self.rounds[number].opened)

    def before_fresh_start(self) -> Moment:
        """How the league stood just before its latest one."""
        return self._end_of(self.moment.state.since - 1)

    def time_of(self, event: int) -> datetime:
        return read_moment(self._thread.database, event).at

    def recap_of(self, number: int) -> Recap | None:
        query = "recap FROM rounds WHERE number = ? AND recap IS NOT NULL"
        return next(iter(self._decoded(Recap, query, number)), None)

    def rounds_without_recap(self) -> list[int]:
        """Newest first."""
        return self._ids("SELECT number FROM rounds WHERE recap IS NULL ORDER BY number DESC")

    def marks(self) -> set[str]:
        """Of the staff's actions that took effect."""
        return {mark for (mark,) in self.rows("SELECT mark FROM events WHERE mark IS NOT NULL")}

    def unplayed(self, planned_after: int = 0) -> list[MatchRecord]:
        """In order of id. With an event, only those that later events planned."""
        query = f"{MATCH} FROM {_UNPLAYED} AND planned > ?3 ORDER BY id"
        found = self._decoded(
            MatchRecord, query, self.moment.event, self.last_finished, planned_after
        )
        for match in found:
            table = self._live_tables.get(match.table)
            if not table or sorted(match.entries) != sorted(table.entries):
                raise Damaged(f"the record of match {match.id} makes no sense")
        return found

    def dropped_after(self, event: int) -> list[int]:
        """The matches that later events took off the queue."""
        query = "SELECT id FROM matches WHERE dropped > ? AND dropped <= ?"
        return self._ids(query, event, self.moment.event)

    @cached_property
    def unplayed_blocks(self) -> list[tuple[int, int, int]]:
        """The table, deals and number of each block that a seating has still to play."""
        query = f"SELECT DISTINCT table_number, deals, block FROM {_UNPLAYED}"
        return self.rows(query, self.moment.event, self.last_finished) if self._left else []

    @property
    def tables_to_play(self) -> set[int]:
        return {table for table, _, _ in self.unplayed_blocks}

    def matches_with_deals_in_use(self) -> frozenset[int]:
        """The stored matches, of any round, whose deals another seating has still to play."""
        waiting = {(deals, block) for _, deals, block in self.unplayed_blocks}
        tables = self.tables_to_play
        found = self._dealt(self.moment, tables, {one for one, _ in waiting}, "id, deals, block")
        return frozenset(row[0] for row in found if row[1:] in waiting)

    def seatings_of(self, match: MatchRecord) -> list[MatchRecord]:
        """The stored matches that played its deals in its round, itself among them."""
        then = self.opening_of(match.round)
        found = self._dealt(then, [match.table], [match.deals], "id, round, block")
        return [self.match(row[0]) for row in found if row[1:] == (match.round, match.block)]

    def earlier_tables(self, wanted: Iterable[Table], start: int) -> Iterator[Table]:
        """Those since a fresh start that seat the same entries in the same versions as these."""
        query = f"{TABLE} FROM tables WHERE entries = ? AND versions = ? AND start = ?"
        for one in wanted:
            yield from self._decoded(
                Table, query, as_json(one.entries), as_json(one.versions), start
            )

    def tables_since(self, start: int) -> list[Table]:
        """All that have counted since a fresh start."""
        return self._decoded(Table, f"{TABLE} FROM tables WHERE start = ? ORDER BY number", start)

    def blocks_at(self, tables: Iterable[int]) -> dict[int, list[PlannedBlock]]:
        """All that were ever planned, by table."""
        found = defaultdict(list)
        for table, *block, played, dropped in self.rows(
            "SELECT table_number, block, first_series, series, count(finished) = count(*),"
            " max(dropped IS NOT NULL) FROM matches LEFT JOIN summaries USING (id)"
            f" WHERE table_number {AMONG} GROUP BY table_number, round, block, planned",
            as_json([*tables]),
        ):
            found[table].append(PlannedBlock(Block(*block), bool(played), bool(dropped)))
        return found

    def blocks_dealt(self, start: int) -> dict[int, list[Block]]:
        """All that were planned since a fresh start, by their deals."""
        found = defaultdict(list)
        query = "SELECT DISTINCT deals, block, first_series, series FROM matches WHERE round >= ?"
        for deals, *block in sorted(self.rows(query, start)):
            found[deals].append(Block(*block))
        return found

    def next_numbers(self) -> tuple[int, int, int]:
        """For a new entry, table and match."""
        keys = ("id", "entries"), ("number", "tables"), ("id", "matches")
        entry, table, match = (
            self._ids(f"SELECT coalesce(max({key}) + 1, 0) FROM {table}")[0] for key, table in keys
        )
        return entry, table, match

    def match(self, number: int) -> MatchRecord:
        for found in self._decoded(MatchRecord, f"{MATCH} FROM matches WHERE id = ?", number):
            return self._checked_record(found)
        raise Damaged(f"match {number} is not in the schedule")

    def seated(self, match: MatchRecord) -> list[str]:
        return [self.names[entry] for entry in match.entries]

    def stints(self) -> list[Stint]:
        """Every entry's, oldest first."""
        found, latest = [], dict[int, Stint]()
        for entry, state, first, next_round in self.rows(
            "SELECT entry, entry_states.state, began.round, ended.round FROM entry_states"
            " JOIN events began ON began.id = since"
            " LEFT JOIN events ended ON ended.id = until AND until <= ?1"
            " WHERE since <= ?1 ORDER BY since, entry",
            self._viewed,
        ):
            state = msgspec.json.decode(str(state), type=Entry)
            if not (state.plays and state.version):
                latest.pop(entry, None)
                continue
            if entry not in latest or latest[entry].version != state.version:
                latest[entry] = Stint(entry, state.version, first, 0, self.rounds[first].started)
                found.append(latest[entry])
            latest[entry].last = self.round.number if next_round is None else next_round - 1
        return found

    def arrivals(self) -> dict[int, int]:
        """By entry, the event since which it has stood as it does."""
        query = f"SELECT entry, since FROM entry_states WHERE {HOLDS}"
        return dict(self.rows(query, self.moment.event))

    @cached_property
    def versions(self) -> dict[tuple[int, int], Version]:
        """All that there ever were, by entry and number."""
        return {(one.entry, one.number): one for one in self._versions("1")}

    def versions_of(self, entry: int) -> list[Version]:
        """Oldest first."""
        return self._versions("entry = ?", entry)

    def newest_versions(self) -> list[Version]:
        """One for each entry that has ever had a bot."""
        newest = "SELECT id, (SELECT max(number) FROM versions WHERE entry = id) FROM entries"
        return self._versions(f"(entry, number) IN ({newest})")

    def version(self, entry: int, number: int) -> Version:
        for found in self._versions("entry = ? AND number = ?", entry, number):
            return found
        raise Damaged(f"version {number} of {self.names.get(entry, entry)} is missing")

    def lineup(self) -> list[Version]:
        return [self.version(entry, number) for entry, number in self.plan.lineup.items()]

    def written(self) -> dict[str, Written]:
        found = self.rows("SELECT name, written FROM entries WHERE written IS NOT NULL")
        return {str(name): msgspec.json.decode(str(text), type=Written) for name, text in found}

    def rows(self, query: str, *values: object) -> list[Any]:
        """For the store's own modules."""
        return rows(self._thread.database, query, *values)

    def _stand_at(self, moment: Moment, last: int, left: dict[int, int]) -> None:
        self.moment, self.last_finished, self._left = moment, last, left
        self.__dict__.pop("unplayed_blocks", None)
        query = "SELECT id FROM entries WHERE EXISTS (SELECT 1 FROM versions WHERE entry = id)"
        with_bots = set(self._ids(query))
        self.names = {entry: name for name, entry in moment.ids.items() if entry in with_bots}
        self._look_at(moment, sum(left.values()))
        self._live_tables = self.plan.table_numbered

    def _look_at(self, moment: Moment, lacking: int) -> None:
        self._viewed, self._lacking = moment.event, lacking
        self.plan = self._plan_at(moment)
        self.round = self.rounds[moment.round]
        # This says whether every table that counts has played all that it was to.
        self.complete = not (lacking or moment.state.deciding)

    def _end_of(self, number: int) -> Moment:
        following = self.rounds.get(number + 1)
        return (
            read_moment(self._thread.database, following.opened - 1) if following else self.moment
        )

    def _plan_at(self, moment: Moment) -> Plan:
        counting = f"{TABLE} FROM counting JOIN tables ON number = table_number WHERE {HOLDS}"
        tables = self._decoded(Table, f"{counting} ORDER BY number", moment.event)
        lineup, size = moment.lineup, moment.settings.rules.players
        entries = {name: one for name, one in moment.entries.items() if one.status == "playing"}
        late = {moment.ids[name]: one.late.version for name, one in entries.items() if one.late}
        playing = {*lineup, *late}
        if not playing <= self.names.keys() or any(
            not len(playing.intersection(table.entries)) == len(table.entries) == size
            for table in tables
        ):
            raise Damaged("its schedule makes no sense")
        state, recap = moment.state, self.recap_of(moment.round)
        late_tables = [one for one in tables if one.seats & late.items()] if late else []
        if late_tables:
            tables = [one for one in tables if not one.seats & late.items()]
        return Plan(
            settings=moment.settings,
            seed=self.seed_of(moment.round),
            lineup=lineup,
            tables=tables,
            round=moment.round,
            since=state.since,
            settling=state.settling,
            final=state.final,
            late=late,
            late_tables=late_tables,
            hosted=state.hosted,
            provisional=frozenset(moment.ids[name] for name, e in entries.items() if e.provisional),
            excluded=[one.refusal for one in entries.values() if one.refusal and not one.plays],
            turned_away=[one.refusal for one in entries.values() if one.refusal and one.plays],
            out=sorted(moment.out),
            changed=sorted(name for name, one in entries.items() if one.changed),
            previous_ranks=recap.ranks if recap else {},
        )

    def _dealt(
        self, moment: Moment, tables: Iterable[int], deals: Iterable[int], columns: str
    ) -> list[Any]:
        """The stored matches on the deals of some tables, since the moment's fresh start."""
        shared = moment.settings.design.shares_deals
        return self.rows(
            f"SELECT {columns} FROM matches JOIN summaries USING (id)"
            f" WHERE {'deals' if shared else 'table_number'} {AMONG}"
            " AND round >= ? AND +finished <= ? ORDER BY +id",
            as_json([*(deals if shared else tables)]),
            moment.state.since,
            self.last_finished,
        )

    def _versions(self, which: str, *values: int) -> list[Version]:
        query = f"SELECT name, version FROM versions JOIN entries ON id = entry WHERE {which}"
        found = []
        for name, text in self.rows(f"{query} ORDER BY entry, number", *values):
            version = msgspec.json.decode(str(text), type=Version)
            # We store no `copy`, and another's file must not choose what the sandbox shows by one.
            found.append(replace(version, bot=replace(version.bot, name=str(name), copy="")))
        return found

    def _checked_record(self, match: MatchRecord) -> MatchRecord:
        # Rules change only with a fresh start, so the matches that count need no look-up.
        counts = self.plan.since <= match.round <= self.plan.round
        size = (self.plan.settings if counts else self.settings_of(match.round)).rules.players
        if not (
            len(self.names.keys() & match.entries) == size
            and len(match.entries) == len(match.versions) == size
            and 0 < match.series <= 100_000
        ):
            raise Damaged(f"the record of match {match.id} makes no sense")
        return match

    def _decoded(self, kind: type[T], query: str, *values: object) -> list[T]:
        texts: Sequence[str] = [str(text) for (text,) in self.rows(f"SELECT {query}", *values)]
        return msgspec.json.decode(f"[{','.join(texts)}]", type=list[kind])  # type: ignore[valid-type]

    def _ids(self, query: str, *values: object) -> list[int]:
        return msgspec.convert([number for (number,) in self.rows(query, *values)], list[int])
