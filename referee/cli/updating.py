"""The command that carries a league on."""

from pathlib import Path
from typing import Any

import click

from referee.cli import options
from referee.cli.grouping import GroupedCommand
from referee.cli.running import expect_luck, running, show
from referee.errors import BadInput

_MOST = 1_000_000_000


@click.command(
    cls=GroupedCommand,
    common="--add --drop --dry-run",
    short_help="Bring new and changed bots into a league.",
)
@options.results
@click.option(
    "--add",
    metavar="BOT",
    multiple=True,
    help="Add this bot to the league. You can repeat this option.",
)
@click.option(
    "--drop",
    metavar="NAME",
    multiple=True,
    help="Take this entry out of the league. You can repeat this option.",
)
@click.option(
    "--series",
    type=click.IntRange(1, _MOST),
    metavar="N",
    help="From now on, play N series from each seat.",
)
@options.opponents
@click.option(
    "--settle",
    "places",
    type=click.IntRange(1, _MOST),
    metavar="N",
    help="Play more hands until each of the first N places is sure, or is a tie.",
)
@click.option(
    "--margin",
    type=float,
    metavar="GAP",
    help="With --settle, call two bots equal if the gap between them is smaller than this.  "
    "[default: as for a duel]",
)
@click.option(
    "--max-hands",
    type=click.IntRange(1, _MOST),
    metavar="N",
    help="With --settle, play at most N hands to settle the places.  [default: 100000]",
)
@click.option(
    "--fresh", is_flag=True, help="Have everybody play again, on new deals and under any new rules."
)
@click.option("--dry-run", is_flag=True, help="Say what would be played, and change nothing.")
@options.jobs
@options.concurrency
@options.move_ms
@options.style
@options.luck
@options.strict
@options.uploads
@options.install_requirements
@options.cluster
def update(
    path: Path,
    add: tuple[str, ...],
    drop: tuple[str, ...],
    places: int | None,
    margin: float | None,
    max_hands: int | None,
    fresh: bool,
    dry_run: bool,
    jobs: int | None,
    style: str,
    luck: bool,
    strict: bool,
    cluster: str | None,
    **flags: Any,
) -> None:
    """Brings new and changed bots into a league.

    It looks again at the tournament file or the bots that the league was started with, plays the
    matches that are missing, and prints the standings.

    \b
    referee update autumn.db
    referee update autumn.db --add late.zip --settle 3
    """
    from referee.display.terminal import preview
    from referee.league import update
    from referee.league.current_entries import Amendments
    from referee.store.reader import open_results

    if not places and (margin is not None or max_hands):
        raise BadInput("--margin and --max-hands go with --settle")
    if margin is not None and not 0 <= margin <= _MOST:
        raise BadInput(f"--margin must be from 0 to {_MOST:,}")
    request = update.Request(Amendments(add, drop, flags), fresh, places, margin, max_hands)
    if luck:
        with open_results(path) as results:
            expect_luck(results.plan.rules)
    with running(path, jobs, cluster, strict) as job:
        if dry_run:
            print(preview.show(update.preview(job, request), style), end="")
            return
        settling = update.update(job, request)
    show(path, style, luck, jobs, settling)
