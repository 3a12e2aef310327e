"""Which bots share a table: every combination, or a balanced sample of them."""

from collections import Counter
from itertools import combinations
from math import comb, gcd, lcm
from random import Random

from referee.game.chance import Seeded

Company = tuple[int, ...]  # entries, or places in a list of them

_EFFORT = 150_000  # swaps tried for evenness; about a second


def table_count(bots: int, size: int, max_tables: int) -> int:
    every = comb(bots, size)
    if size <= 2 or every <= max_tables:
        return every
    fewest = bots // gcd(bots, size)  # that can seat every bot equally often
    return max(1, max_tables // fewest) * fewest


def choose_tables(bots: int, size: int, max_tables: int, seed: str) -> list[Company]:
    """In an order that keeps every bot about equally far through its games."""
    count, every = table_count(bots, size, max_tables), comb(bots, size)
    random = Random(Seeded(seed, "tables").below(2**64))
    if count * 2 <= every:
        tables = _Sample(bots, size, count, random).balanced()
    else:
        # Repeats are hard to avoid in a large sample, so choose the tables to leave out.
        left_out = set(_Sample(bots, size, every - count, random).balanced())
        tables = [table for table in combinations(range(bots), size) if table not in left_out]
    return sorted(tables, key=lambda table: ((sum(table) - 1) % bots, table))


class _Sample:
    """Seats every bot equally often, then swaps bots between tables to even out the pairs."""

    def __init__(self, bots: int, size: int, count: int, random: Random) -> None:
        self._random = random.random  # the one method that Python promises not to change
        self._tables: list[Company] = []
        while len(self._tables) < count:
            order = sorted(range(bots), key=lambda _: self._random())
            for start in range(0, lcm(bots, size), size):
                self._tables.append(tuple(sorted(order[(start + n) % bots] for n in range(size))))
        self._copies = Counter(self._tables)
        self._repeats = count - len(self._copies)
        self._met = [[0] * bots for _ in range(bots)]
        for table in self._tables:
            for one, other in combinations(table, 2):
                self._met[one][other] += 1
                self._met[other][one] += 1
        # The sum of squared meetings, above its least possible value.
        fair, extra = divmod(count * comb(size, 2), comb(bots, 2))
        least = fair**2 * comb(bots, 2) + extra * (2 * fair + 1)
        self._unevenness = sum(met**2 for row in self._met for met in row) // 2 - least

    def balanced(self) -> list[Company]:
        tried = 0
        while self._repeats or (self._unevenness and tried < _EFFORT):
            for here in range(len(self._tables)):
                if tried < _EFFORT or self._copies[self._tables[here]] > 1:
                    tried += 1
                    self._try_swap(here, int(self._random() * len(self._tables)))
        return self._tables

    def _try_swap(self, here: int, there: int) -> None:
        old_here, old_there = self._tables[here], self._tables[there]
        leavers = [bot for bot in old_here if bot not in old_there]
        comers = [bot for bot in old_there if bot not in old_here]
        if not leavers:
            return
        met = self._met

        def gain(bot: int, stays: list[int], joins: list[int]) -> float:
            row = met[bot]
            return sum([row[n] for n in stays]) - sum([row[n] for n in joins]) + self._random()

        leaver = max(leavers, key=lambda bot: gain(bot, leavers, comers))
        comer = max(comers, key=lambda bot: gain(bot, comers, leavers))
        leavers.remove(leaver)
        comers.remove(comer)
        changes = [(leaver, bot, -1) for bot in leavers] + [(leaver, bot, 1) for bot in comers]
        changes += [(comer, bot, -1) for bot in comers] + [(comer, bot, 1) for bot in leavers]
        worse = sum([2 * step * met[one][other] + 1 for one, other, step in changes])
        repeated = self._copies[old_here] > 1
        if worse > 0 and not repeated:
            return
        new_here = tuple(sorted(comer if bot == leaver else bot for bot in old_here))
        new_there = tuple(sorted(leaver if bot == comer else bot for bot in old_there))
        if not repeated and (self._copies[new_here] or self._copies[new_there]):
            return
        for place, new in ((here, new_here), (there, new_there)):
            self._copies[self._tables[place]] -= 1
            self._repeats += (self._copies[new] > 0) - (self._copies[self._tables[place]] > 0)
            self._copies[new] += 1
            self._tables[place] = new
        for one, other, step in changes:
            met[one][other] += step
            met[other][one] += step
        self._unevenness += worse
