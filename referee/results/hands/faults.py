"""A run's faults, each with the bot and the hand that it belongs to."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from referee.game.faults import Fault
from referee.results.hands.stored_moves import move_number
from referee.schedule.matches import MatchRecord
from referee.store.connection import Damaged
from referee.store.reader import Results
from referee.store.records import HandId


class Incident(NamedTuple):
    hand: HandId
    bot: str
    seat: int
    fault: Fault
    move: int | None = None  # as `replay` numbers it; None if the bot was never asked for one


class FaultTally(NamedTuple):
    """One bot's faults."""

    kinds: Counter[str]
    examples: list[Incident]  # the first of each different fault, other than sitting out


def incidents(
    results: Results, bot: str | None = None, *, ever: bool = False
) -> Iterator[Incident]:
    """In schedule order: those in matches that count, or else in all."""
    return (_with_move(results, incident, at) for incident, at in _stored(results, bot, ever))


def numbered(results: Results, incident: Incident) -> Incident:
    """One that has just been stored, with the number of its move."""
    place = *incident.hand[1:], incident.seat
    at = next((one.at for one in results.faults(incident.hand.match) if one[:3] == place), None)
    return _with_move(results, incident, at)


def _with_move(results: Results, incident: Incident, at: int | None) -> Incident:
    if at is not None:
        with suppress(Damaged):  # the fault is still worth showing
            return incident._replace(move=move_number(results, incident.hand, at))
    return incident


def _stored(
    results: Results, bot: str | None, ever: bool = False
) -> Iterator[tuple[Incident, int | None]]:
    for number in results.matches_with_faults(ever=ever):
        names = results.seated(results.match(number))
        if bot is None or bot in names:
            for found in results.faults(number):
                if bot in (None, names[found.seat]):
                    hand = HandId(number, found.series, found.number)
                    yield Incident(hand, names[found.seat], found.seat, found.fault), found.at


def by_bot(
    results: Results,
    examples: int,
    bot: str | None = None,
    shown: Callable[[MatchRecord], bool] = lambda match: True,
) -> dict[str, FaultTally]:
    """The examples come only from matches that are `shown`."""
    records: dict[str, FaultTally] = {}
    for incident, at in _stored(results, bot):
        kinds, chosen = records.setdefault(incident.bot, FaultTally(Counter(), []))
        fault = incident.fault
        kinds[fault.kind] += 1
        sorts = {(old.fault.kind, old.fault.advice) for old in chosen}
        wanted = fault.kind != "out" and (fault.kind, fault.advice) not in sorts
        if wanted and len(chosen) < examples and shown(results.match(incident.hand.match)):
            chosen.append(_with_move(results, incident, at))
    return records
