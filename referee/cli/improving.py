"""The commands that help to make a bot better."""

from pathlib import Path
from typing import Any

import click

from referee.cli import options
from referee.cli.options import GroupedCommand
from referee.cli.running import running
from referee.cli.signals import stop_cleanly
from referee.errors import BadInput, CannotContinue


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
@options.other_peoples_bots
@options.jobs
@options.cluster
@options.one_style_of("text", "json")
def tune(
    reference: str,
    against: tuple[str, ...],
    hands: int,
    jobs: int | None,
    cluster: str | None,
    style: str,
    trust: bool,
    **given: Any,
) -> None:
    """Searches for the best values of the parameters that have a range in the bot's bot.toml.

    It then compares them with the starting values on new deals. If you press Ctrl-C, it prints the
    best values that it has found so far.

    \b
    referee tune mybot --against sample:keeper --hands 40000
    """
    from referee.bots.folders import scratch
    from referee.display.terminal.authoring import tuned_as_json, tuned_as_text
    from referee.league.tournaments import draft_gauntlet
    from referee.tools.tune.tuner import Tuner

    show = tuned_as_json if style == "json" else tuned_as_text
    tuner = Tuner(reference, draft_gauntlet([reference], against, given), hands)
    try:
        with (
            scratch() as folder,
            running(folder / "tune.db", jobs, cluster, trust=trust) as context,
        ):
            tuned = tuner.tune(context)
    except (KeyboardInterrupt, CannotContinue):
        if tuner.began:
            print(show(tuner.so_far))
        raise
    print(show(tuned))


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
@options.trust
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
    trust: bool,
    jobs: int | None,
    style: str,
) -> None:
    """Compares a bot's choices with those of another bot, the coach.

    The coach is shown each position that the bot met. The review estimates what share of the
    difference between them comes from each kind of choice. NAME is the bot's name in the standings.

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
    lesson = review.Lesson(name, coach, round_number, max_hands, sandbox)
    with Progress() as progress:
        found = review.review(Context(path, progress, jobs, trust=trust), lesson)
    with open_results(path) as results:
        each = style == "csv" and not kinds
        print(decisions_csv(found) if each else show(results, found, style), end="")


COMMANDS = [tune, review]
