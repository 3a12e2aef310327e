"""What surrounds a command as it runs: its streams, its progress, and how it ends."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from referee.cli.signals import stop_cleanly
from referee.errors import CannotContinue, Stopped

if TYPE_CHECKING:
    from referee.display.terminal.progress import Progress
    from referee.league.context import Context
    from referee.results.luck.adjusted import Luck
    from referee.schedule.plan import Settling
    from referee.store.reader import Results


@contextmanager
def running(
    path: Path,
    jobs: int | None,
    cluster: str | None,
    strict: bool = False,
    progress: Progress | None = None,
    *,
    trust: bool = False,
) -> Iterator[Context]:
    """Shows progress, stops cleanly at a signal, and then says how to go on."""
    from referee.display.terminal.progress import Progress
    from referee.display.text import command
    from referee.league.context import Context

    stop_cleanly()
    try:
        with progress or Progress(path) as watcher:
            yield Context(path, watcher, jobs, cluster, strict, trust)
    except (KeyboardInterrupt, CannotContinue, Stopped) as error:
        if path.exists():
            again = command("resume", path, *(["--cluster", cluster] if cluster else []))
            error.add_note(f"The finished matches are saved. To play the rest:\n  {again}")
        raise


def luck_if(wanted: bool, results: Results, jobs: int | None) -> Luck | None:
    if not wanted:
        return None
    from referee.display.terminal.progress import Progress
    from referee.league.context import Context
    from referee.league.tournaments import weigh

    with Progress(results.path) as progress:
        return weigh(Context(results.path, progress, jobs), results)


def show(
    path: Path, style: str, lucky: bool, jobs: int | None, settling: Settling | None = None
) -> None:
    from msgspec.structs import replace

    from referee.display.terminal import league
    from referee.display.text import plain
    from referee.results.findings import findings_of
    from referee.store.reader import open_results

    with open_results(path) as results:
        stored = results.plan.settling
        if settling and not (stored and stored.wish == settling.wish):  # it had nothing to play
            results.plan = replace(results.plan, settling=settling)
        luck = luck_if(lucky, results, jobs)
        findings = findings_of(results, luck)
        if findings.duel or style == "csv":  # these have no other place for it
            print(f"Results: {plain(path)}", file=sys.stderr)
        print(league.outcome(findings, style), end="")


def prepare_streams() -> None:
    """A closed stream becomes the null device, and a notice that cannot be printed is dropped."""
    # In this order each gets its own number back, which a results file or a pipe would else take.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            null = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(null, True)
            setattr(sys, name, os.fdopen(null, mode, encoding="utf-8", closefd=False))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    sys.stderr = _Notices(sys.stderr)


def flush_results() -> None:
    """Raises now what Python would report, in its own words, as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


class _Notices:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        with suppress(OSError):
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with suppress(OSError):
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
