"""How a long job tells whoever is watching what it is doing."""

from pathlib import Path
from typing import NamedTuple, Protocol

from referee.analysis.faults import Incident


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
