"""The command that carries a league on."""

from pathlib import Path
from typing import Any

import click

from referee.cli import options
from referee.cli.running import expect_luck, running, show
from referee.errors import BadInput

_MOST = 1_000_000_000


@click.command(short_help="Take in new and changed bots, and play what is missing.")
@options.results
@click.option("--add", metavar="BOT", multiple=True, help="Enter this bot from now on. Repeatable.")
@click.option("--drop", metavar="NAME", multiple=True, help="Leave it out from now on. Repeatable.")
@click.option(
    "--series",
    type=click.IntRange(1, _MOST),
    metavar="N",
    help="Series from each seat, from now on.",
)
@options.opponents
@click.option(
    "--settle",
    "places",
    type=click.IntRange(1, _MOST),
    metavar="N",
    help="Play on until the first N places are told apart or equal.",
)
@click.option(
    "--margin",
    type=float,
    metavar="GAP",
    help="With --settle, a smaller gap counts as equal.  [default: as for a duel]",
)
@click.option(
    "--max-hands",
    type=click.IntRange(1, _MOST),
    metavar="N",
    help="With --settle, the most hands to play for settling.  [default: 100000]",
)
@click.option(
    "--fresh", is_flag=True, help="Everybody plays again, on new deals and any new rules."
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
    """Reads the run's tournament file or references again, opens a round, and prints its table.

    \b
    referee update autumn.db
    referee update autumn.db --add late.zip --settle 3
    """
    from referee.display.terminal import preview
    from referee.jobs import update
    from referee.jobs.rounds.current_entries import Amendments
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
