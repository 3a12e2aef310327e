"""Reads a results file as it stood when it was opened, even while a run is adding to it.

Every query is short and fetched whole, since an open cursor keeps the writer's log growing.
"""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from referee.entries.versions.fingerprints import Version
from referee.entries.versions.sources import Written
from referee.errors import BadInput, unknown
from referee.game.faults import Fault, HandFault
from referee.game.match import SeriesTotals
from referee.schedule.matches import MatchRecord, Table
from referee.schedule.plan import Plan, RoundSettings
from referee.store import format1
from referee.store.connection import (
    Damaged,
    blaming_the_file,
    connect,
    format_of,
    patiently,
    recognise,
)
from referee.store.records import HandId, HandRow, StoredSummary, Summary
from referee.store.schema import as_json

_BATCH = 200
_SUMMARY = msgspec.json.Decoder(StoredSummary)
_FAULT = msgspec.json.Decoder(Fault)
_NUMBERS = msgspec.json.Decoder(tuple[int, ...])


class Round(msgspec.Struct, array_like=True):
    number: int
    referee: str  # the version that opened it
    started: str  # ISO 8601, in UTC
    stored: int  # how many of its matches were written
    complete: int


class Results:
    """`round` and `plan` are at first the latest. A match can be read whether it counts or not."""

    def __init__(self, path: Path, database: sqlite3.Connection) -> None:
        self.path = path
        self._database = database
        rows = self._rows("SELECT number, referee, started, matches, complete FROM rounds")
        self.rounds = {one.number: one for one in msgspec.convert(rows, list[Round])}
        if not self.rounds:
            raise Damaged("it describes no run")
        self._last = self._rows("SELECT coalesce(max(finished), 0) FROM matches")[0][0]
        self._plans: dict[int, Plan] = {}
        self.names = msgspec.convert(dict(self._rows("SELECT * FROM entries")), dict[int, str])
        self.round = self.rounds[max(self.rounds)]
        self.plan = self.plan_of(self.round.number)

    @property
    def complete(self) -> bool:
        return bool(self.round.complete)

    @property
    def stored(self) -> int:
        """How many matches were written, in all rounds."""
        return sum(one.stored for one in self.rounds.values())

    @property
    def round_in_play(self) -> int | None:
        """Whose seed and deals are still secret. An earlier unfinished round is never resumed."""
        last = self.rounds[max(self.rounds)]
        return None if last.complete else last.number

    @property
    def rounds_in_play(self) -> frozenset[int]:
        """Those with a match still to be played, whose seeds are therefore secret."""
        return frozenset([self.round_in_play] if self.round_in_play else [])

    def settings_of(self, number: int) -> RoundSettings:
        """Each round has its own rules, limits and seed."""
        return self.plan_of(number)

    def seatings_of(self, match: MatchRecord) -> list[MatchRecord]:
        """The stored matches that played its deals, itself among them."""
        tables = [one for one in self.plan_of(match.round).tables if one.deals == match.deals]
        place = match.round, match.block
        found = (one for one in self.matches_at(tables) if (one.round, one.block) == place)
        return sorted(found, key=lambda one: one.id)

    def matches_with_deals_in_use(self) -> frozenset[int]:
        """The stored matches, of any round, whose deals another seating has still to play."""
        if not self.round_in_play:
            return frozenset()
        plan, blocks = self.plan_of(self.round_in_play), dict[tuple[int, int], list[int]]()
        for one in self.matches_at(plan.tables):
            if one.round == plan.round:
                blocks.setdefault((one.deals, one.block), []).append(one.id)
        short = (ids for (d, _), ids in blocks.items() if len(ids) < plan.matches_sharing(d))
        return frozenset(number for ids in short for number in ids)

    def versions_of(self, entry: int) -> list[Version]:
        """Oldest first."""
        return [one for one in self.versions.values() if one.entry == entry]

    def newest_versions(self) -> list[Version]:
        """One for each entry that has ever played."""
        return list({one.entry: one for one in self.versions.values()}.values())

    def require_original(self, to: str) -> None:
        if self.plan.public:
            raise BadInput(
                f"{self.path}: a public copy, which holds no bots and no logs; "
                f"to {to}, use the results file that it was made from"
            )

    @contextmanager
    def reopened(self) -> Iterator[None]:
        """For a reader that lives long, since an open file could not be sealed."""
        with open_results(self.path) as now:
            self._database = now._database
            yield

    def lineups(self) -> dict[int, dict[int, int]]:
        """By round, the version in which each entry played."""
        rows = self._rows("SELECT number, json_extract(plan, '$.lineup') FROM rounds ORDER BY 1")
        return {
            number: msgspec.json.decode(str(text), type=dict[int, int])
            for number, text in rows
            if number in self.rounds
        }

    def go_back_to(self, number: int) -> None:
        if number not in self.rounds:
            there = "round 1" if len(self.rounds) == 1 else f"rounds 1 to {max(self.rounds)}"
            raise BadInput(f"{self.path}: there is no round {number}, only {there}")
        self.round, self.plan = self.rounds[number], self.plan_of(number)

    def plan_of(self, number: int) -> Plan:
        if number not in self._plans:
            rows = self._rows("SELECT plan FROM rounds WHERE number = ?", number)
            if not rows:
                raise Damaged(f"round {number} is missing")
            plan = msgspec.json.decode(str(rows[0][0]), type=Plan)
            if not (plan.makes_sense and plan.lineup.keys() <= self.names.keys()):
                raise Damaged("its schedule makes no sense")
            self._plans[number] = plan
        return self._plans[number]

    @cached_property
    def versions(self) -> dict[tuple[int, int], Version]:
        """By entry and number."""
        rows = self._rows("SELECT version FROM versions ORDER BY entry, number")
        stored = (msgspec.json.decode(str(text), type=Version) for (text,) in rows)
        return {(version.entry, version.number): version for version in stored}

    def version(self, entry: int, number: int) -> Version:
        if (entry, number) not in self.versions:
            raise Damaged(f"version {number} of {self.names[entry]} is missing")
        return self.versions[entry, number]

    def lineup(self) -> list[Version]:
        return [self.version(entry, number) for entry, number in self.plan.lineup.items()]

    def written(self) -> dict[str, Written]:
        rows = self._rows("SELECT name, files FROM written")
        return {str(name): msgspec.json.decode(str(text), type=Written) for name, text in rows}

    def matches_at(self, tables: Iterable[Table]) -> list[MatchRecord]:
        """In all rounds."""
        rows = self._rows(
            "SELECT * FROM seatings WHERE table_number IN (SELECT value FROM json_each(?))",
            as_json([table.number for table in tables]),
        )
        return [self._record(row) for row in rows]

    def match_ids(self, *, as_finished: bool = False) -> list[int]:
        """Every stored match, by default in schedule order."""
        order = "finished" if as_finished else "id"
        return self._ids(
            f"SELECT id FROM matches WHERE +finished <= ? ORDER BY {order}", self._last
        )

    def counted(self, *, as_finished: bool = False) -> list[int]:
        """The matches that count, with those of the same deals and block together."""
        return self._ids(
            "SELECT match FROM seatings JOIN matches ON id = match"
            " WHERE table_number IN (SELECT value FROM json_each(?))"
            " AND round <= ? AND +finished <= ? AND +match NOT IN (SELECT value FROM json_each(?))"
            f" ORDER BY {'finished' if as_finished else 'deals, block, match'}",
            as_json([table.number for table in self.plan.tables]),
            self.round.number,
            self._last,
            as_json(self.plan.torn),
        )

    def summaries(self, matches: Sequence[int] | None = None) -> Iterator[Summary]:
        """By default, of the matches that count."""
        matches = self.counted() if matches is None else matches
        for start in range(0, len(matches), _BATCH):
            batch = matches[start : start + _BATCH]
            rows = self._rows(
                "SELECT seatings.*, summary FROM seatings JOIN matches ON id = match"
                " WHERE match IN (SELECT value FROM json_each(?))",
                as_json(batch),
            )
            found = {row[0]: row for row in rows}
            for number in batch:
                if number not in found:
                    raise Damaged(f"match {number} has no summary")
                yield self._checked(self._record(found[number][:-1]), found[number][-1])

    def summary(self, match: int) -> Summary:
        return next(self.summaries([match]))

    def match(self, number: int) -> MatchRecord:
        rows = self._rows("SELECT * FROM seatings WHERE match = ?", number)
        if not rows:
            raise Damaged(f"match {number} is not in the schedule")
        return self._record(rows[0])

    def seated(self, match: MatchRecord) -> list[str]:
        return [self.names[entry] for entry in match.entries]

    def hands(self, match: int) -> list[HandRow]:
        return self._hands("match = ?", match)

    def series_hands(self, match: int, series: int) -> list[HandRow]:
        return self._hands("match = ? AND series = ?", match, series)

    def hand(self, wanted: HandId) -> HandRow:
        rows = self._hands("(match, series, number) = (?, ?, ?)", *wanted)
        if not rows:
            raise Damaged(f"hand {wanted} is missing")
        return rows[0]

    def faults(self, match: int) -> list[HandFault]:
        rows = self._rows("SELECT * FROM faults WHERE match = ? ORDER BY 2, 3, 4", match)
        places = msgspec.convert([row[1:5] for row in rows], list[tuple[int, int, int, int | None]])
        if any(not 0 <= seat < self.plan.rules.players for _, _, seat, _ in places):
            raise Damaged(f"match {match} has a fault for a seat that does not exist")
        return [
            HandFault(*place, _FAULT.decode(str(row[5])))
            for place, row in zip(places, rows, strict=True)
        ]

    def matches_with_faults(self, *, ever: bool = False) -> list[int]:
        """Among those that count, or else among all."""
        faulty = set(self._ids("SELECT DISTINCT match FROM faults"))
        return sorted(faulty and faulty.intersection(self.match_ids() if ever else self.counted()))

    def strays(self) -> list[int]:
        """Matches that have hands and no summary."""
        return self._ids("SELECT DISTINCT match FROM hands EXCEPT SELECT id FROM matches")

    def matches_logged(self, entry: int) -> list[int]:
        """Those in which an entry printed something, in all rounds."""
        return self._ids("SELECT match FROM logs WHERE bot = ? ORDER BY match", entry)

    def log(self, entry: int, match: int) -> bytes:
        query = "SELECT CAST(log AS BLOB) FROM logs WHERE (bot, match) = (?, ?)"
        packed = b"".join(log or b"" for (log,) in self._rows(query, entry, match))
        return zlib.decompressobj().decompress(packed, 1 << 20)

    def logs(self, entry: int) -> Iterator[tuple[int, bytes]]:
        """What an entry printed, by match."""
        return ((match, self.log(entry, match)) for match in self.matches_logged(entry))

    def find_bot(self, name: str) -> int:
        """An entry, by its name in any letter case. `sample:NAME` is that sample, however named."""
        wanted = name.casefold()
        found = [entry for entry, known in self.names.items() if known == name] or [
            entry for entry, known in self.names.items() if known.casefold() == wanted
        ]
        if not found and wanted.startswith("sample:"):
            found = [
                entry
                for (entry, _), version in self.versions.items()
                if version.bot.kind == "sample"
                and wanted.removeprefix("sample:")
                in (version.bot.name.casefold(), not version.bot.overridden and version.bot.path)
            ][:1]
        if len(found) != 1:
            raise BadInput(f"{self.path}: {unknown('bot', name, self.names.values())}")
        return found[0]

    def find_seat(self, hand: HandId, name: str) -> int:
        entry, match = self.find_bot(name), self.match(hand.match)
        if entry not in match.entries:
            there = ", ".join(self.seated(match))
            raise BadInput(f"{self.names[entry]} did not play hand {hand}; it was {there}")
        return match.entries.index(entry)

    def find_hand(self, text: str) -> HandId:
        parts = text.strip().split(".")
        if len(parts) != 3 or not all(part.isdecimal() and len(part) < 18 for part in parts):
            raise BadInput(f"{text!r:.60} is not a hand's id: write match.series.number, as 0.0.0")
        wanted = HandId(*map(int, parts))
        if self._rows("SELECT 1 FROM hands WHERE (match, series, number) = (?, ?, ?)", *wanted):
            return wanted
        problem = f"{self.path}: there is no hand {wanted}"
        if rows := self.hands(wanted.match):
            first, last = (HandId(wanted.match, *row[:2]) for row in (rows[0], rows[-1]))
            raise BadInput(f"{problem}; match {wanted.match} runs from {first} to {last}")
        raise BadInput(f"{problem}; {self.stored:,} matches are stored, numbered from 0")

    def _hands(self, which: str, *values: int) -> list[HandRow]:
        rows = self._rows(f"SELECT * FROM hands WHERE {which} ORDER BY series, number", *values)
        return msgspec.convert([row[1:] for row in rows], list[HandRow], builtin_types=[bytes])

    def _record(self, row: Sequence[object]) -> MatchRecord:
        seats = [_NUMBERS.decode(str(column)) for column in row[-2:]]
        match = msgspec.convert([*row[:-2], *seats], MatchRecord)
        if not (
            len(set(match.entries)) == len(match.entries) == len(match.versions)
            and len(match.entries) == self.plan.rules.players
            and all(entry in self.names for entry in match.entries)
            and 0 < match.series <= 100_000
        ):
            raise Damaged(f"the record of match {match.id} makes no sense")
        return match

    def _checked(self, match: MatchRecord, stored: object) -> Summary:
        summary = _SUMMARY.decode(str(stored))
        series, size = [SeriesTotals(*one) for one in summary.series], len(match.entries)
        if summary.id != match.id:
            raise Damaged(f"match {match.id} holds the summary of match {summary.id}")
        if tuple(seat.bot for seat in summary.seats) != match.entries:
            raise Damaged(f"in match {match.id}, the bots are not in the seats of its record")
        if not all(
            s.hands > 0 and len(s.totals) == len(s.won) == len(s.faults) == size for s in series
        ):
            raise Damaged(f"the summary of match {match.id} does not fit the schedule")
        return Summary(match, summary.seats, series)

    def _ids(self, query: str, *values: int | str) -> list[int]:
        return msgspec.convert([number for (number,) in self._rows(query, *values)], list[int])

    def _rows(self, query: str, *values: int | str) -> list[Any]:
        return patiently(lambda: self._database.execute(query, values).fetchall())


@contextmanager
def open_results(path: Path) -> Iterator[Results]:
    recognise(path)
    with blaming_the_file(path), closing(connect(path)) as database:
        database.execute("PRAGMA temp_store = MEMORY")
        database.execute("BEGIN")  # so that the rounds and the last match agree
        if patiently(lambda: format_of(database, path)) < 2:
            format1.view_as_format2(database)
        results = Results(path, database)
        database.execute("COMMIT")
        database.execute("PRAGMA query_only = ON")
        yield results
