"""Workers for a site, which share the cores between entries and outlast the opening of a round.

Time is counted against an entry and not against a version, so uploading again buys no more of it.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from itertools import chain
from time import monotonic
from typing import NamedTuple

from referee.league.match import MatchJob, play_next
from referee.league.newcomers import Newcomer
from referee.league.pool import Pool
from referee.schedule.matches import MatchRecord
from referee.store.records import PlayedMatch

_SLOW_SECONDS = 4  # for a match
_HALF_LIFE_SECONDS = 60  # of the time that an entry has used
_MOST_LEAD_SECONDS = 30  # that newcomers may play out of turn before anybody else has a match
_LEAD_PER_SECOND = 3  # that they earn back while others play, so they get 3/4 of the time at most
_Place = tuple[int, int]  # a block's table and number


class _Started(NamedTuple):
    job: MatchJob
    at: float
    ticket: int
    out_of_turn: bool


class FairShare:
    """The next match is the one whose entries have lately used the least time.

    Newcomers go before that, one after another, unless they are slow or have had their share.

    A match cannot be paused. So while slow ones hold every core, one more worker plays the quick
    ones, which costs nobody: a bot's clock leaves out its waits for a core.
    """

    def __init__(self, pool: Pool, cores: int, clock: Callable[[], float] = monotonic) -> None:
        self._pool, self._cores, self._clock = pool, cores, clock
        self._used, self._aged = defaultdict[int, float](float), clock()
        self._slow: set[int] = set()  # entries, going by their last match
        self._started: dict[int, _Started] = {}  # by match
        self._blocks: dict[_Place, list[MatchJob]] = {}
        self._blocks_of: dict[int, dict[_Place, None]] = {}  # by entry
        self._seats: Counter[tuple[int, int]] = Counter()  # by round and entry
        self._begun: dict[_Place, bool] = {}  # whether each began out of turn
        self._newcomers: dict[int, Newcomer] = {}  # by entry, next first
        self._lead = 0.0

    def play(
        self, runs: Iterable[list[MatchJob]], newcomers: Iterable[Newcomer] = ()
    ) -> Iterator[PlayedMatch]:
        """If the last call was cut short, those of its matches that are wanted again play on."""
        self._replace_queue([job for run in runs for job in run])
        self._newcomers = {one.entry: one for one in newcomers}
        while self._blocks or self._started:
            self._fill()
            for _, played in self._pool.finished():
                self._charge(played)
                self._note_result(played.summary.match)
                self._fill()  # first, so that the worker plays on while the result is stored
                yield played
        self._pool.close()

    def stop_all(self) -> None:
        self._pool.close()
        self._started.clear()
        self._newcomers.clear()
        self._blocks, self._blocks_of, self._begun = {}, {}, {}

    def under_way(self) -> list[list[str]]:
        """The names of the entries in each match."""
        return [[bot.name for bot in one.job.bots] for one in self._started.values()]

    def left(self) -> dict[str, int]:
        """How many matches each entry has yet to finish."""
        jobs = chain((one.job for one in self._started.values()), *self._blocks.values())
        return dict(Counter(bot.name for job in jobs for bot in job.bots))

    def queue(self) -> list[str]:
        """The names of those who wait for a rank, next first."""
        return [one.name for one in self._newcomers.values()]

    def _replace_queue(self, jobs: list[MatchJob]) -> None:
        wanted = {job.record.id: job.record for job in jobs}
        for number, (job, at, ticket, _) in list(self._started.items()):
            if wanted.get(number) != job.record:
                for entry in self._likely_causes(job.record):
                    self._used[entry] += (seconds := self._clock() - at)
                    self._slow |= {entry} if seconds > _SLOW_SECONDS else set()
                self._pool.stop(ticket)
                del self._started[number]
        self._blocks, self._blocks_of, self._begun = {}, {}, {}
        self._seats |= Counter((one.round, e) for one in wanted.values() for e in one.entries)
        rounds = {one.round for one in wanted.values()}
        self._seats = Counter({key: n for key, n in self._seats.items() if key[0] in rounds})
        for job in sorted(jobs, key=lambda job: (job.record.block, job.record.id)):
            if job.record.id not in self._started:
                place = job.record.table, job.record.block
                self._blocks.setdefault(place, []).append(job)
                for entry in job.record.entries:
                    self._blocks_of.setdefault(entry, {})[place] = None

    def _fill(self) -> None:
        now = self._clock()
        if (passed := now - self._aged) > 1:
            for entry in self._used:
                self._used[entry] *= 0.5 ** (passed / _HALF_LIFE_SECONDS)
            self._aged = now
        while self._blocks and (place := self._next_block(now)):
            first = self._begun.pop(place, place in self._newcomers_blocks(self._seated(place)))
            job = self._blocks[place].pop(0)
            if self._blocks[place]:
                self._begun[place] = first
            else:
                del self._blocks[place]
                for entry in job.record.entries:
                    del self._blocks_of[entry][place]
                    if not self._blocks_of[entry]:
                        del self._blocks_of[entry]
            ticket = self._pool.start(play_next, job)
            self._started[job.record.id] = _Started(job, now, ticket, first)

    def _next_block(self, now: float) -> _Place | None:
        running, slow, quick = defaultdict[int, float](float), set(self._slow), False
        for job, at, *_ in self._started.values():
            causes, long = self._likely_causes(job.record), now - at > _SLOW_SECONDS
            for entry in causes:
                running[entry] += now - at
            slow |= causes if long and len(causes) == 1 else set()
            quick |= not long and self._slow.isdisjoint(job.record.entries)
        entries = list(self._blocks_of)
        if len(self._started) >= self._cores:
            if quick or len(self._started) > 2 * self._cores:
                return None
            entries = [entry for entry in entries if entry not in slow]
        # Seatings of one block follow each other, since only a whole block gives a result.
        for place in chain(self._begun, self._newcomers_blocks(self._newcomers)):
            if all(e not in slow and running[e] < _SLOW_SECONDS for e in self._seated(place)):
                return place
        allowed = set()
        for entry in sorted(entries, key=lambda one: self._used[one] + running[one]):
            allowed.add(entry)
            for place in self._blocks_of[entry]:
                if allowed.issuperset(self._seated(place)):
                    return place
        return None

    def _newcomers_blocks(self, among: Container[int]) -> Iterator[_Place]:
        """The first at each of their tables, since a rank takes many tables and not many hands."""
        for one in self._newcomers.values() if self._lead < _MOST_LEAD_SECONDS else ():
            for place in self._blocks_of.get(one.entry, ()) if one.entry in among else ():
                if place[0] in one.tables and self._blocks[place][0].record.first_series == 0:
                    yield place

    def _note_result(self, match: MatchRecord) -> None:
        place, playing = (match.table, match.block), (s.job.record for s in self._started.values())
        if place in self._blocks or any((one.table, one.block) == place for one in playing):
            return
        for entry in self._newcomers.keys() & match.entries:
            self._newcomers[entry].tables.discard(match.table)
            if not self._newcomers[entry].waits:
                del self._newcomers[entry]

    def _seated(self, place: _Place) -> tuple[int, ...]:
        return self._blocks[place][0].record.entries

    def _likely_causes(self, match: MatchRecord) -> set[int]:
        """Of a match's length: a bot known to be slow, or new, or in other long matches too."""
        long = [s.job for s in self._started.values() if self._clock() - s.at > _SLOW_SECONDS]
        signs = {
            entry: (
                entry in self._slow,
                self._seats[match.round, entry],
                sum(entry in job.record.entries for job in long),
            )
            for entry in match.entries
        }
        return {entry for entry, sign in signs.items() if sign == max(signs.values())}

    def _charge(self, played: PlayedMatch) -> None:
        """Time that no seat spent on its moves went on starting, or on a fault."""
        match, seats = played.summary.match, played.summary.seats
        started = self._started.pop(match.id)
        seconds = self._clock() - started.at
        gain = min(seconds, _SLOW_SECONDS) if started.out_of_turn else -_LEAD_PER_SECOND * seconds
        self._lead = max(0.0, self._lead + gain)
        rest = max(0.0, seconds - sum(seat.seconds for seat in seats))
        causes = {match.entries[one.seat] for one in played.faults} or self._likely_causes(match)
        for seat in seats:
            share = seat.seconds + (rest / len(causes) if seat.bot in causes else 0)
            self._used[seat.bot] += share
            if seconds > _SLOW_SECONDS and share > seconds / 4:
                self._slow.add(seat.bot)
            else:
                self._slow.discard(seat.bot)
