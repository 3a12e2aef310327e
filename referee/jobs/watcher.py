"""How a long job tells whoever is watching what it is doing."""

from typing import Protocol

from referee.analysis.faults import Incident


class Watcher(Protocol):
    def stage(self, label: str, total: int | None, done: int = 0) -> None: ...

    def advance(self, status: str = "") -> None: ...

    def tick(self) -> None: ...

    def notice(self, text: str) -> None: ...

    def first_fault(self, incident: Incident) -> None: ...
