"""One stored hand move by move, as the whole table or as one seat saw it."""

from typing import Any, NamedTuple

from referee.game.hand import Hand, Outcome
from referee.game.series import Series
from referee.game.view import SeatView
from referee.results.export import faults_by_hand
from referee.results.reader import Damaged, HandId, Results
from referee.results.retrace import stored_moves, up_to
from referee.tournament.record import HandFault, HandRow, charged

Cards = list[str] | int  # or how many, if they are hidden


class Step(NamedTuple):
    """One move, and whatever followed from it."""

    at: int  # how many events came before it
    seat: int
    forced: bool
    events: list[dict[str, Any]]
    hands: list[Cards]  # afterwards


class Story(NamedTuple):
    id: HandId
    bots: list[str]
    deal: dict[str, Any]  # the event
    dealt: list[Cards]
    steps: list[Step]
    outcome: Outcome
    scores: list[int]  # with the fault penalties below
    faults: list[HandFault]


def story(results: Results, wanted: HandId, seat: int | None = None) -> Story:
    series, hand, row = _find(results, wanted)
    view = SeatView(seat or 0)
    view.begin(series, hand)

    def look(since: int) -> tuple[list[dict[str, Any]], list[Cards]]:
        if seat is None:
            return [event.full for event in hand.log[since:]], [[*cards] for cards in hand.hands]
        turn = view.turn(0)
        hands = turn["counts"]
        hands[seat] = list(turn["hand"])
        return turn["events"], hands

    deal = view.turn(0)["events"][0]
    dealt = look(0)[1]
    steps = []
    moves = stored_moves(hand, row)
    next(moves)
    while not hand.outcome:
        at, mover, forced = len(hand.log), hand.seat, len(hand.legal) == 1
        next(moves, None)
        steps.append(Step(at, mover, forced, *look(at)))
    match = results.plan.match(wanted.match)
    faults = faults_by_hand(results.faults(wanted.match))[wanted[1:]]
    faults = [fault for fault in faults if seat in (None, fault.seat)]
    scores = charged(hand.outcome.scores, [fault.seat for fault in faults], match)
    names = [bot.name for bot in match.bots]
    return Story(wanted, names, deal, dealt, steps, hand.outcome, scores, faults)


def _find(results: Results, wanted: HandId) -> tuple[Series, Hand, HandRow]:
    for series, hand, row in up_to(results, wanted):
        if row[:2] == wanted[1:]:
            return series, hand, row
        for _ in stored_moves(hand, row):
            pass
    raise Damaged(f"hand {wanted} is missing")
