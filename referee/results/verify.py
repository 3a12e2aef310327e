"""Checks every stored hand, score and total against the seed and the rules."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from referee.game.faults import HandFault
from referee.game.match import Ask, Finished
from referee.results.hands.stored_moves import faults_by_hand, follow, match_of
from referee.store.connection import DAMAGE, Damaged
from referee.store.reader import Results
from referee.store.records import HandId, HandRow, hand_row
from referee.store.round_rows import Round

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
    for played in results.rounds.values():
        yield from _round(results, played, unplanned, due)
    for number in sorted(due - present):
        yield f"match {number}: removed"
    for number in sorted(unplanned):
        yield f"match {number}: is not in the schedule"
    if len(present) != results.stored:
        yield f"{results.stored:,} matches were written, and {len(present):,} are here"


def _round(results: Results, played: Round, unplanned: set[int], due: set[int]) -> Iterator[str]:
    """Takes the round's matches out of `unplanned`, and adds those it must have to `due`."""
    plan = (results.plan_of if played.number == 1 else results.additions_of)(played.number)
    if played.number == 1 and plan.tables != plan.design.tables(list(plan.lineup), plan):
        yield "the tables are not those that the seed gives"
    must = plan.design.matches_due(plan.match_count, played.stored, bool(played.complete))
    for planned in islice(plan.matches(), played.stored + 100_000):
        if planned.id < plan.first_match + must:
            due.add(planned.id)
        elif not unplanned:
            return
        if planned.id in unplanned:
            unplanned.remove(planned.id)
            try:
                stored = results.match(planned.id)
                for version in zip(stored.entries, stored.versions, strict=True):
                    results.version(*version)
            except DAMAGE as error:
                yield f"match {planned.id}: {error}"
                continue
            # A version may have been let through part-way, so any of its entry's will do.
            if stored != replace(planned, versions=stored.versions):
                yield f"match {planned.id}: the seats or deals are not those of the schedule"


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
            for field, should in vars(true).items():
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
