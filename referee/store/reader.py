"""Reads a results file as it stood when it was opened, even while a run is adding to it."""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import starmap
from operator import attrgetter
from pathlib import Path
from typing import Literal

import msgspec

from referee.errors import BadInput, unknown
from referee.game.faults import Fault, HandFault
from referee.game.match import SeriesTotals
from referee.schedule.matches import MatchRecord, Table
from referee.schedule.measures import LuckyTotals
from referee.store import migrations
from referee.store.connection import (
    Damaged,
    blaming_the_file,
    connect,
    format_of,
    patiently,
    recognise,
)
from referee.store.moments import Moment, read_moment
from referee.store.records import HandId, HandRow, StoredSummary, Summary
from referee.store.schedule_reader import AMONG, MATCH, TABLE, ScheduleReader
from referee.store.schema import VERSION, as_json

# A match is "retired" if it was dropped with its table, and "left" if its round ended early.
MatchState = Literal["queued", "played", "retired", "left"]
KeptSummaries = dict[tuple[str, object], Summary]  # by the stored record and summary
_BATCH = 200
_BOT = attrgetter("bot")
_SUMMARY = msgspec.json.Decoder(StoredSummary)
_RECORD = msgspec.json.Decoder(MatchRecord)
_FAULT = msgspec.json.Decoder(Fault)


