"""Many more matches at once than there are cores, for bots that wait and do not compute.

Each match still has a worker to itself. Sharing one would save memory, but a bot's clock would
then run while the worker was busy with another table.
"""

from collections.abc import Callable, Iterable, Iterator
from time import monotonic

from referee.host import cores, room
from referee.league.match import MatchJob
from referee.league.pool import Pool, report_started
from referee.store.records import PlayedMatch

_STARTS_A_CORE = 2
_SHARE_OF_START = 0.25  # of its limit, after which a start no longer holds up the next


class Concurrent:
    """If results count only `in_order`, play stays within the pool's size of the earliest."""

    def __init__(
        self,
        pool: Pool,
        work: Callable[[MatchJob], PlayedMatch],
        in_order: bool,
        notice: Callable[[str], None],
    ) -> None:
        self._pool, self._work, self._in_order, self._notice = pool, work, in_order, notice
        self._most_starting = _STARTS_A_CORE * cores.available()
        self._short_of_memory = False

    def play(self, runs: Iterable[list[MatchJob]]) -> Iterator[PlayedMatch]:
        # A hundred workers that each kept their bots would hold thousands of processes.
        jobs = (
            job._replace(pin=False, reuse=False, greeted=report_started)
            for run in runs
            for job in run
        )
        under_way: dict[int, float] = {}  # by ticket, until when each may count as starting
        job, ticket = next(jobs, None), -1
        while job or under_way:
            while job and (not under_way or self._has_room(under_way, ticket)):
                ticket = self._pool.start(self._work, job)
                under_way[ticket] = monotonic() + _SHARE_OF_START * job.limits.start_ms / 1000
                job = next(jobs, None)
            for done, played in self._pool.finished():
                del under_way[done]
                yield played  # before any more start, since it may end a duel

    def _has_room(self, under_way: dict[int, float], latest: int) -> bool:
        held = latest + 1 - min(under_way) if self._in_order else len(under_way)
        now = monotonic()
        starting = sum(under_way[one] > now for one in under_way.keys() - self._pool.started)
        if held >= self._pool.size or starting >= self._most_starting:
            return False
        # Bots may be larger than was supposed, and the system would kill one to make room.
        # Those that are still starting have yet to take their share.
        if room.free_mb() > room.SPARE_MB * (1 + starting):
            return True
        if not (starting or self._short_of_memory):
            self._short_of_memory = True
            self._notice(f"Memory is short, so only about {len(under_way)} matches play at once.")
        return False
