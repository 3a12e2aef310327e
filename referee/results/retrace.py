"""Plays stored hands through the rules again, dealt afresh from the seed."""

from collections.abc import Iterator

from referee.game.events import move_behind
from referee.game.hand import Hand
from referee.game.series import Series
from referee.results.reader import Damaged, HandId, Results
from referee.tournament.record import HandRow, unpack_events


def stored_moves(hand: Hand, row: HandRow) -> Iterator[str]:
    """Gives each stored move while `hand` stands just before it, and then makes that move."""
    try:
        events = unpack_events(row.events)
    except IndexError:
        raise Damaged("its events cannot be read") from None
    while not hand.outcome:
        if len(hand.log) >= len(events):
            raise Damaged("its moves stop before the hand is over")
        move = move_behind(events[len(hand.log)])
        if move not in hand.legal:
            raise Damaged(f"event {len(hand.log) + 1}, {move}, is not a legal move")
        yield move
        hand.play(move)


def up_to(results: Results, last: HandId) -> Iterator[tuple[Series, Hand, HandRow]]:
    """A match's hands as just dealt, from its first to `last`. Play each out before the next."""
    match = results.plan.match(last.match)
    series = None
    for row in results.hands(last.match):
        if row[:2] > last[1:]:
            return
        if series is None or row.number == 0:
            series = match.series(row.series)
        if row.number != series.number:
            raise Damaged(f"hand {HandId(match.id, row.series, series.number)} is missing")
        hand = series.deal()
        yield series, hand, row
        assert hand.outcome
        series.add(hand.outcome.scores)
