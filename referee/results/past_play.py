"""What one entry scored at every table that it ever sat at, whether that still counts or not."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from statistics import fmean, variance
from sys import intern
from typing import NamedTuple

from referee.results.stats.observations import points_by_entry
from referee.results.stats.round_robin import of_difference
from referee.results.stats.spread import Error, Spread
from referee.schedule.matches import Table
from referee.store.reader import Results
from referee.store.schema import as_json

_ENTRIES_KEPT = 200


class Company(NamedTuple):
    """All that a bot's expected result at a table depends on, apart from the bot."""

    terms: str  # the rules and limits
    opponents: tuple[tuple[int, int], ...]  # each entry, in its version


class TablePlay(NamedTuple):
    version: int
    company: Company
    round: int  # one in which it played
    matches: int
    points: list[int]  # in each whole observation


@dataclass
class _Known:
    searched: int = -1  # the last table that was looked at
    tables: dict[int, Table] = field(default_factory=dict)
    played: dict[int, TablePlay] = field(default_factory=dict)


class PastPlay:
    """Keep one for as long as a file is followed, and each table is read only when it has grown.

    Matches are only ever added, so their count says whether what was read is still right, even for
    a reader that was cut at an earlier moment.
    """

    def __init__(self) -> None:
        self._known = lru_cache(_ENTRIES_KEPT)(lambda began, entry: _Known())

    def of(self, results: Results, entry: int) -> list[TablePlay]:
        """Oldest first, and only tables with a whole observation."""
        # The file may have been replaced by another run's.
        known = self._known((results.rounds[1].started, results.seed_of(1)), entry)
        tables, known.searched = results.tables_seating(entry, known.searched)
        known.tables |= {table.number: table for table in tables}
        counts = results.match_counts(known.tables)
        for number, count in counts.items():
            if number not in known.played or known.played[number].matches != count:
                known.played[number] = _read(results, known.tables[number], entry)
        return [known.played[number] for number in sorted(counts) if known.played[number].points]


def _read(results: Results, table: Table, entry: int) -> TablePlay:
    matches, blocks = results.finished_at(table), defaultdict(list)
    for summary in results.summaries(matches):
        blocks[summary.match.round, summary.match.block].append(summary)
    round = min(blocks)[0]
    settings = results.settings_of(round)
    points = [
        one
        for block in blocks.values()
        if len(block) == len(table.entries)
        for one in points_by_entry(settings.measure, block)[entry]
    ]
    seats = dict(zip(table.entries, table.versions, strict=True))
    version, terms = seats.pop(entry), intern(as_json([settings.rules, settings.limits]))
    company = Company(terms, tuple(sorted(seats.items())))
    return TablePlay(version, company, round, len(matches), points)


Points = Sequence[int]  # in each observation


def gain(companies: Sequence[tuple[Points, Points]], step: int) -> tuple[float, Error | None]:
    """The second's mean less the first's, in points. Each company counts once, as a table does.

    The two played different deals, so their errors are independent.
    """
    gaps, count = [fmean(new) - fmean(old) for old, new in companies], len(companies)
    before, after = Spread(step), Spread(step)
    if any(len(points) < 2 for both in companies for points in both):
        # The variation between companies stands in for that within them, and is larger.
        if count < 2:
            return gaps[0], None
        return fmean(gaps), Error(after.size(variance(gaps) / count, count), count - 1, count)
    for number, (old, new) in enumerate(companies):
        before.extend(number, {0: old})
        after.extend(number, {0: new})
    first, second = before.of_mean(0), after.of_mean(0)
    return fmean(gaps), first and second and of_difference(first, second)
