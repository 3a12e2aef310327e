"""Stored hands in their public form, which is a line of `referee export`.

A line is what `json.dumps` would give, but joined from texts that are each encoded only once.
It is ASCII, so that the bytes do not depend on the locale and no escape reaches a terminal.
"""

from collections.abc import Iterator
from functools import cache, lru_cache
from json import dumps

from referee.game.cards import DECK
from referee.game.faults import HandFault
from referee.results.hands.stored_moves import faults_by_hand, sent
from referee.store.connection import Damaged
from referee.store.reader import Results
from referee.store.records import ENDINGS, HandId, unpack_event

_CARDS = [dumps(card) for card in DECK]
_ENDINGS = [dumps(ending) for ending in ENDINGS]


def lines(results: Results, bot: str | None = None) -> Iterator[str]:
    for match, _ in _seats(results, bot):
        try:
            whole = list(_lines_of(results, match))  # so that no part of a damaged one is printed
        except (ValueError, IndexError):
            raise Damaged(f"match {match} has a hand that cannot be read") from None
        yield from whole


def decisions(results: Results, bot: str | None = None) -> Iterator[str]:
    """A line for each move that a bot chose: none for a forced move, a fault or a stand-in's."""
    for match, seats in _seats(results, bot):
        names = results.seated(results.match(match))
        for hand, seat, turn, move, number in sent(results, match, seats):
            if isinstance(move, str):
                place = {"id": str(hand), "move_number": number, "seat": seat, "bot": names[seat]}
                yield dumps({**place, "turn": turn, "move": move}) + "\n"


def _seats(results: Results, bot: str | None) -> Iterator[tuple[int, list[int]]]:
    """The matches that a bot played, with its seat. With no bot, every match and seat."""
    wanted = None if bot is None else results.find_bot(bot)
    for match in results.match_ids():
        entries = results.match(match).entries
        if seats := [seat for seat, entry in enumerate(entries) if wanted in (None, entry)]:
            yield match, seats


def _lines_of(results: Results, match_id: int) -> Iterator[str]:
    match = results.match(match_id)
    rules = results.settings_of(match.round).rules
    table, bots = dumps(match.table), dumps(results.seated(match))
    rows, faults = results.hands(match_id), faults_by_hand(results.faults(match_id))
    size = rules.hand_size
    out = size * rules.players
    seats = [slice(start, start + size) for start in range(0, out, size)]
    for series, number, dealer, packed, events, ending, winner, penalties, scores in rows:
        cards = [_CARDS[card] for card in packed]
        dealt = "], [".join([", ".join(cards[seat]) for seat in seats])
        found = faults.get((series, number))
        yield (
            f'{{"id": "{HandId(match.id, series, number)}", "match": {match.id}, '
            f'"series": {series}, "number": {number}, "table": {table}, "bots": {bots}, '
            f'"dealer": {dealer}, "dealt": [[{dealt}]], "starter": {cards[out]}, '
            f'"buried": [{", ".join(cards[out + 1 :])}], '
            f'"events": [{", ".join(map(_event, events[::2], events[1::2]))}], '
            f'"ending": {_ENDINGS[ending]}, "winner": {"null" if winner is None else winner}, '
            f'"penalties": {_numbers(penalties)}, "scores": {_numbers(scores)}, '
            f'"faults": {_faults(found) if found else "[]"}, "round": {match.round}}}\n'
        )


@cache
def _event(first: int, card: int) -> str:
    return dumps(unpack_event(first, card))


@lru_cache(1024)
def _numbers(stored: str) -> str:
    return str([*map(int, stored.split(","))])


def _faults(faults: list[HandFault]) -> str:
    return dumps([{"seat": f.seat, "kind": f.fault.kind, "detail": f.fault.detail} for f in faults])
