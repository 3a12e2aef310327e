"""What every job starts from: its results file, who is watching it, and its workers."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple, Protocol

from referee.host import cores
from referee.host.slips import is_compilers_error
from referee.league.pool import Pool
from referee.results.hands.faults import Incident


class Watcher(Protocol):
    """Whoever is told what a long job is doing."""

    def stage(self, label: str, total: int | None, done: int = 0) -> None: ...

    def advance(self, status: str = "") -> None: ...

    def tick(self) -> None: ...

    def notice(self, text: str) -> None: ...

    def first_fault(self, incident: Incident) -> None: ...


class Context(NamedTuple):
    path: Path  # of the results. Copies of bots lie beside it, even if the job stores nothing
    watcher: Watcher
    jobs: int | None = None  # by default, one for each core
    cluster: str | None = None
    strict: bool = False
    trust: bool = False  # whether the user has said that the bots they name are their own
    advice: Mapping[str, str] = {}  # for the user if a bot fails, by its name. A site has none

    @property
    def workers(self) -> int:
        return self.jobs or cores.available()

    def advice_for(self, name: str, output: str) -> str:
        """`output` is what the bot or its build printed as it failed."""
        return "" if is_compilers_error(output) else self.advice.get(name, "")

    def advise(self, name: str, output: str = "") -> None:
        """Call it after saying that this bot has failed."""
        if advice := self.advice_for(name, output):
            self.watcher.notice(advice)

    def pool(self, size: int | None = None, tick: Callable[[], None] | None = None) -> Pool:
        """New workers, which are started as they are needed. A job may have several pools.

        `tick` is called while this pool is waited for, and may take in another pool's results.
        """
        return Pool(size or self.workers, tick or self.watcher.tick)


class Unwatched:
    """The watcher of a job that is asked only for its result."""

    def stage(self, label: str, total: int | None, done: int = 0) -> None:
        pass

    def advance(self, status: str = "") -> None:
        pass

    def tick(self) -> None:
        pass

    def notice(self, text: str) -> None:
        pass

    def first_fault(self, incident: Incident) -> None:
        pass
