"""Progress and notices, on stderr. Only a terminal gets the bar."""

from __future__ import annotations

import sys
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Self

from referee.display.text import paragraph, plain
from referee.errors import BadInput, CannotContinue

if TYPE_CHECKING:
    import rich.progress

    from referee.results.hands.faults import Incident

_SHORT_SECONDS = 0.7  # a job shorter than this needs no bar
_FRAME_SECONDS = 0.1


class Progress:
    def __init__(self, results: Path = Path()) -> None:
        self._results = results
        self._next_frame = monotonic() + _SHORT_SECONDS if sys.stderr.isatty() else float("inf")
        self._bar: rich.progress.Progress | None = None
        self._task: rich.progress.TaskID | None = None
        self.stage("", None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def clear(self) -> None:
        """Takes the bar away until the next `tick`."""
        if self._bar:
            self._bar.stop()
        self._bar = self._task = None

    def stage(self, label: str, total: int | None, done: int = 0) -> None:
        self._label, self._total, self._done = label, total, done
        self._began, self._done_before = monotonic(), done
        self._status = ""
        self.clear()

    def advance(self, status: str = "") -> None:
        self._done, self._status = self._done + 1, status
        self.tick()

    def tick(self) -> None:
        if monotonic() < self._next_frame:
            return
        self._next_frame = monotonic() + _FRAME_SECONDS
        self._bar = self._bar or _start_bar()
        status = self._status or self._count()
        if self._task is None:
            self._task = self._bar.add_task(self._label, total=self._total, status=status)
        self._bar.update(self._task, completed=self._done, status=status, refresh=True)

    def notice(self, text: str) -> None:
        self.clear()
        print(paragraph(plain(text), "", "  "), file=sys.stderr)

    def first_fault(self, incident: Incident) -> None:
        from referee.display.terminal.faults import headline, replay_command
        from referee.results.hands.faults import numbered
        from referee.store.reader import open_results

        with suppress(BadInput, CannotContinue, OSError), open_results(self._results) as results:
            incident = numbered(results, incident)
        self.notice(f"First fault by {headline(incident)}. {incident.fault.cause}")
        print(f"  {replay_command(self._results, incident)}", file=sys.stderr)

    def _count(self) -> str:
        if self._total is None:
            return ""
        said, done = f"{self._done:,}/{self._total:,}", self._done - self._done_before
        if not done:
            return said
        left = round((monotonic() - self._began) / done * (self._total - self._done))
        return f"{said}  {left // 3600}:{left // 60 % 60:02}:{left % 60:02} left"


def _start_bar() -> rich.progress.Progress:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    # It is drawn from `tick`, not from a thread, since this process forks its workers.
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=24),
        TextColumn("{task.fields[status]}", markup=False),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.start()
    return bar
