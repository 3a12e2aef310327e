"""The command that compares a bot's choices with a coach's."""

from pathlib import Path

import click

from referee.cli import options
from referee.cli.signals import stop_cleanly
from referee.errors import BadInput


@click.command(short_help="Say where a bot's points go, going by a coach.")
@options.results
@click.argument("name", metavar="NAME")
@click.option("--coach", metavar="BOT", required=True, help="Any bot, or an entry's name.")
@click.option(
    "--max-hands",
    type=click.IntRange(1),
    metavar="N",
    help="Review a sample of about this many.  [default: all]",
)
@click.option(
    "--kinds", is_flag=True, help="With --format csv, print a row for each kind of choice."
)
@options.round_number
@options.sandbox
@options.jobs
@options.style
def review(
    path: Path,
    name: str,
    coach: str,
    max_hands: int | None,
    kinds: bool,
    round_number: int | None,
    sandbox: bool | None,
    jobs: int | None,
    style: str,
) -> None:
    """Shows the coach each position that a bot met, and prices every choice in which they differ.
    NAME is the bot's name in the table.

    \b
    referee review autumn.db mybot --coach sample:tracker
    """
    from referee.display.terminal.progress import Progress
    from referee.display.terminal.review import decisions_csv, show
    from referee.jobs import review
    from referee.jobs.context import Context
    from referee.store.reader import open_results

    if kinds and style != "csv":
        raise BadInput("--kinds goes with --format csv")
    stop_cleanly()
    lesson = review.Lesson(name, coach, round_number, max_hands, bool(sandbox))
    with Progress() as progress:
        found = review.review(Context(path, progress, jobs), lesson)
    with open_results(path) as results:
        each = style == "csv" and not kinds
        print(decisions_csv(found) if each else show(results, found, style), end="")
