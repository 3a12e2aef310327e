"""The messages of a stored match, just as its bots were sent them."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from referee.game.faults import Fault
from referee.game.match import Ask, Greet
from referee.game.view import Bye, Hello, Turn
from referee.results.hands.stored_moves import faults_by_hand, follow, match_of
from referee.store.connection import Damaged
from referee.store.reader import Results
from referee.store.records import HandId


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
