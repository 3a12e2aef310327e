"""Answers a match's steps from what was stored, with the cards dealt afresh from the seed."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

from msgspec.structs import asdict

from referee.game.faults import Fault, HandFault
from referee.game.hand import Hand
from referee.game.match import Ask, Finished, Forced, Greet, Match, Step
from referee.game.moves import move_behind
from referee.game.view import Bye, Hello, Turn
from referee.schedule.designs import Casual
from referee.schedule.matches import MatchRecord
from referee.store.connection import Damaged
from referee.store.reader import Results
from referee.store.records import HandId, HandRow, unpack_events


class _StoredMatch(Match):
    left_after: int | None = None

    def hands(self) -> Iterator[Hand]:
        return islice(super().hands(), self.left_after)


def match_of(results: Results, record: MatchRecord) -> Match:
    settings = results.settings_of(record.round)
    deals = record.dealt_by(results.seed_of(record.round), settings.duplicate)
    match = _StoredMatch(settings.rules, asdict(settings.limits), deals, every_move=True)
    if isinstance(settings.design, Casual):
        match.left_after = settings.design.left_after
    return match


def faults_by_hand(faults: list[HandFault]) -> dict[tuple[int, int], list[HandFault]]:
    """By series and number. A hand with none has an empty list."""
    by_hand = defaultdict(list)
    for fault in faults:
        by_hand[fault.series, fault.number].append(fault)
    return by_hand


def move_number(results: Results, wanted: HandId, at: int) -> int:
    """Of the move that came once a hand had `at` events. People count from 1, forced moves too."""
    match = match_of(results, results.match(wanted.match))
    log = match.jump_to(wanted.series, wanted.number).log
    moves = (step for step, move in follow(match, results.hand(wanted), []) if move)
    for number, _ in enumerate(moves, 1):
        if len(log) >= at:
            return number
    raise Damaged(f"hand {wanted} has a fault after its last move")


def follow(
    match: Match, row: HandRow, faults: list[HandFault]
) -> Iterator[tuple[Step, str | Fault | None]]:
    """The steps of the hand just dealt, each with what came of it, just before that is done."""
    try:
        events = unpack_events(row.events)
    except IndexError:
        raise Damaged("its events cannot be read") from None
    found = {(one.seat, one.at): one.fault for one in faults}
    log = match.hand.log
    for step in match.hand_steps():
        if isinstance(step, Greet | Finished):
            yield step, None
            for seat in step.seats if isinstance(step, Greet) else ():
                if fault := found.get((seat, None)):
                    match.fail(seat, fault)
        elif isinstance(step, Ask) and (fault := found.get((step.seat, len(log)))):
            yield step, fault
            match.answer(fault)
        elif len(log) >= len(events):
            raise Damaged("its moves stop before the hand is over")
        elif (move := move_behind(events[len(log)])) not in match.hand.legal:
            raise Damaged(f"event {len(log) + 1}, {move}, is not a legal move")
        elif isinstance(step, Forced) and move != step.move:
            raise Damaged(f"seat {step.seat} chose {move} after its fault")
        else:
            yield step, move
            if isinstance(step, Ask):
                match.answer(move)


class Asked(NamedTuple):
    hand: HandId
    seat: int
    message: Hello | Turn | Bye  # its lists are the engine's, so use it before taking the next
    then: str | Fault | None  # what came of it in the run
    move: int | None = None  # of a turn, as `replay` numbers it


def sent(
    results: Results, match_id: int, seats: Collection[int], last: HandId | None = None
) -> Iterator[Asked]:
    """Each `hello` and `turn` for some seats, up to the end of `last`, and then a `bye` each."""
    summary, faults = results.summary(match_id), faults_by_hand(results.faults(match_id))
    match, rows = match_of(results, summary.match), iter(results.hands(match_id))
    changes = {seat: dict(summary.seats[seat].banks) for seat in seats}
    limits = results.settings_of(summary.match.round).limits
    banks, turns = dict.fromkeys(seats, limits.bank_ms), dict.fromkeys(seats, 0)
    for _ in match.hands():
        here, row = HandId(match_id, match.series_number, match.series.number), next(rows, None)
        if row is None or row[:2] != here[1:]:
            raise Damaged(f"hand {here} is missing")
        made = 0
        for step, answer in follow(match, row, faults[row[:2]]):
            if isinstance(step, Greet):
                failed = {one.seat: one.fault for one in faults[row[:2]] if one.at is None}
                for seat in step.seats:
                    if seat in seats:
                        yield Asked(here, seat, match.hello(seat), failed.get(seat))
            elif isinstance(step, Ask) and (seat := step.seat) in seats:
                banks[seat] = changes[seat].get(turns[seat], banks[seat])
                turns[seat] += 1
                yield Asked(here, seat, match.turn(banks[seat]), answer, made + 1)
            made += isinstance(answer, str)
        if here == last:
            break
    for seat in seats:
        yield Asked(here, seat, match.bye(seat), None)
