"""Stored hands in their public form, which is a line of `referee export`."""

import json
from collections.abc import Iterator
from typing import Any

from referee.analysis.stored_moves import faults_by_hand
from referee.game.cards import DECK
from referee.game.faults import HandFault
from referee.game.rules import Rules
from referee.schedule.matches import MatchRecord
from referee.store.connection import Damaged
from referee.store.reader import Results
from referee.store.records import ENDINGS, HandId, HandRow, unpack_events


def lines(results: Results) -> Iterator[str]:
    # ASCII, so that the bytes do not depend on the locale and no escape reaches a terminal.
    for match in results.match_ids():
        for hand in hands_of(results, match):
            yield json.dumps(hand) + "\n"


def hands_of(results: Results, number: int) -> list[dict[str, Any]]:
    """Every hand of one match."""
    match, rules = results.match(number), results.plan.rules
    bots = results.seated(match)
    rows, faults = results.hands(number), faults_by_hand(results.faults(number))
    try:
        return [_public(match, rules, bots, row, faults[row[:2]]) for row in rows]
    except (ValueError, IndexError):
        raise Damaged(f"match {number} has a hand that cannot be read") from None


def _public(
    match: MatchRecord, rules: Rules, bots: list[str], row: HandRow, faults: list[HandFault]
) -> dict[str, Any]:
    cards = [DECK[card] for card in row.cards]
    size = rules.hand_size
    out = size * rules.players
    return {
        "id": str(HandId(match.id, row.series, row.number)),
        "match": match.id,
        "series": row.series,
        "number": row.number,
        "table": match.table,
        "bots": bots,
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
        "round": match.round,
    }
