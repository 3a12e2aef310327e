"""How often two bots choose alike in the same position.

Two seatings of one deal pass through the same positions until their moves first differ, with
another bot in each seat.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import combinations
from math import log

from referee.game.match import Ask, Match
from referee.game.moves import move_behind
from referee.results.hands.stored_moves import follow, match_of
from referee.results.stats.observations import whole_blocks
from referee.schedule.matches import MatchRecord
from referee.store.connection import Damaged
from referee.store.reader import Results
from referee.store.records import HandRow, Summary, unpack_events

ALIKE = 0.97  # docs/measurements.md has the measurements behind it
LEAST_POSITIONS = 100
_MOST_POSITIONS = 500
_MOST_DEALS = 400
_UNLIKE = 0.8
_ODDS = 10_000  # so a pair that is `ALIKE` is given up at most once in this many times

Two = tuple[int, int]  # entries, the lower first


@dataclass
class Choices:
    """One pair's."""

    positions: int = 0
    alike: int = 0
    deals: int = 0

    @property
    def agreement(self) -> float | None:
        return self.alike / self.positions if self.positions >= LEAST_POSITIONS else None

    @property
    def enough(self) -> bool:
        return self.positions >= _MOST_POSITIONS or self.deals >= _MOST_DEALS

    @property
    def unlike(self) -> bool:
        """Whether no further positions could bring them up to `ALIKE`, or hardly any."""
        differing = self.positions - self.alike
        odds = differing * log((1 - _UNLIKE) / (1 - ALIKE)) + self.alike * log(_UNLIKE / ALIKE)
        return differing > _MOST_POSITIONS * (1 - ALIKE) or odds > log(_ODDS)


def compare_choices(
    results: Results, summaries: list[Summary], pairs: Collection[Two], in_full: Collection[Two]
) -> dict[Two, Choices]:
    """A pair that is not `in_full` is left as soon as it is unlike, as nearly all soon are."""
    found = {pair: Choices() for pair in pairs}
    wanted = set(pairs)
    blocks = whole_blocks(results.plan, summaries) if results.plan.settings.duplicate else ()
    for one, other in (two for block in blocks for two in combinations(block, 2)):
        seats = zip(one.match.entries, other.match.entries, strict=True)
        by_seat = [(min(entries), max(entries)) for entries in seats]
        if wanted.isdisjoint(by_seat):
            continue
        for choices in _deals(results, one.match, other.match):
            for seat, alike in choices:
                if by_seat[seat] in wanted and not found[by_seat[seat]].enough:
                    found[by_seat[seat]].positions += 1
                    found[by_seat[seat]].alike += alike
            for pair in wanted.intersection(by_seat):
                found[pair].deals += 1
                if found[pair].enough or (found[pair].unlike and pair not in in_full):
                    wanted.remove(pair)
            if wanted.isdisjoint(by_seat):
                break
    return found


def _deals(
    results: Results, one: MatchRecord, other: MatchRecord
) -> Iterator[Iterator[tuple[int, bool]]]:
    match = match_of(results, one)
    faults = defaultdict(list)
    for fault in (*results.faults(one.id), *results.faults(other.id)):
        faults[fault.series, fault.number].append(fault.at or 0)
    for series in range(one.first_series, one.first_series + one.series):
        # Series that run to a target differ in length.
        hands = (results.series_hands(record.id, series) for record in (one, other))
        for row, twin in zip(*hands, strict=False):
            yield _choices(match, row, twin, min(faults[series, row.number], default=None))


def _choices(
    match: Match, row: HandRow, twin: HandRow, fault_at: int | None
) -> Iterator[tuple[int, bool]]:
    """Each seat that was asked and whether its two bots chose alike, until any stand-in."""
    events = match.jump_to(row.series, row.number).log
    for step, move in follow(match, row, []):
        if fault_at is not None and len(events) >= fault_at:
            return
        if isinstance(step, Ask):
            try:
                event = unpack_events(twin.events[2 * len(events) : 2 * len(events) + 2])[0]
            except IndexError:
                raise Damaged("a hand's events cannot be read") from None
            alike = move == move_behind(event)
            yield step.seat, alike
            if not alike:
                return
