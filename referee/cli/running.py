"""What the commands that play a round share."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import click

from referee.cli.signals import stop_cleanly
from referee.errors import CannotContinue, Stopped

if TYPE_CHECKING:
    from referee.display.terminal.progress import Progress
    from referee.game.rules import Rules
    from referee.league.context import Context
    from referee.results.luck.adjusted import Luck
    from referee.schedule.plan import Settling
    from referee.store.reader import Results


class FrontEnd(Protocol):
    """A program that runs a command, and takes its progress and result in place of the terminal.

    It is the `obj` of click's context.
    """

    def progress(self, path: Path) -> Progress: ...

    def finished(self, results: Results, luck: Luck | None) -> None: ...


def _front_end() -> FrontEnd | None:
    context = click.get_current_context(silent=True)
    return context.obj if context else None


def _progress(path: Path) -> Progress:
    from referee.display.terminal.progress import Progress

    front_end = _front_end()
    return front_end.progress(path) if front_end else Progress(path)


@contextmanager
def running(
    path: Path, jobs: int | None, cluster: str | None, strict: bool = False
) -> Iterator[Context]:
    from referee.display.text import command
    from referee.league.context import Context

    stop_cleanly()
    try:
        with _progress(path) as progress:
            yield Context(path, progress, jobs, cluster, strict)
    except (KeyboardInterrupt, CannotContinue, Stopped) as error:
        if path.exists():
            again = command("resume", path, *(["--cluster", cluster] if cluster else []))
            error.add_note(f"The finished matches are saved. To play the rest:\n  {again}")
        raise


def expect_luck(rules: Rules) -> None:
    """Refuses `--luck` before anything is played, if it cannot be had afterwards."""
    from referee.results.luck.adjusted import require_scores

    require_scores(rules)
    import_module("referee.league.luck")


def weigh(results: Results, wanted: bool, jobs: int | None) -> Luck | None:
    if not wanted:
        return None
    expect_luck(results.plan.rules)
    from referee.league.context import Context
    from referee.league.luck import luck_of

    with _progress(results.path) as progress:
        return luck_of(results, Context(results.path, progress, jobs))


def show(
    path: Path, style: str, lucky: bool, jobs: int | None, settling: Settling | None = None
) -> None:
    from msgspec.structs import replace

    from referee.display.terminal import duel, league
    from referee.display.text import plain
    from referee.results.findings import findings_of
    from referee.results.findings.duel import DuelFindings
    from referee.store.reader import open_results

    with open_results(path) as results:
        if settling and results.plan.settling != settling:  # there was nothing to play for it
            results.plan = replace(results.plan, settling=settling)
        luck = weigh(results, lucky or results.plan.design.needs_luck, jobs)
        if front_end := _front_end():
            front_end.finished(results, luck)
            return
        findings = findings_of(results, luck)
        own = duel.show(findings, style) if isinstance(findings, DuelFindings) else ""
        if own or style == "csv":  # these have no other place for it
            print(f"Results: {plain(path)}", file=sys.stderr)
        print(own or league.show(results, style, luck), end="")