class Results(ScheduleReader):
    """What was played. A match can be read whether it counts or not."""

    def require_original(self, to: str) -> None:
        if self.plan.settings.public:
            raise BadInput(
                f"{self.path}: a public copy, which holds no bots and no logs; "
                f"to {to}, use the results file that it was made from"
            )

    @contextmanager
    def reopened(self) -> Iterator[None]:
        """For a reader that lives long, since an open file could not be sealed.

        Each thread has a connection of its own, so several may do this at once.
        """
        with _opened(self.path) as database:
            _begin_reading(database)
            self._thread.database = database
            yield

    def match_ids(self, *, as_finished: bool = False) -> list[int]:
        """Every stored match, by default in schedule order."""
        order = "finished" if as_finished else "id"
        return self._ids(
            f"SELECT id FROM summaries WHERE +finished <= ? ORDER BY {order}", self.last_finished
        )

    def counted(self, *, as_finished: bool = False) -> list[int]:
        """The matches that count, with those of the same deals and block together."""
        return self._ids(
            f"SELECT id FROM matches JOIN summaries USING (id) WHERE table_number {AMONG}"
            " AND planned <= ?2 AND coalesce(dropped > ?2, 1) AND +finished <= ?3"
            f" ORDER BY {'finished' if as_finished else 'deals, block, id'}",
            as_json([table.number for table in self.plan.tables]),
            self._viewed,
            self.last_finished,
        )

    def tables_seating(self, entry: int, after: int) -> tuple[list[Table], int]:
        """In any round, among the tables numbered above `after`. Also the highest number of all."""
        (last,) = self._ids("SELECT coalesce(max(number), -1) FROM tables")
        # `instr` spares most rows the cost of being parsed.
        query = (
            "json_array(number, deals, json(entries), json(versions)) FROM tables"
            " WHERE number > ?1 AND number <= ?2 AND instr(entries, ?3)"
            " AND EXISTS (SELECT 1 FROM json_each(entries) WHERE value = ?3)"
        )
        return self._decoded(Table, query, after, last, entry), last

    def match_counts(self, tables: Iterable[int]) -> dict[int, int]:
        """How many matches are stored for each of these tables that has any."""
        rows = self.rows(
            "SELECT table_number, count(*) FROM matches JOIN summaries USING (id)"
            " WHERE table_number IN (SELECT value FROM json_each(?)) AND +finished <= ? GROUP BY 1",
            as_json([*tables]),
            self.last_finished,
        )
        return dict(rows)

    def hands_counted(self) -> int:
        """How many were played at the tables of the standings."""
        return self._ids(
            "SELECT coalesce(sum(json_extract(value, '$[0]')), 0)"
            f" FROM summaries, json_each(summary, '$.series') WHERE summaries.id {AMONG}",
            as_json(self.counted()),
        )[0]

    def finished_at(self, table: Table) -> list[int]:
        """Its stored matches, in all rounds."""
        return self._ids(
            "SELECT id FROM matches JOIN summaries USING (id)"
            " WHERE table_number = ? AND +finished <= ? ORDER BY id",
            table.number,
            self.last_finished,
        )

    def summaries(self, matches: Sequence[int] | None = None) -> Iterator[Summary]:
        """By default, of the matches that count."""
        for record, stored in self._summary_rows(self.counted() if matches is None else matches):
            yield self._checked(self._checked_record(_RECORD.decode(record)), stored)

    def summaries_keeping(self, kept: KeptSummaries) -> list[Summary]:
        """Of the matches that count. They are shared with `kept`, which is left with these alone.

        Every row is read again, and only its decoding is spared. So it makes no difference what has
        become of the file since, even if another has taken its place.
        """
        found, now = [], KeptSummaries()
        for row in self._summary_rows(self.counted()):
            if summary := kept.get(row):
                self._checked_record(summary.match)
                now[row] = summary
            else:
                summary = self._checked(self._checked_record(_RECORD.decode(row[0])), row[1])
                # After a fault, a summary may rest on the hands as well as on its row.
                if not any(series.stand_in_wins for series in summary.series):
                    now[row] = summary
            found.append(summary)
        kept.clear()
        kept.update(now)
        return found

    def summary(self, match: int) -> Summary:
        return next(self.summaries([match]))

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
        rows = self.rows("SELECT * FROM faults WHERE match = ? ORDER BY 2, 3, 4", match)
        places = msgspec.convert([row[1:5] for row in rows], list[tuple[int, int, int, int | None]])
        size = len(self.match(match).entries) if places else 0
        if any(not 0 <= seat < size for _, _, seat, _ in places):
            raise Damaged(f"match {match} has a fault for a seat that does not exist")
        return [
            HandFault(*place, _FAULT.decode(str(row[5])))
            for place, row in zip(places, rows, strict=True)
        ]

    def matches_with_faults(self, *, ever: bool = False) -> list[int]:
        """Among those that count, or else among all."""
        faulty = set(self._ids("SELECT DISTINCT match FROM faults"))
        return sorted(faulty and faulty.intersection(self.match_ids() if ever else self.counted()))

    def schedule(self) -> Iterator[tuple[MatchRecord, MatchState]]:
        """Every match that was ever planned, in order of id."""
        after = -1
        while found := self.rows(
            f"SELECT id, {MATCH}, CASE WHEN dropped IS NULL"
            " THEN iif(EXISTS (SELECT 1 FROM queue WHERE match = id), 'queued', 'played')"
            " ELSE iif(EXISTS (SELECT 1 FROM counting c"
            "  WHERE until = dropped AND c.table_number = matches.table_number), 'retired', 'left')"
            " END FROM matches WHERE id > ? AND planned <= ? ORDER BY id LIMIT 5000",
            after,
            self.moment.event,
        ):
            yield from ((_RECORD.decode(record), state) for _, record, state in found)
            after = found[-1][0]

    def finished_later(self) -> list[int]:
        """The matches that have been stored since the reader's moment."""
        return self._ids("SELECT id FROM summaries WHERE finished > ?", self.last_finished)

    def table(self, number: int) -> Table:
        for found in self._decoded(Table, f"{TABLE} FROM tables WHERE number = ?", number):
            return found
        raise Damaged(f"table {number} is missing")

    def strays(self) -> list[int]:
        """Matches that have hands and no summary."""
        return self._ids("SELECT DISTINCT match FROM hands EXCEPT SELECT id FROM summaries")

    def matches_logged(self, entry: int) -> list[int]:
        """Those in which an entry printed something, in all rounds."""
        return self._ids("SELECT match FROM logs WHERE bot = ? ORDER BY match", entry)

    def log(self, entry: int, match: int) -> bytes:
        query = "SELECT CAST(log AS BLOB) FROM logs WHERE (bot, match) = (?, ?)"
        packed = b"".join(log or b"" for (log,) in self.rows(query, entry, match))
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
        query = (
            "SELECT 1 FROM hands JOIN summaries ON id = match"
            " WHERE (match, series, number) = (?, ?, ?) AND +finished <= ?"
        )
        if self.rows(query, *wanted, self.last_finished):
            return wanted
        problem = f"{self.path}: there is no hand {wanted}"
        if rows := self.hands(wanted.match):
            first, last = (HandId(wanted.match, *row[:2]) for row in (rows[0], rows[-1]))
            raise BadInput(f"{problem}; match {wanted.match} runs from {first} to {last}")
        raise BadInput(f"{problem}; {self.stored:,} matches are stored, numbered from 0")

    def _hands(self, which: str, *values: int) -> list[HandRow]:
        rows = self.rows(f"SELECT * FROM hands WHERE {which} ORDER BY series, number", *values)
        return msgspec.convert([row[1:] for row in rows], list[HandRow], builtin_types=[bytes])

    def _summary_rows(self, matches: Sequence[int]) -> Iterator[tuple[str, object]]:
        for start in range(0, len(matches), _BATCH):
            batch = matches[start : start + _BATCH]
            rows = self.rows(
                f"SELECT id, {MATCH}, summary FROM matches JOIN summaries USING (id)"
                f" WHERE id {AMONG}",
                as_json(batch),
            )
            found = {row[0]: row[1:] for row in rows}
            for number in batch:
                if number not in found:
                    raise Damaged(f"match {number} has no summary")
                yield found[number]

    def _checked(self, match: MatchRecord, stored: object) -> Summary:
        summary = _SUMMARY.decode(str(stored))
        series, size = [*starmap(SeriesTotals, summary.series)], len(match.entries)
        if summary.id != match.id:
            raise Damaged(f"match {match.id} holds the summary of match {summary.id}")
        if tuple(map(_BOT, summary.seats)) != match.entries:
            raise Damaged(f"in match {match.id}, the bots are not in the seats of its record")
        for hands, totals, won, faults in summary.series:
            if not (hands > 0 and len(totals) == len(won) == len(faults) == size):
                raise Damaged(f"the summary of match {match.id} does not fit the schedule")
        if summary.luck:
            if [len(own) for own in summary.luck] != [size] * len(series):
                raise Damaged(f"the luck of match {match.id} does not fit the schedule")
            series = [*map(LuckyTotals.of, series, summary.luck)]
        for number, one in enumerate(series, match.first_series):
            if any(one.faults):
                one.stand_in_wins = self._stand_in_wins(match.id, number, one)
        return Summary(match, summary.seats, series, summary.seconds)

    def _stand_in_wins(self, match: int, number: int, series: SeriesTotals) -> tuple[int, ...]:
        """No format stores them, so they come from the hands, unless the totals leave no doubt."""
        both = list(zip(series.won, series.faults, strict=True))
        if all(not won or faults in (0, series.hands) for won, faults in both):
            return tuple(won if faults else 0 for won, faults in both)
        query = (
            "SELECT seat FROM faults JOIN hands USING (match, series, number)"
            " WHERE match = ? AND series = ? AND winner = seat"
        )
        return tuple(map(self._ids(query, match, number).count, range(len(both))))


@contextmanager
def open_results(path: Path) -> Iterator[Results]:
    with _opened(path) as database:
        results = Results(path, database)
        _begin_reading(database)
        yield results


def read_present(path: Path) -> Moment:
    """How the league stands now, without its tables."""
    with _opened(path) as database:
        return read_moment(database)


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    """In a transaction, which `_begin_reading` ends."""
    recognise(path)
    with blaming_the_file(path), closing(connect(path)) as database:
        database.execute("PRAGMA temp_store = MEMORY")
        database.execute("BEGIN")  # so that the rounds and the last match agree
        if (version := patiently(lambda: format_of(database, path))) < VERSION:
            migrations.view(path, database, version)
        yield database


def _begin_reading(database: sqlite3.Connection) -> None:
    database.execute("COMMIT")
    database.execute("PRAGMA query_only = ON")
