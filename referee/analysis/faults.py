"""A run's faults, each with the bot and the hand that it belongs to."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from referee.game.faults import Fault
from referee.store.reader import Results
from referee.store.records import HandId


class Incident(NamedTuple):
    hand: HandId
    bot: str
    seat: int
    fault: Fault


class FaultTally(NamedTuple):
    """One bot's faults."""

    kinds: Counter[str]
    examples: list[Incident]  # the first of each different fault, other than sitting out


def incidents(results: Results, bot: str | None = None) -> Iterator[Incident]:
    """In schedule order."""
    for number in results.matches_with_faults():
        names = results.seated(results.match(number))
        if bot is None or bot in names:
            for found in results.faults(number):
                if bot in (None, names[found.seat]):
                    hand = HandId(number, found.series, found.number)
                    yield Incident(hand, names[found.seat], found.seat, found.fault)


def by_bot(results: Results, examples: int, bot: str | None = None) -> dict[str, FaultTally]:
    records: dict[str, FaultTally] = {}
    for incident in incidents(results, bot):
        kinds, shown = records.setdefault(incident.bot, FaultTally(Counter(), []))
        fault = incident.fault
        kinds[fault.kind] += 1
        novel = all((old.fault.kind, old.fault.cause) != (fault.kind, fault.cause) for old in shown)
        if fault.kind != "out" and novel and len(shown) < examples:
            shown.append(incident)
    return records
