"""The tables of a league in which each entry meets about `opponents` others."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, combinations, islice, zip_longest
from math import comb
from random import Random

from referee.game.chance import Seeded
from referee.schedule.tables import Company

SPARE = 2  # tables that an entry may have beyond its due
_TRIES = 40  # at random, before a slower way that is sure to work


def tables_each(opponents: int, size: int) -> int:
    """With only one each, no table would have a bot in common with another."""
    return max(2, -(-opponents // (size - 1)))


def plays_every_table(entries: int, size: int, opponents: int) -> bool:
    return entries < size or comb(entries - 1, size - 1) <= tables_each(opponents, size)


def draw(
    before: Iterable[Company], entries: Sequence[int], size: int, opponents: int, seed: str
) -> list[Company]:
    """Keeps what it can of the tables `before`, for entries too many to play every table."""
    sample = _Sample(before, entries, size, tables_each(opponents, size), Seeded(seed, "opponents"))
    new = sample.shuffled(entry for entry in entries if not sample.at[entry])
    seated = [entry for entry in entries if sample.at[entry]]
    while new and (not sample.tables or comb(len(seated) - 1, size - 1) < sample.due):
        seated.append(new.pop())
    sample.admit(seated)
    # One by one, or else the newcomers would meet only each other.
    for entry in new:
        sample.admit([entry])
    sample.join_camps()
    return sorted(sample.tables)


def thinned(tables: Iterable[Company], size: int, opponents: int, seed: str) -> list[Company]:
    """What to keep when there are to be fewer opponents. It may leave some entries short."""
    kept, due = Seeded(seed, "fewer").shuffled(list(tables)), tables_each(opponents, size)
    count = Counter(chain.from_iterable(kept))
    for judged_by, most in ((min, due), (max, due + SPARE)):
        left = []
        for table in kept:
            if judged_by(count[entry] for entry in table) > most:
                count.subtract(table)
            else:
                left.append(table)
        kept = left
    return kept


def more_for(
    wanting: Mapping[int, int], tables: list[Company], entries: Sequence[int], size: int, seed: str
) -> Iterator[Company]:
    """So many further tables for each of these entries, in turn, while it lacks any."""
    sample = _Sample(tables, entries, size, 0, Seeded(seed, f"more/{len(tables)}"))
    aims = {entry: len(sample.at[entry]) + more for entry, more in wanting.items()}

    def own(entry: int) -> Iterator[Company]:
        for company in sample.unplayed_by(entry, aims[entry]):
            if len(sample.at[entry]) >= aims[entry]:
                return
            sample.add(company)
            yield company

    return filter(None, chain.from_iterable(zip_longest(*map(own, aims))))


class _Sample:
    def __init__(
        self, tables: Iterable[Company], entries: Sequence[int], size: int, due: int, seed: Seeded
    ) -> None:
        self.due, self._size = due, size
        self._random = Random(seed.below(2**64)).random  # which Python promises not to change
        self.at: dict[int, set[Company]] = {entry: set() for entry in entries}
        self._entries, present = list(entries), set(entries)
        self._admitted: list[int] = []
        self.tables = sorted(filter(present.issuperset, tables))
        self._places = {table: place for place, table in enumerate(self.tables)}
        for table in self.tables:
            for entry in table:
                self.at[entry].add(table)

    def shuffled(self, entries: Iterable[int]) -> list[int]:
        return sorted(entries, key=lambda _: self._random())

    def add(self, company: Company) -> None:
        self._places[company] = len(self.tables)
        self.tables.append(company)
        for entry in company:
            self.at[entry].add(company)

    def admit(self, entries: list[int]) -> None:
        """Gives these their due, at tables with each other where that can be done."""
        self._admitted += self.shuffled(entries)
        seats = self.shuffled(e for e in entries for _ in range(self.due - len(self.at[e])))
        while len(seats) >= self._size:
            company = [seats.pop()]
            while len(company) < self._size:
                other = self._from_seats(seats, company) if len(entries) > 1 else None
                if other is None and (other := self._displaced(seats.pop(), company)) is None:
                    break
                company.append(other)
            else:
                self.add(tuple(sorted(company)))
                continue
            entries = [*entries, *company[1:]]  # some may have given up a seat for it
        for entry in entries:
            while len(self.at[entry]) < self.due:
                self._one_more(entry)

    def join_camps(self) -> None:
        """Exchanges seats until results can be compared across the whole league."""
        while camp := self._camp():
            inside = [table for table in self.tables if table[0] in camp]
            outside = [table for table in self.tables if table[0] not in camp] or inside
            here, there = inside[self._below(len(inside))], outside[self._below(len(outside))]
            one, other = here[self._below(self._size)], there[self._below(self._size)]
            if self._can_swap(here, one, other) and self._can_swap(there, other, one):
                self._swap(here, one, other)
                self._swap(there, other, one)

    def unplayed_by(self, entry: int, aim: int) -> Iterator[Company]:
        """Tables that it could still have, at random. There are enough for its `aim`, or all."""
        size, entries = self._size, self._entries
        if comb(len(entries) - 1, size - 1) <= 4 * aim:
            others = combinations((one for one in entries if one != entry), size - 1)
            drawn: Iterable[Iterable[int]] = sorted(others, key=lambda _: self._random())
        else:
            drawn = iter(lambda: [entries[self._below(len(entries))] for _ in range(size - 1)], [])
        companies = (tuple(sorted({entry, *some})) for some in drawn)
        return (one for one in companies if len(one) == size and one not in self._places)

    def _from_seats(self, seats: list[int], company: list[int]) -> int | None:
        """Takes out one who can join this company, and if possible has met none of it."""
        for strangers in (True, False):
            for place in range(len(seats) - 1, max(-1, len(seats) - _TRIES), -1):
                if self._fits(seats[place], company, strangers):
                    return seats.pop(place)
        return None

    def _displaced(self, entry: int, company: list[int]) -> int | None:
        """Gives this entry a seat at a random table, in place of one who can join the company."""
        for tried in range(2 * _TRIES if self.tables else 0):
            table, strangers = self.tables[self._below(len(self.tables))], tried < _TRIES
            other = table[self._below(self._size)]
            rest = [one for one in table if one != other]
            if (
                other != entry
                and self._fits(other, company, strangers)
                and self._fits(entry, rest, strangers)
                and {entry, *rest} != {other, *company}
            ):
                self._swap(table, other, entry)
                return other
        return None

    def _one_more(self, entry: int) -> None:
        """A new table with entries that have room, or else the seat of one that can spare it."""
        start = self._below(len(self._admitted))
        others = self._admitted[start:] + self._admitted[:start]
        # A new large table puts many past their due, so a spare seat is used first.
        if self._size > 2 and self._take_seat(entry, others, self.due + SPARE):
            return
        for most in (self.due, self.due + SPARE - 1):
            room = (one for one in others if one != entry and len(self.at[one]) <= most)
            # That many are sure to make a table which it does not have yet.
            for some in combinations(islice(room, self.due + self._size), self._size - 1):
                if (company := tuple(sorted((entry, *some)))) not in self._places:
                    self.add(company)
                    return
        self._take_seat(entry, others, len(self.tables))

    def _take_seat(self, entry: int, others: list[int], most: int) -> bool:
        for other in others:
            if self.due < len(self.at[other]) <= most:
                for table in sorted(sorted(self.at[other]), key=lambda _: self._random()):
                    if self._can_swap(table, other, entry):
                        self._swap(table, other, entry)
                        return True
        return False

    def _camp(self) -> set[int]:
        """Entries that meet only each other, or all if every table of two crosses one divide."""
        queue = self._entries[:1]
        side, mixed = {queue[0]: False}, self._size > 2
        for entry in queue:
            for other in chain.from_iterable(self.at[entry]):
                if other not in side:
                    side[other] = not side[entry]
                    queue.append(other)
                elif other != entry and side[other] == side[entry]:
                    mixed = True
            if mixed and len(side) == len(self.at):
                return set()
        return set(side)

    def _fits(self, entry: int, company: list[int], strangers: bool) -> bool:
        if entry in company:
            return False
        if len(company) + 1 == self._size and tuple(sorted((entry, *company))) in self._places:
            return False
        own = self.at[entry]
        return not strangers or self._size == 2 or all(own.isdisjoint(self.at[e]) for e in company)

    def _can_swap(self, table: Company, leaver: int, comer: int) -> bool:
        return self._fits(comer, [one for one in table if one != leaver], False)

    def _swap(self, table: Company, leaver: int, comer: int) -> None:
        new = tuple(sorted(comer if one == leaver else one for one in table))
        self._places[new] = place = self._places.pop(table)
        self.tables[place] = new
        for entry in table:
            self.at[entry].remove(table)
        for entry in new:
            self.at[entry].add(new)

    def _below(self, limit: int) -> int:
        return int(self._random() * limit)
