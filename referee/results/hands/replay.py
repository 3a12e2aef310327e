"""One stored hand, move by move: for a viewer that knows no rules, or as a `Game` to play on."""

from typing import NamedTuple

from referee.bot.game import Game
from referee.errors import BadInput
from referee.game.events import Event
from referee.game.faults import HandFault
from referee.game.hand import Hand
from referee.game.match import Ask, Finished, Match
from referee.results.hands.stored_moves import faults_by_hand, follow, match_of
from referee.store.connection import Damaged
from referee.store.reader import Results
from referee.store.records import HandId, HandRow


class Position(NamedTuple):
    """What everyone can see, and the events do not spell out."""

    turn: int | None
    suit: str
    stock: int
    owed: int
    direction: int
    countdown: list[int] | None
    wilds: list[str]  # by seat
    uncalled: list[int]  # the seats that owe cards for a missed call


class Frame(NamedTuple):
    seat: int
    forced: bool
    events: list[Event]
    faults: list[HandFault]  # that came just before this move
    after: Position
    hands: list[list[str]]  # afterwards


class Replay(NamedTuple):
    bots: list[str]
    hand: Hand  # played out
    start: Position
    frames: list[Frame]
    scores: list[int]  # with fault penalties
    versions: tuple[int, ...]  # by seat


class Camera:
    """Makes a frame of each move of a hand that has just been dealt."""

    def __init__(self, hand: Hand) -> None:
        self.start = _position(hand)
        self.frames: list[Frame] = []
        self._hand = hand
        self._next = hand.seat, len(hand.legal) == 1, len(hand.log)

    def look(self, faults: list[HandFault]) -> None:
        """Call it at each step of a match that gives `every_move`, with the hand's faults."""
        hand, (seat, forced, at) = self._hand, self._next
        if len(hand.log) > at:
            now = [fault for fault in faults if (fault.at or 0) == at]
            held = [cards.copy() for cards in hand.hands]
            self.frames.append(Frame(seat, forced, hand.log[at:], now, _position(hand), held))
            self._next = hand.seat, len(hand.legal) == 1, len(hand.log)


def replay(results: Results, wanted: HandId) -> Replay:
    row, record = results.hand(wanted), results.match(wanted.match)
    if not 0 <= wanted.series - record.first_series < record.series:
        raise Damaged(f"hand {wanted} is not part of its match")
    faults = faults_by_hand(results.faults(wanted.match))[wanted[1:]]
    names = results.seated(record)
    return replay_of(match_of(results, record), row, faults, names, record.versions)


def replay_of(
    match: Match, row: HandRow, faults: list[HandFault], bots: list[str], versions: tuple[int, ...]
) -> Replay:
    """For a hand that need not be stored. The match must give `every_move`."""
    hand = match.jump_to(row.series, row.number)
    camera, scores = Camera(hand), []
    for step, _ in follow(match, row, faults):
        camera.look(faults)
        if isinstance(step, Finished):
            scores = step.scores
    return Replay(bots, hand, camera.start, camera.frames, scores, versions)


def game_at(results: Results, hand_id: HandId, move_number: int) -> Game:
    """The game just before a move. Moves count from 1, forced ones too, as `replay` shows them.

    A results file does not hold a bot's parameters, so its views have none.
    """
    results.hand(hand_id)  # refuses one that is not there
    summary = results.summary(hand_id.match)
    match, faults = match_of(results, summary.match), faults_by_hand(results.faults(hand_id.match))
    changes = [dict(seat.banks) for seat in summary.seats]
    banks = [results.settings_of(summary.match.round).limits.bank_ms] * len(changes)
    turns = [0] * len(changes)
    # The totals and the banks depend on the earlier hands, so those are played too.
    for hand, row in zip(match.hands(), results.hands(hand_id.match), strict=False):
        if row[:2] != (match.series_number, match.series.number):
            break
        wanted, made = row[:2] == hand_id[1:], 0
        for step, answer in follow(match, row, faults[row[:2]]):
            seat = hand.seat
            if isinstance(step, Ask):
                banks[seat] = changes[seat].get(turns[seat], banks[seat])
                turns[seat] += 1
            if isinstance(answer, str):
                made += 1
                if wanted and made == move_number:
                    return Game._of(hand, match.hello(seat), match.series, banks[seat])
        if wanted:
            raise BadInput(f"hand {hand_id} has no move {move_number!r}, only moves 1 to {made}")
    raise Damaged(f"hand {hand_id} cannot be reached, since a hand of its match is missing")


def _position(hand: Hand) -> Position:
    turn = None if hand.outcome else hand.seat
    counts = hand.countdown.copy() if hand.rules.countdown else None
    wilds, uncalled = hand.wilds.copy(), sorted(hand.uncalled)
    stock = len(hand.stock)
    return Position(turn, hand.suit, stock, hand.owed, hand.direction, counts, wilds, uncalled)
