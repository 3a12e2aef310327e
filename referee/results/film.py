"""One stored hand with the state of the table after each move, so a viewer needs no rules."""

from typing import NamedTuple

from referee.game.events import Event
from referee.game.hand import Hand
from referee.results.export import faults_by_hand
from referee.results.reader import Damaged, HandId, Results
from referee.results.retrace import stored_moves
from referee.tournament.record import HandFault, charged


class Position(NamedTuple):
    """What everyone can see, and the events do not spell out."""

    turn: int | None
    suit: str
    stock: int
    owed: int
    direction: int
    countdown: list[int] | None


class Frame(NamedTuple):
    seat: int
    forced: bool
    events: list[Event]
    faults: list[HandFault]  # that came just before this move
    after: Position
    hands: list[list[str]]  # afterwards


class Film(NamedTuple):
    bots: list[str]
    hand: Hand  # played out
    start: Position
    frames: list[Frame]
    scores: list[int]  # with fault penalties


def film(results: Results, wanted: HandId) -> Film:
    rows = [row for row in results.series_hands(*wanted[:2]) if row.number == wanted.number]
    if not rows or not 0 <= wanted.match < results.plan.match_count:
        raise Damaged(f"hand {wanted} is missing")
    match = results.plan.match(wanted.match)
    series = match.series(wanted.series)
    series.number = wanted.number  # a deal depends on its place alone, not on earlier hands
    hand = series.deal()
    faults = faults_by_hand(results.faults(wanted.match))[wanted[1:]]
    start, frames = _position(hand), []
    moves = stored_moves(hand, rows[0])
    next(moves)
    while not hand.outcome:
        at, seat, forced = len(hand.log), hand.seat, len(hand.legal) == 1
        next(moves, None)
        now = [fault for fault in faults if (fault.at or 0) == at]
        held = [cards.copy() for cards in hand.hands]
        frames.append(Frame(seat, forced, hand.log[at:], now, _position(hand), held))
    scores = charged(hand.outcome.scores, [fault.seat for fault in faults], match)
    return Film([bot.name for bot in match.bots], hand, start, frames, scores)


def _position(hand: Hand) -> Position:
    turn = None if hand.outcome else hand.seat
    counts = hand.countdown.copy() if hand.rules.countdown else None
    return Position(turn, hand.suit, len(hand.stock), hand.owed, hand.direction, counts)
