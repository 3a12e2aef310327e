"""A position from a stored hand, as a `Game` that an author can look at and play on."""

from referee.bot.game import Game
from referee.errors import BadInput
from referee.game.match import Ask
from referee.results.hands.stored_moves import faults_by_hand, follow, match_of
from referee.store.connection import Damaged
from referee.store.reader import Results
from referee.store.records import HandId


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
