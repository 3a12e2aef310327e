"""Stored hands in their public form, which is a line of `referee export`."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from referee.game.cards import DECK
from referee.results.reader import Damaged, HandId, Results
from referee.tournament.plan import Match
from referee.tournament.record import ENDINGS, HandFault, HandRow, unpack_events


def lines(results: Results) -> Iterator[str]:
    # ASCII, so that the bytes do not depend on the locale and no escape reaches a terminal.
    for match in results.match_ids():
        for hand in hands_of(results, match):
            yield json.dumps(hand) + "\n"


def hands_of(results: Results, number: int) -> list[dict[str, Any]]:
    """Every hand of one match."""
    if not 0 <= number < results.plan.match_count:
        raise Damaged(f"match {number} is not in the schedule")
    match = results.plan.match(number)
    rows, faults = results.hands(number), faults_by_hand(results.faults(number))
    try:
        return [_public(match, row, faults[row[:2]]) for row in rows]
    except (ValueError, IndexError):
        raise Damaged(f"match {number} has a hand that cannot be read") from None


def faults_by_hand(faults: list[HandFault]) -> dict[tuple[int, int], list[HandFault]]:
    """By series and number. A hand with none has an empty list."""
    by_hand = defaultdict(list)
    for fault in faults:
        by_hand[fault.series, fault.number].append(fault)
    return by_hand


def _public(match: Match, row: HandRow, faults: list[HandFault]) -> dict[str, Any]:
    cards = [DECK[card] for card in row.cards]
    size = match.rules.hand_size
    out = size * match.rules.players
    return {
        "id": str(HandId(match.id, row.series, row.number)),
        "match": match.id,
        "series": row.series,
        "number": row.number,
        "table": match.table,
        "bots": [bot.name for bot in match.bots],
        "dealer": row.dealer,
        "dealt": [cards[start : start + size] for start in range(0, out, size)],
        "starter": cards[out],
        "buried": cards[out + 1 :],
        "events": unpack_events(row.events),
        "ending": ENDINGS[row.ending],
        "winner": row.winner,
        "penalties": [*map(int, row.penalties.split(","))],
        "scores": [*map(int, row.scores.split(","))],
        "faults": [
            {"seat": f.seat, "kind": f.fault.kind, "detail": f.fault.detail} for f in faults
        ],
    }
