"""Chooses the next match. The order changes no result, since the seed fixes every deal.

The next table is one of the entry that has lately used the least time. Time is counted against an
entry and not against a version, so uploading again buys no more of it. A worker then keeps to a
*stretch* of tables among a few bots, so that it need not start each bot again for every match.

Two things go before that. Entries that wait for a rank play first, unless they are slow or have
had their share. And tables that share deals are played in step, since a block of those gives no
result until all of them have played it.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, groupby
from math import inf
from statistics import median
from time import monotonic
from typing import NamedTuple

from referee.schedule.matches import MatchRecord
from referee.store.records import PlayedMatch

_SLOW_SECONDS = 4  # for a match
_HALF_LIFE_SECONDS = 60  # of the time that an entry has used
_AHEAD_SECONDS = 8  # by which an entry may get ahead of its turn, so that its bot can be kept
_BLOCKS = 5  # of each table in one stretch
_MOST_LEAD_SECONDS = 30  # that newcomers may play out of turn before anybody else has a match
_LEAD_PER_SECOND = 3  # that they earn back while others play, so they get 3/4 of the time at most


class Newcomer(NamedTuple):
    entry: int
    tables: set[int]  # those of its tables that have no result yet
    spare: int  # how many of them it can do without, and still have its rank

    @property
    def waits(self) -> bool:
        return len(self.tables) > self.spare


@dataclass
class _Stretch:
    matches: deque[MatchRecord] = field(default_factory=deque)
    ceiling: float = inf  # of the time used by an entry that plays on in it
    out_of_turn: bool = False


class _Started(NamedTuple):
    match: MatchRecord
    at: float
    stretch: _Stretch


class MatchQueue:
    def __init__(
        self, kept: int = 0, *, in_step: bool = False, clock: Callable[[], float] = monotonic
    ) -> None:
        """`kept` is how many processes a worker can keep, or 0 if no bot is to be kept."""
        self.kept, self._in_step, self._clock = kept, in_step, clock
        self._waiting: dict[int, deque[MatchRecord]] = {}  # by table
        self._tables_of = defaultdict[int, dict[int, tuple[int, ...]]](dict)  # with their seats
        self._steps: deque[_Stretch] = deque()  # in place of those two, for tables in step
        self._free: list[_Stretch] = []  # those of the idle workers, the last to finish on top
        self._started: dict[int, _Started] = {}  # by match
        self._size = 0
        self._left = Counter[int]()  # matches by entry
        self._used, self._aged = defaultdict[int, float](float), clock()
        self._slow: set[int] = set()  # entries, going by their last match
        self._seats = Counter[tuple[int, int]]()  # by round and entry
        self._newcomers: dict[int, Newcomer] = {}  # by entry, next first
        self._lead = 0.0

    def __len__(self) -> int:
        """With the matches that are under way."""
        return self._size

    def add(self, matches: list[MatchRecord]) -> None:
        self._size += len(matches)
        self._left.update(entry for match in matches for entry in match.entries)
        self._seats.update((match.round, entry) for match in matches for entry in match.entries)
        if self._in_step:
            self._steps += _steps(matches, self.kept)
            return
        # A stretch can last a minute, and its worker may now have something more urgent.
        for stretch in self._stretches():
            self._give_back(stretch)
        self._wait(matches)

    def put_first(self, newcomers: Iterable[Newcomer]) -> None:
        self._newcomers = {one.entry: one for one in newcomers if one.waits}

    def drop(self, ids: Container[int]) -> None:
        """The caller stops those that are under way."""
        gone = []
        for match, at, stretch in [one for one in self._started.values() if one.match.id in ids]:
            for entry in self._likely_causes(match):
                self._used[entry] += (seconds := self._clock() - at)
                self._slow |= {entry} if seconds > _SLOW_SECONDS else set()
            del self._started[match.id]
            self._release(stretch)
            gone.append(match)
        held = (stretch.matches for stretch in (*self._stretches(), *self._steps))
        for matches in (*held, *self._waiting.values()):
            for match in [one for one in matches if one.id in ids]:
                matches.remove(match)
                gone.append(match)
        for match in gone:
            self._count_off(match)
            self._forget_if_empty(match)

    def next(self, most: int = 1, *, quick: bool = False) -> list[MatchRecord]:
        """Some matches for the worker that finished last, and only of quick bots if asked."""
        self._age()
        running, slow = self._running()
        for _, at, held_up in () if self._in_step else self._started.values():
            if self._clock() - at > _SLOW_SECONDS:
                self._give_back(held_up, whole=True)
        stretch = self._free.pop() if self._free else _Stretch()
        if not (self._in_step or self._goes_on(stretch, slow)):
            self._give_back(stretch, whole=True)
        in_a_block = stretch.matches and stretch.matches[0].seating
        if not in_a_block and (first := self._for_newcomer(slow, running)):
            self._give_back(stretch, whole=True)
            stretch = first
        if not stretch.matches:
            stretch = self._new_stretch(slow, running, quick) or self._shared(slow, quick)
        matches = [stretch.matches.popleft() for _ in range(min(most, len(stretch.matches)))]
        self._started |= {one.id: _Started(one, self._clock(), stretch) for one in matches}
        return matches

    def finish(self, played: PlayedMatch) -> None:
        match = played.summary.match
        started = self._started.pop(match.id)
        self._release(started.stretch)
        self._charge(played, started)
        self._count_off(match)
        if waiting := self._newcomers.keys() & match.entries:
            others = chain(
                (one.match for one in self._started.values()),
                self._waiting.get(match.table, ()),
                *(stretch.matches for stretch in self._stretches()),
            )
            if all((one.table, one.block) != (match.table, match.block) for one in others):
                for entry in waiting:
                    self._newcomers[entry].tables.discard(match.table)
                self.put_first(list(self._newcomers.values()))

    def all_slow(self) -> bool:
        """Whether every match under way is a slow one. A match cannot be paused."""
        now = self._clock()
        return all(
            now - at > _SLOW_SECONDS or not self._slow.isdisjoint(match.entries)
            for match, at, _ in self._started.values()
        )

    def under_way(self) -> list[tuple[int, ...]]:
        """The entries in each match."""
        return [one.match.entries for one in self._started.values()]

    def left(self) -> dict[int, int]:
        """How many matches each entry has yet to finish."""
        return dict(self._left)

    def leaving_after(self, match: MatchRecord) -> frozenset[int]:
        """Its entries that have no more than the seatings of one block left to finish."""
        return frozenset(e for e in match.entries if self._left[e] <= len(match.entries))

    def newcomers(self) -> list[int]:
        """The entries that wait for a rank, next first."""
        return list(self._newcomers)

    def _goes_on(self, stretch: _Stretch, slow: set[int]) -> bool:
        """Passes over the blocks of any entry that has had its share."""
        passed = _Stretch()
        while stretch.matches:
            match = stretch.matches[0]
            spent = max(self._used[entry] for entry in match.entries) > stretch.ceiling
            # The seatings of a block follow each other, since only a whole block gives a result.
            begun = match.seating and not passed.matches
            if slow.isdisjoint(match.entries) and (begun or not spent):
                break
            passed.matches.append(stretch.matches.popleft())
        self._give_back(passed, whole=True)
        return bool(stretch.matches)

    def _for_newcomer(self, slow: set[int], running: dict[int, float]) -> _Stretch | None:
        """The first block at one of its tables, since a rank takes many tables and few hands."""
        for newcomer in self._newcomers.values() if self._lead < _MOST_LEAD_SECONDS else ():
            for table, seats in self._tables_of[newcomer.entry].items():
                held_up = any(e in slow or running[e] >= _SLOW_SECONDS for e in seats)
                if table in newcomer.tables and not held_up and not self._has_begun(table):
                    return _Stretch(deque(self._take(table, 1)), out_of_turn=True)
        return None

    def _has_begun(self, table: int) -> bool:
        """Whether a worker has an earlier block of it than the one that waits."""
        block = self._waiting[table][0].block
        started = (one.match for one in self._started.values())
        return any(one.table == table and one.block != block for one in started)

    def _new_stretch(
        self, slow: set[int], running: dict[int, float], quick: bool
    ) -> _Stretch | None:
        while self._steps:
            if (stretch := self._steps.popleft()).matches:
                return stretch
        used = {e: self._used[e] + running[e] for e, tables in self._tables_of.items() if tables}
        barred = set(slow)
        for entry in sorted(used.keys() - slow if quick else used, key=lambda e: (used[e], e)):
            barred.discard(entry)  # a slow entry's turn comes only when it has used the least
            tables = [t for t, seats in self._tables_of[entry].items() if barred.isdisjoint(seats)]
            if tables:
                own = self._tables_of[entry]
                first = min(tables, key=lambda t: (self._depth(t), max(used[e] for e in own[t])))
                return self._stretch_from(first, used, slow)
        return None

    def _stretch_from(self, first: int, used: dict[int, float], slow: set[int]) -> _Stretch:
        seats, depth = self._waiting[first][0].entries, self._depth(first)
        if not (self.kept and slow.isdisjoint(seats)):
            return _Stretch(deque(self._take(first, 1)))
        size, ceiling = len(seats), max(used[entry] for entry in seats) + _AHEAD_SECONDS
        group, tables = {*seats}, [first]
        shared = defaultdict[int, list[int]](list)  # each other entry's tables with the group
        # Entries that lag are preferred, so that all get on about equally fast.
        usual = median(used.values())
        joining = list(seats) if size == 2 else []

        def worth(entry: int) -> tuple[bool, int, float]:
            return used[entry] <= usual, len(shared[entry]), -used[entry]

        # Each seating of a block needs processes of its own.
        while joining and (len(group) + 1) * size <= self.kept:
            for table, pair in chain(*(self._tables_of[entry].items() for entry in joining)):
                for other in {*pair} - group if self._depth(table) <= depth else ():
                    if used[other] < ceiling and not (other in slow or other in self._newcomers):
                        shared[other].append(table)
            best = max(shared, key=worth, default=None)
            joining = [best] if best is not None else []
            for entry in joining:
                group.add(entry)
                tables += shared.pop(entry)
        matches = [match for table in tables for match in self._take(table, _BLOCKS)]
        return _Stretch(deque(_by_seating(matches, self.kept)), ceiling)

    def _shared(self, slow: set[int], quick: bool) -> _Stretch:
        """Half of another worker's stretch, when nothing else is left."""
        longest = max((one.matches for one in self._stretches()), key=len, default=deque())
        half = [longest.pop() for _ in range(-(-len(longest) // 2))][::-1]
        if quick and any(not slow.isdisjoint(match.entries) for match in half):
            longest += half
            return _Stretch()
        return _Stretch(deque(half))

    def _depth(self, table: int) -> int:
        """Tables that are equally far through their series have the same."""
        return self._waiting[table][0].block // _BLOCKS

    def _take(self, table: int, blocks: int) -> list[MatchRecord]:
        waiting, taken = self._waiting[table], list[MatchRecord]()
        last = waiting[0].block + blocks
        while waiting and waiting[0].block < last:
            taken.append(waiting.popleft())
        self._forget_if_empty(taken[0])
        return taken

    def _give_back(self, stretch: _Stretch, *, whole: bool = False) -> None:
        """Unless `whole`, the stretch keeps the rest of a block that it has begun."""
        keep = []
        while not whole and stretch.matches and stretch.matches[0].seating:
            keep.append(stretch.matches.popleft())
        self._wait(stretch.matches)
        stretch.matches = deque(keep)

    def _wait(self, matches: Iterable[MatchRecord]) -> None:
        for table, some in groupby(matches, lambda match: match.table):
            own = sorted(chain(self._waiting.get(table, ()), some), key=lambda match: match.id)
            self._waiting[table] = deque(own)
            for entry in own[0].entries:
                self._tables_of[entry][table] = own[0].entries

    def _forget_if_empty(self, match: MatchRecord) -> None:
        if match.table in self._waiting and not self._waiting[match.table]:
            del self._waiting[match.table]
            for entry in match.entries:
                del self._tables_of[entry][match.table]

    def _count_off(self, match: MatchRecord) -> None:
        self._size -= 1
        for entry in match.entries:
            self._left[entry] -= 1
            if not self._left[entry]:
                del self._left[entry]
                self._newcomers.pop(entry, None)
        if not self._left:
            self._seats.clear()

    def _stretches(self) -> list[_Stretch]:
        """Those that workers have."""
        return [*self._free, *(one.stretch for one in self._started.values())]

    def _release(self, stretch: _Stretch) -> None:
        if all(one.stretch is not stretch for one in self._started.values()) and stretch.matches:
            self._free.append(stretch)

    def _age(self) -> None:
        if (passed := self._clock() - self._aged) > 1:
            for entry in self._used:
                self._used[entry] *= 0.5 ** (passed / _HALF_LIFE_SECONDS)
            self._aged += passed

    def _running(self) -> tuple[dict[int, float], set[int]]:
        """The time that each entry is taking in the matches under way, and who is slow."""
        running, slow, now = defaultdict[int, float](float), set(self._slow), self._clock()
        for match, at, _ in () if self._in_step else self._started.values():
            causes = self._likely_causes(match)
            for entry in causes:
                running[entry] += now - at
            slow |= causes if now - at > _SLOW_SECONDS and len(causes) == 1 else set()
        return running, slow

    def _likely_causes(self, match: MatchRecord) -> set[int]:
        """Of a match's length: a bot known to be slow, or new, or in other long matches too."""
        since = self._clock() - _SLOW_SECONDS
        long = [one.match.entries for one in self._started.values() if one.at < since]
        signs = {
            entry: (
                entry in self._slow,
                self._seats[match.round, entry],
                sum(entry in seats for seats in long),
            )
            for entry in match.entries
        }
        return {entry for entry, sign in signs.items() if sign == max(signs.values())}

    def _charge(self, played: PlayedMatch, started: _Started) -> None:
        """Time that no seat spent on its moves went on starting, or on a fault."""
        match, seats = played.summary.match, played.summary.seats
        seconds = self._clock() - started.at
        if started.stretch.out_of_turn:
            self._lead += min(seconds, _SLOW_SECONDS)
        else:
            self._lead = max(0.0, self._lead - _LEAD_PER_SECOND * seconds)
        rest = max(0.0, seconds - sum(seat.seconds for seat in seats))
        causes = {match.entries[one.seat] for one in played.faults} or self._likely_causes(match)
        for seat in seats:
            share = seat.seconds + (rest / len(causes) if seat.bot in causes else 0)
            self._used[seat.bot] += share
            if seconds > _SLOW_SECONDS and share > seconds / 4:
                self._slow.add(seat.bot)
            else:
                self._slow.discard(seat.bot)


def _steps(matches: list[MatchRecord], kept: int) -> Iterator[_Stretch]:
    """Each table that shares deals needs processes of its own.

    If they cannot all be kept, then after the first few blocks a table plays several at a time, so
    that fewer are started.
    """
    sharing = Counter(deals for deals, _ in {(match.deals, match.table) for match in matches})

    def step(match: MatchRecord) -> tuple[int, ...]:
        singly = not kept or len(match.entries) ** 2 * sharing[match.deals] <= kept
        stage = min(match.block, _BLOCKS - 1) + match.block // _BLOCKS
        return stage, match.deals, match.block if singly else 0, match.table

    for _, some in groupby(sorted(matches, key=step), step):
        if kept:
            yield _Stretch(deque(_by_seating(list(some), kept)))
        else:
            yield from (_Stretch(deque([match])) for match in some)


def _by_seating(matches: list[MatchRecord], kept: int) -> list[MatchRecord]:
    """If the processes of all a table's seatings do not fit, one seating plays all its blocks."""
    if len(matches[0].entries) ** 2 <= kept:
        return matches
    return sorted(matches, key=lambda match: match.seating)
