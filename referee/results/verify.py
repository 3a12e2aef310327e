"""Checks every stored hand, score and total against the seed and the rules."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from referee.game.faults import HandFault
from referee.game.match import Ask, Finished
from referee.results.hands.stored_moves import faults_by_hand, follow, match_of
from referee.schedule.matches import Block, MatchRecord, matches_of
from referee.store.connection import DAMAGE, Damaged
from referee.store.reader import Results
from referee.store.records import HandId, HandRow, hand_row

_UNREADABLE = {"cards": "the deal", "events": "the play", "ending": "the ending"}


class Checked(NamedTuple):
    hands: int
    problems: list[str]


def verify(results: Results) -> Iterator[Checked]:
    """One answer for the file as a whole, and then one for each match."""
    present = results.match_ids()
    yield Checked(0, list(_whole_file(results, set(present))))
    for number in present:
        try:
            yield _MatchCheck(results, number).run()
        except DAMAGE as error:
            yield Checked(0, [f"match {number}: cannot be read: {error}"])


def _whole_file(results: Results, present: set[int]) -> Iterator[str]:
    due, unplanned = set(results.strays()), present.copy()
    series = Counter[int]()  # by table, those that are played or queued
    for _, group in groupby(results.schedule(), lambda one: one[0].id - one[0].seating):
        block = list(group)
        first, states = block[0][0], {state for _, state in block}
        due.update(match.id for match, state in block if state == "played")
        unplanned.difference_update(match.id for match, _ in block)
        series[first.table] += 0 if "retired" in states else first.series
        try:
            yield from _block(results, [match for match, _ in block])
            if "left" in states and not results.settings_of(first.round).design.ends_early:
                yield f"match {first.id}: was dropped, though its table counted"
        except DAMAGE as error:
            yield f"match {first.id}: {error}"
    for number in sorted(due - present - {*results.finished_later()}):
        yield f"match {number}: removed"
    for number in sorted(unplanned):
        yield f"match {number}: is not in the schedule"
    for table in results.plan.tables:
        if not series[table.number]:
            yield f"table {table.number}: its matches were removed"
    if len(present) != results.stored:
        yield f"{results.stored:,} matches were written, and {len(present):,} are here"


def _block(results: Results, stored: list[MatchRecord]) -> Iterator[str]:
    """Holds a block's matches to the seatings that its table and the seed give."""
    first, by_id = stored[0], {match.id: match for match in stored}
    block = results.table(first.table), Block(first.block, first.first_series, first.series)
    seed, first_id = results.seed_of(first.round), first.id - first.seating
    for planned in matches_of([block], seed, first.round, first_id):
        if not (match := by_id.pop(planned.id, None)):
            yield f"match {planned.id}: removed"
        # Earlier releases let a changed bot play on at its table, so any of its versions will do.
        elif match != replace(planned, versions=match.versions):
            yield f"match {planned.id}: the seats or deals are not those of the schedule"
        elif not results.versions.keys() >= {*zip(match.entries, match.versions, strict=False)}:
            yield f"match {planned.id}: seats a version that is missing"
    yield from (f"match {number}: is not in the schedule" for number in by_id)


class _MatchCheck:
    def __init__(self, results: Results, number: int) -> None:
        self._summary = results.summary(number)
        self._record = self._summary.match
        self._match = match_of(results, self._record)
        self._rows = {row[:2]: row for row in results.hands(number)}
        self._faults = faults_by_hand(results.faults(number))
        self._problems: list[str] = []
        self._decisions = [0] * len(self._record.entries)
        self._broken: set[int] = set()  # series with a hand that could not be played to its end

    def run(self) -> Checked:
        match, summary, hands = self._match, self._summary, len(self._rows)
        for _ in match.hands():
            self._next_hand()
        for place in sorted({*self._rows, *self._faults}):
            self._note(place, "is not part of its series")
        problems = []
        if len(summary.series) != len(match.totals):
            problems.append(f"has totals for {len(summary.series)} series, not {len(match.totals)}")
        both = zip(summary.series, match.totals, strict=False)
        for number, (stored, true) in enumerate(both, self._record.first_series):
            for field in ("hands", "totals", "won", "faults"):
                should = getattr(true, field)
                if (was := getattr(stored, field)) != should and number not in self._broken:
                    problems.append(f"series {number}: {field}: stored {was}, should be {should}")
        if not self._broken and [seat.decisions for seat in summary.seats] != self._decisions:
            problems.append("the count of decisions was altered")
        return Checked(hands, self._problems + [f"match {self._record.id}: {p}" for p in problems])

    def _next_hand(self) -> None:
        match = self._match
        place = match.series_number, match.series.number
        faults, row = self._faults.pop(place, []), self._rows.pop(place, None)
        try:
            if row is None:
                raise Damaged("removed")
            self._hand(row, faults)
        except Damaged as error:
            # Without every score, there is no telling where a series to a target ended.
            if row or not (match.rules.target and match.series_number in self._broken):
                self._note(place, str(error))
            self._broken.add(match.series_number)
            match.abandon([fault.seat for fault in faults])

    def _hand(self, row: HandRow, faults: list[HandFault]) -> None:
        for step, answer in follow(self._match, row, faults):
            if isinstance(step, Ask):
                self._decisions[step.seat] += isinstance(answer, str)
            elif isinstance(step, Finished):
                self._compare(row, faults, step)

    def _compare(self, row: HandRow, faults: list[HandFault], true: Finished) -> None:
        place = row.series, row.number
        for field, was, should in zip(HandRow._fields, row, hand_row(true), strict=True):
            if was != should and field in _UNREADABLE:
                self._note(place, f"{_UNREADABLE[field]} is not what the seed and the rules give")
            elif was != should:
                self._note(place, f"{field}: stored {was!s:.100}, should be {should!s}")
        if {f.seat for f in faults if f.fault.kind == "out"} != self._match.sitting_out:
            self._note(place, "who sat out does not follow from the earlier faults")
        elif [fault[:-1] for fault in faults] != [fault[:-1] for fault in true.faults]:
            self._note(place, "a fault is charged where its seat was not asked")

    def _note(self, place: tuple[int, int], problem: str) -> None:
        self._problems.append(f"hand {HandId(self._record.id, *place)}: {problem}")
