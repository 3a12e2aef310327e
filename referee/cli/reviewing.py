"""The command that compares a bot's choices with a coach's."""

from pathlib import Path

import click

from referee.cli import options
from referee.cli.grouping import GroupedCommand
from referee.cli.signals import stop_cleanly
from referee.errors import BadInput


@click.command(
    cls=GroupedCommand,
    common="--coach --max-hands",
    short_help="Find the choices that cost a bot points.",
)
@options.results
@click.argument("name", metavar="NAME")
@click.option(
    "--coach",
    metavar="BOT",
    required=True,
    help="Use this bot, or the entry of this name, as the coach.",
)
@click.option(
    "--max-hands",
    type=click.IntRange(1),
    metavar="N",
    help="Review only about N of the hands.  [default: all]",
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
    """Compares a bot's choices with those of another bot, the coach.

    The coach is shown each position that the bot met. Wherever they choose differently, the review
    estimates how many points the bot's choice cost. NAME is the bot's name in the standings.

    \b
    referee review autumn.db mybot --coach sample:tracker
    """
    from referee.display.terminal.progress import Progress
    from referee.display.terminal.review import decisions_csv, show
    from referee.league.context import Context
    from referee.store.reader import open_results
    from referee.tools import review

    if kinds and style != "csv":
        raise BadInput("--kinds goes with --format csv")
    stop_cleanly()
    lesson = review.Lesson(name, coach, round_number, max_hands, bool(sandbox))
    with Progress() as progress:
        found = review.review(Context(path, progress, jobs), lesson)
    with open_results(path) as results:
        each = style == "csv" and not kinds
        print(decisions_csv(found) if each else show(results, found, style), end="")
