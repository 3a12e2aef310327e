"""Checks every stored hand, score and total against the seed and the rules."""

from collections.abc import Iterator
from typing import NamedTuple

from referee.game.hand import Hand
from referee.results.export import faults_by_hand
from referee.results.reader import DAMAGE, Damaged, HandId, Results
from referee.results.retrace import stored_moves
from referee.tournament.record import HandFault, HandRow, SeriesTotals, charged, hand_row
from referee.tournament.tables import choose_tables

_UNREADABLE = {"cards": "the deal", "events": "the play", "ending": "the ending"}


class Checked(NamedTuple):
    hands: int
    problems: list[str]


def verify(results: Results) -> Iterator[Checked]:
    """One answer for the file as a whole, and then one for each match."""
    yield Checked(0, list(_whole_file(results)))
    for number in results.match_ids():
        try:
            yield _MatchCheck(results, number).run()
        except DAMAGE as error:
            yield Checked(0, [f"match {number}: cannot be read: {error}"])


def _whole_file(results: Results) -> Iterator[str]:
    plan = results.plan
    present = set(results.match_ids())
    if plan.duel:  # stored in order, and it ends when it is decided
        due = set(range(min(results.stored, plan.match_count)))
    else:
        due = set(range(plan.match_count if results.complete else 0))
        size = plan.rules.players
        if plan.tables != choose_tables(len(plan.bots), size, plan.max_tables, plan.seed):
            yield "the tables are not those that the seed gives"
    for number in sorted({*due, *results.strays()} - present):
        yield f"match {number}: removed"
    if len(present) != results.stored:
        yield f"{results.stored:,} matches were written, and {len(present):,} are here"


class _MatchCheck:
    def __init__(self, results: Results, number: int) -> None:
        self._summary = results.summary(number)
        if self._summary.id != number:
            raise Damaged(f"it holds the summary of match {self._summary.id}")
        self._match = results.plan.match(number)
        self._rows = {row[:2]: row for row in results.hands(number)}
        self._faults = faults_by_hand(results.faults(number))
        self._problems: list[str] = []
        self._fault_counts = [0] * len(self._match.seats)
        self._decisions = [0] * len(self._match.seats)

    def run(self) -> Checked:
        match, summary, hands = self._match, self._summary, len(self._rows)
        totals = [self._series(number) for number in match.series_numbers]
        for place in sorted({*self._rows, *self._faults}):
            self._note(place, "is not part of its series")
        problems = []
        if tuple(seat.bot for seat in summary.seats) != match.seats:
            problems.append("the bots are not in the seats that the schedule gives")
        if len(summary.series) != len(totals):
            problems.append(f"has totals for {len(summary.series)} series, not {len(totals)}")
        for number, stored, true in zip(match.series_numbers, summary.series, totals, strict=False):
            for field in SeriesTotals.__struct_fields__ if true else ():
                if (was := getattr(stored, field)) != (should := getattr(true, field)):
                    problems.append(f"series {number}: {field}: stored {was}, should be {should}")
        if all(totals) and [seat.decisions for seat in summary.seats] != self._decisions:
            problems.append("the count of decisions was altered")
        return Checked(hands, self._problems + [f"match {match.id}: {text}" for text in problems])

    def _series(self, number: int) -> SeriesTotals | None:
        """The true totals, or None if a hand could not be played to its end."""
        series = self._match.series(number)
        totals = SeriesTotals.empty(len(self._match.seats))
        while not series.over:
            place = number, series.number
            if totals.hands < series.number and series.rules.target and place not in self._rows:
                break  # without every score, there is no telling where the series ended
            hand = series.deal()
            faults = self._faults.pop(place, [])
            self._check_sitting_out(place, faults)
            try:
                if place not in self._rows:
                    raise Damaged("removed")
                scores = self._hand(hand, self._rows.pop(place), faults)
            except Damaged as error:
                self._note(place, str(error))
                series.add([0] * len(self._match.seats))
                continue
            assert hand.outcome
            totals.add(scores, hand.outcome.winner, [fault.seat for fault in faults])
            series.add(hand.outcome.scores)
        return totals if totals.hands == series.number else None

    def _hand(self, hand: Hand, row: HandRow, faults: list[HandFault]) -> list[int]:
        place = row.series, row.number
        standing_in = {fault.seat: fault.at or 0 for fault in faults}
        for move in stored_moves(hand, row):
            if hand.seat not in standing_in or len(hand.log) < standing_in[hand.seat]:
                self._decisions[hand.seat] += len(hand.legal) > 1
            elif move != hand.legal[0]:
                raise Damaged(f"seat {hand.seat} chose {move} after its fault")
        assert hand.outcome
        scores = charged(hand.outcome.scores, standing_in, self._match)
        true = hand_row(*place, hand, scores)
        for field, was, should in zip(HandRow._fields, row, true, strict=True):
            if was != should and field in _UNREADABLE:
                self._note(place, f"{_UNREADABLE[field]} is not what the seed and the rules give")
            elif was != should:
                self._note(place, f"{field}: stored {was!s:.100}, should be {should!s}")
        return scores

    def _check_sitting_out(self, place: tuple[int, int], faults: list[HandFault]) -> None:
        out = {fault.seat for fault in faults if fault.fault.kind == "out"}
        allowed = self._match.limits.faults_per_match
        due = {seat for seat, count in enumerate(self._fault_counts) if count >= allowed}
        if out != due:
            self._note(place, "who sat out does not follow from the earlier faults")
        for fault in faults:
            self._fault_counts[fault.seat] += 1

    def _note(self, place: tuple[int, int], problem: str) -> None:
        self._problems.append(f"hand {HandId(self._match.id, *place)}: {problem}")
