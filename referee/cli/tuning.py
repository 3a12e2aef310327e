"""The command that searches a bot's parameters."""

from typing import Any

import click

from referee.cli import options
from referee.cli.grouping import GroupedCommand
from referee.cli.running import running
from referee.errors import CannotContinue


@click.command(
    cls=GroupedCommand, common="--against --hands", short_help="Search for a bot's best parameters."
)
@click.argument("reference", metavar="BOT")
@options.against
@click.option(
    "--hands",
    type=click.IntRange(1, 1_000_000_000),
    metavar="N",
    default=40_000,
    help="Play about N hands in all.  [default: 40000]",
)
@options.rules
@options.move_ms
@options.table_size
@options.seed
@options.sandbox
@options.uploads
@options.install_requirements
@options.jobs
@options.cluster
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "json"], case_sensitive=False),
    default="text",
    help="Print the result in this format.  [default: text]",
)
def tune(
    reference: str,
    against: tuple[str, ...],
    hands: int,
    jobs: int | None,
    cluster: str | None,
    style: str,
    **given: Any,
) -> None:
    """Searches for the best values of the parameters that have a range in the bot's bot.toml.

    It then compares them with the starting values on new deals. If you press Ctrl-C, it prints the
    best values that it has found so far.

    \b
    referee tune mybot --against sample:keeper --hands 40000
    """
    from referee.bots.folders import scratch
    from referee.display.terminal.tune import as_json, as_text
    from referee.league.gauntlet import draft_gauntlet
    from referee.tools.tune.tuner import Tuner

    show = as_json if style == "json" else as_text
    tuner = Tuner(reference, draft_gauntlet([reference], against, given), hands)
    try:
        with scratch() as folder, running(folder / "tune.db", jobs, cluster) as job:
            tuned = tuner.tune(job)
    except (KeyboardInterrupt, CannotContinue):
        if tuner.began:
            print(show(tuner.so_far))
        raise
    print(show(tuned))
