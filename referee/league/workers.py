"""Where matches are played: on a pool's workers, on very many of them, or on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from time import monotonic
from typing import Protocol

from referee.bots.manifest import Bot
from referee.host import cores, room
from referee.league.context import Context
from referee.league.match import MatchJob, finish, play_next
from referee.league.pool import Done, Pool, report_started
from referee.schedule.settings import Settings
from referee.store.records import PlayedMatch

_STARTS_A_CORE = 2
_SHARE_OF_START = 0.25  # of its limit, after which a start no longer holds up the next


class Workers(Protocol):
    """A task is a list of jobs, and its result is the list of the matches played."""

    keeps_bots: bool

    def expect(self, bots: Iterable[Bot]) -> None:
        """Is told of every bot before its first match."""

    def room(self, tasks: int, waiting: int) -> int:
        """How many matches the next task may have while so many are under way, or 0."""

    def start(self, jobs: list[MatchJob]) -> int: ...

    def stop(self, ticket: int) -> None: ...

    def finished(self) -> Iterator[Done]: ...

    def dismiss_bots(self) -> None:
        """Ends those that are being kept."""


class LocalWorkers:
    keeps_bots = True

    def __init__(self, pool: Pool, size: int, *, luck: bool = False) -> None:
        self._pool, self._size = pool, size
        self._work: Callable[[list[MatchJob]], list[PlayedMatch]] = _weigh if luck else _play

    def expect(self, bots: Iterable[Bot]) -> None:
        pass

    def room(self, tasks: int, waiting: int) -> int:
        return int(tasks < self._size)

    def start(self, jobs: list[MatchJob]) -> int:
        return self._pool.start(self._work, jobs)

    def stop(self, ticket: int) -> None:
        self._pool.stop(ticket)

    def finished(self) -> Iterator[Done]:
        return self._pool.finished()

    def dismiss_bots(self) -> None:
        self._pool.retire_idle(finish)


class ConcurrentWorkers(LocalWorkers):
    """Many more matches at once than there are cores, for bots that wait and do not compute.

    Each match still has a worker to itself. Sharing one would save memory, but a bot's clock would
    then run while the worker was busy with another table.
    """

    keeps_bots = False  # a hundred workers that each kept theirs would hold thousands

    def __init__(self, pool: Pool, settings: Settings, notice: Callable[[str], None]) -> None:
        super().__init__(pool, pool.size, luck=settings.design.needs_luck)
        self._in_order, self._notice = settings.design.ends_early, notice
        self._starting: dict[int, float] = {}  # by ticket, until when each may count as starting
        self._latest = -1
        self._short_of_memory = False

    def room(self, tasks: int, waiting: int) -> int:
        if not self._starting:
            return 1
        # Results that count only in order must stay within the pool's size of the earliest.
        held = self._latest + 1 - min(self._starting) if self._in_order else tasks
        now = monotonic()
        starting = sum(self._starting[t] > now for t in self._starting.keys() - self._pool.started)
        if held >= self._size or starting >= _STARTS_A_CORE * cores.available():
            return 0
        # Bots may be larger than was supposed, and the system would kill one to make room.
        # Those that are still starting have yet to take their share.
        if room.free_mb() > room.SPARE_MB * (1 + starting):
            return 1
        if not (starting or self._short_of_memory):
            self._short_of_memory = True
            self._notice(f"Memory is short, so only about {tasks} matches play at once.")
        return 0

    def start(self, jobs: list[MatchJob]) -> int:
        alone = [job._replace(pin=False, reuse=False, greeted=report_started) for job in jobs]
        self._latest = ticket = super().start(alone)
        self._starting[ticket] = monotonic() + _SHARE_OF_START * jobs[0].limits.start_ms / 1000
        return ticket

    def stop(self, ticket: int) -> None:
        super().stop(ticket)
        del self._starting[ticket]

    def finished(self) -> Iterator[Done]:
        for done in super().finished():
            del self._starting[done.ticket]
            yield done


@contextmanager
def workers_for(context: Context, settings: Settings, pool: Pool) -> Iterator[Workers]:
    """It refuses at once if they cannot be had, so enter it before a results file is made."""
    if settings.design.needs_luck:
        import_module("referee.league.luck")  # which needs an extra
    if context.cluster is not None:
        from referee.league.cluster import Cluster

        if settings.concurrency:
            context.watcher.notice(
                "On a cluster, concurrency does not set how many matches play at once: "
                "each worker thread plays one."
            )
        pool.close()
        with Cluster(context.cluster, context.path.resolve(), context.watcher) as cluster:
            yield cluster
    elif settings.concurrency:
        room.require(settings.concurrency, settings.rules.players)
        pool.close()
        with context.pool(settings.concurrency) as many:
            yield ConcurrentWorkers(many, settings, context.watcher.notice)
    else:
        yield LocalWorkers(pool, pool.size, luck=settings.design.needs_luck)


def _play(jobs: list[MatchJob]) -> list[PlayedMatch]:
    return [play_next(job) for job in jobs]


def _weigh(jobs: list[MatchJob]) -> list[PlayedMatch]:
    from referee.league.luck import weighed

    return [weighed(job, play_next(job)) for job in jobs]
