"""How a long job tells whoever is watching what it is doing."""

from collections.abc import Callable, Iterable, Iterator
from operator import call
from pathlib import Path
from typing import NamedTuple, Protocol

from referee.analysis.hands.faults import Incident
from referee.store.records import PlayedMatch
from referee.workers.play import MatchJob, Workers


class Watcher(Protocol):
    def stage(self, label: str, total: int | None, done: int = 0) -> None: ...

    def advance(self, status: str = "") -> None: ...

    def tick(self) -> None: ...

    def notice(self, text: str) -> None: ...

    def first_fault(self, incident: Incident) -> None: ...


class Run(NamedTuple):
    """Where a round is stored, and how it is played."""

    path: Path
    watcher: Watcher
    jobs: int
    cluster: str | None = None
    strict: bool = False
    order: Callable[[Workers, Iterable[list[MatchJob]]], Iterator[PlayedMatch]] = call  # as given
