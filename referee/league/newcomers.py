"""The entries that wait for a rank, which a site plays first."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from referee.store.reader import Results


class Newcomer(NamedTuple):
    entry: int
    name: str
    tables: set[int]  # those of its tables that have no result yet
    spare: int  # how many of them it can do without, and still have its rank

    @property
    def waits(self) -> bool:
        return len(self.tables) > self.spare


def newcomers(results: Results, uploads: Mapping[str, int]) -> list[Newcomer]:
    """Those whose versions have yet to play at half of their tables, in order of arrival.

    `uploads` has the id of each entrant's upload, which orders those who came in the same round.
    """
    lacking, rounds = defaultdict[int, set[int]](set), defaultdict[int, set[int]](set)
    for left in results.unplayed():
        for match in left.plan.matches():
            if match.first_series == 0 and left.wants(match):
                for entry in match.entries:
                    lacking[entry].add(match.table)
                    rounds[entry].add(match.round)
    plan, names = results.plan, results.names
    arrived = {one.entry: max(one.first, plan.since) for one in results.stints()}
    seats = Counter(entry for table in plan.tables for entry in table.entries)
    found = [
        Newcomer(entry, names[entry], tables, seats[entry] // 2)
        for entry, tables in lacking.items()
        # The tables that its rivals' uploads have brought do not make an entry new again.
        if arrived[entry] in rounds[entry] or len(tables) == seats[entry]
    ]
    found.sort(key=lambda one: (arrived[one.entry], uploads.get(one.name, 0), one.entry))
    return [one for one in found if one.waits]
