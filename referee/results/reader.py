"""Reads a results file as it stood when it was opened, even while a run is adding to it.

Every query is short and fetched whole, since an open cursor would hold up the writer.
"""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from referee.errors import BadInput, unknown
from referee.game.rules import RulesError
from referee.host.fault import Fault
from referee.results import schema
from referee.tournament.plan import Plan
from referee.tournament.record import HandFault, HandRow, Summary

_BATCH = 200
_SUMMARY = msgspec.json.Decoder(Summary)
_FAULT = msgspec.json.Decoder(Fault)


class Damaged(Exception):
    """The file holds something that no referee wrote."""


DAMAGE = (Damaged, sqlite3.DatabaseError, msgspec.DecodeError, zlib.error, RulesError)


class HandId(NamedTuple):
    match: int
    series: int
    number: int

    def __str__(self) -> str:
        return f"{self.match}.{self.series}.{self.number}"


class Results:
    def __init__(self, path: Path, database: sqlite3.Connection) -> None:
        self.path = path
        self._database = database
        rows = self._rows(
            "SELECT plan, referee, started, matches, complete,"
            " (SELECT coalesce(max(finished), 0) FROM matches) FROM run, progress"
        )
        if len(rows) != 1:
            raise Damaged("it describes no run")
        stored_plan, version, started, stored, complete, self._last = rows[0]
        self.plan = plan = msgspec.json.decode(str(stored_plan), type=Plan)
        self.referee_version = str(version)
        self.started = str(started)  # ISO 8601, in UTC
        self.stored = msgspec.convert(stored, int)  # how many matches were written
        self.complete = bool(complete)
        self.names = [bot.name for bot in plan.bots]
        size, places = plan.rules.players, set(range(len(self.names)))
        seated = all(len(places.intersection(table)) == len(table) == size for table in plan.tables)
        if not (seated and plan.tables and min(plan.series, plan.series_per_match) > 0):
            raise Damaged("its schedule makes no sense")

    def match_ids(self) -> Iterator[int]:
        return (number for number, _ in self._matches("id", "NULL"))

    def summaries(self, *, as_finished: bool = False) -> Iterator[Summary]:
        """In schedule order, or in the order in which they finished."""
        for _, summary in self._matches("finished" if as_finished else "id", "summary"):
            yield self._checked(summary)

    def summary(self, match: int) -> Summary:
        rows = self._rows("SELECT summary FROM matches WHERE id = ?", match)
        if not rows:
            raise Damaged(f"match {match} has no summary")
        return self._checked(rows[0][0])

    def hands(self, match: int) -> list[HandRow]:
        return self._hands("match = ?", match)

    def series_hands(self, match: int, series: int) -> list[HandRow]:
        return self._hands("match = ? AND series = ?", match, series)

    def faults(self, match: int) -> list[HandFault]:
        rows = self._rows("SELECT * FROM faults WHERE match = ? ORDER BY 2, 3, 4", match)
        places = msgspec.convert([row[1:5] for row in rows], list[tuple[int, int, int, int | None]])
        if any(not 0 <= seat < self.plan.rules.players for _, _, seat, _ in places):
            raise Damaged(f"match {match} has a fault for a seat that does not exist")
        return [
            HandFault(*place, _FAULT.decode(str(row[5])))
            for place, row in zip(places, rows, strict=True)
        ]

    def matches_with_faults(self) -> list[int]:
        rows = self._rows(
            "SELECT id FROM matches WHERE finished <= ?"
            " AND EXISTS (SELECT 1 FROM faults WHERE match = id) ORDER BY id",
            self._last,
        )
        return [match for (match,) in rows]

    def strays(self) -> list[int]:
        """Matches that have hands and no summary."""
        rows = self._rows("SELECT DISTINCT match FROM hands EXCEPT SELECT id FROM matches")
        return msgspec.convert([match for (match,) in rows], list[int])

    def logs(self, bot: int) -> Iterator[tuple[int, bytes]]:
        """What a bot printed, by match."""
        for match, log in self._rows(
            "SELECT match, CAST(log AS BLOB) FROM logs WHERE bot = ? ORDER BY match", bot
        ):
            yield match, zlib.decompressobj().decompress(log or b"", 1 << 20)

    def find_bot(self, name: str) -> int:
        """A bot's place in the plan, by its name in any letter case."""
        if name in self.names:
            return self.names.index(name)
        wanted = name.casefold().removeprefix("sample:")
        alike = [place for place, known in enumerate(self.names) if known.casefold() == wanted]
        if len(alike) != 1:
            raise BadInput(f"{self.path}: {unknown('bot', name, self.names)}")
        return alike[0]

    def find_seat(self, hand: HandId, name: str) -> int:
        place, seats = self.find_bot(name), self.plan.match(hand.match).seats
        if place not in seats:
            there = ", ".join(self.names[bot] for bot in seats)
            raise BadInput(f"{self.names[place]} did not play hand {hand}; it was {there}")
        return seats.index(place)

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

    def _matches(self, key: str, column: str) -> Iterator[tuple[int, Any]]:
        after = -1
        # The plus sign keeps SQLite from choosing the index on `finished` over that on the key.
        while rows := self._rows(
            f"SELECT {key}, {column} FROM matches WHERE {key} > ? AND +finished <= ?"
            f" ORDER BY {key} LIMIT {_BATCH}",
            after,
            self._last,
        ):
            after = msgspec.convert(rows[-1][0], int)
            yield from rows

    def _checked(self, stored: object) -> Summary:
        summary = _SUMMARY.decode(str(stored))
        size = self.plan.rules.players
        if not (
            0 <= summary.id < self.plan.match_count
            and len(summary.seats) == size
            and all(0 <= seat.bot < len(self.names) for seat in summary.seats)
            and all(
                s.hands > 0 and len(s.totals) == len(s.won) == len(s.faults) == size
                for s in summary.series
            )
        ):
            raise Damaged(f"the summary of match {summary.id} does not fit the schedule")
        return summary

    def _rows(self, query: str, *values: int) -> list[Any]:
        return self._database.execute(query, values).fetchall()


@contextmanager
def open_results(path: Path) -> Iterator[Results]:
    schema.recognise(path)
    try:
        with closing(schema.connect(path)) as database:
            database.execute("PRAGMA query_only = ON")
            yield Results(path, database)
    except DAMAGE as error:
        raise BadInput(f"{path}: damaged: {error}") from None
