"""A sample of tables for a field that has changed, keeping those that can still be played."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations
from statistics import median_high

from referee.game.chance import Seeded
from referee.schedule.tables import Company, table_count

_MEETING = 5  # tables played that weigh as much as one earlier meeting, in choosing company
_SPREAD = 2  # by which the entries' counts of tables may differ in an even sample
_GROWTH = 2  # times `max_tables`, past which kept tables give way


def extend_sample(
    before: Iterable[Company], entries: Sequence[int], size: int, max_tables: int, seed: str
) -> list[Company]:
    """Adds tables until every entry is at nearly as many as any other."""
    present, count = set(entries), table_count(len(entries), size, max_tables)
    sample = _Sample(Seeded(seed, "tables").shuffled(entries), size)
    for company in before:
        if present.issuperset(company):
            sample.count(company, 1)
    if len(sample.tables) > _GROWTH * max(count, max_tables):
        while len(sample.tables) > count:
            sample.count(max(sample.tables, key=sample.crowding), -1)
    fair = count * size // len(entries)
    # A final gives a few entries many more tables, and the rest need not catch up with those.
    usual = median_high([times for times in sample.seated.values() if times] or [fair])
    ordinary = [entry for entry, times in sample.seated.items() if times <= usual + _SPREAD]
    while True:
        seated = sample.seated
        first = min(seated, key=seated.__getitem__)
        if seated[first] >= max(fair - 1, max(seated[entry] for entry in ordinary) - 1, 1):
            break
        if not (new := sample.company_for([first])):
            break
        sample.count(new, 1)
    return list(sample.tables)


class _Sample:
    def __init__(self, entries: list[int], size: int) -> None:
        self.tables: dict[Company, None] = {}
        self.seated = dict.fromkeys(entries, 0)
        self._met: Counter[tuple[int, ...]] = Counter()
        self._size = size

    def count(self, company: Company, step: int) -> None:
        company = tuple(sorted(company))
        if step > 0:
            self.tables[company] = None
        else:
            del self.tables[company]
        for entry in company:
            self.seated[entry] += step
        for pair in combinations(company, 2):
            self._met[pair] += step

    def crowding(self, company: Company) -> int:
        return sum(self.seated[entry] for entry in company)

    def company_for(self, chosen: list[int]) -> Company | None:
        """A new table with these, filled with whoever has played, and met them, the least."""
        if len(chosen) == self._size:
            company = tuple(sorted(chosen))
            return None if company in self.tables else company

        def cost(entry: int) -> int:
            met = sum(self._met[min(entry, other), max(entry, other)] for other in chosen)
            return self.seated[entry] + _MEETING * met

        for entry in sorted((one for one in self.seated if one not in chosen), key=cost):
            if found := self.company_for([*chosen, entry]):
                return found
        return None
