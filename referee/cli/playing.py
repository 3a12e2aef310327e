"""The commands that play a tournament."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from referee.cli import options
from referee.cli.options import GroupedCommand
from referee.cli.running import running, show

if TYPE_CHECKING:
    from referee.schedule.tournament_file import Draft

_run_options = options.several(
    click.option(
        "--out",
        type=options.new_file,
        metavar="RESULTS",
        help="Store the results in this new file.  [default: a new file in results/]",
    ),
    options.dry_run,
    options.jobs,
    options.concurrency,
    options.seed,
    options.rules,
    options.move_ms,
    options.table_size,
    options.style,
    options.luck,
    options.strict,
    options.other_peoples_bots,
    options.cluster,
    click.option(
        "--pin/--no-pin",
        default=None,
        help="Keep each table on one core. Turn it off for bots that use several threads.",
    ),
)


@click.command(
    cls=GroupedCommand,
    common="--out --series --rules --trust --dry-run",
    short_help="Play a tournament and print the standings.",
)
@click.argument("entries", metavar="(FILE.toml | BOT BOT...)", nargs=-1, required=True)
@options.series
@options.opponents
@_run_options
def run(entries: tuple[str, ...], style: str, **given: Any) -> None:
    """Plays a league between the bots, and prints the standings.

    Name the bots, or name one tournament file. An option that you give here overrides the same
    setting in the file.

    \b
    referee run sample:keeper sample:random mybot.py
    referee run "entries/*" --out autumn.db
    """
    from referee.league.tournaments import draft_league

    how = _take_how(given)
    _start(draft_league(entries, given), style, **how)


@click.command(
    cls=GroupedCommand,
    common="--rules --max-hands --out",
    short_help="Find out whether one bot is better than another.",
)
@click.argument("rivals", metavar="BOT BOT", nargs=-1)
@click.option(
    "--margin",
    type=float,
    metavar="GAP",
    help="Call the bots equal if the gap between them is smaller than this.  [default: 1 point "
    "a hand, scaled to the scoring]",
)
@click.option(
    "--max-hands",
    type=int,
    metavar="N",
    help="Stop after N hands, even if the result is too close to call.  [default: 100000]",
)
@click.option(
    "--series",
    type=int,
    metavar="N",
    help="Stop after at most N series from each seat.",
)
@click.option(
    "--with",
    "company",
    metavar="BOT",
    multiple=True,
    help="Fill the other seats of a larger table with this bot. You can repeat this option.  "
    "[default: sample:keeper]",
)
@_run_options
def duel(
    rivals: tuple[str, ...],
    company: tuple[str, ...],
    margin: float | None,
    max_hands: int | None,
    style: str,
    **given: Any,
) -> None:
    """Plays two bots on the same deals until it can say whether the first is better than the
    second, worse, or equal to it.

    \b
    referee duel v2.py v1.py
    """
    from referee.league.tournaments import draft_duel

    how = _take_how(given)
    _start(draft_duel(rivals, company, given, margin, max_hands, how["luck"]), style, **how)


@click.command(
    cls=GroupedCommand,
    common="--against --series --rules --out",
    short_help="Compare several bots against the same opponents.",
)
@click.argument("candidates", metavar="BOT...", nargs=-1, required=True)
@options.against
@options.series
@_run_options
def gauntlet(
    candidates: tuple[str, ...], against: tuple[str, ...], style: str, **given: Any
) -> None:
    """Plays each candidate against the same opponents, on the same deals.

    It shows how far each candidate is ahead of the first one that you named, or behind it.

    \b
    referee gauntlet mybot mybot@stuck=6 mybot@stuck=8 --against sample:keeper
    referee gauntlet "class/*" --against sample:tracker --format csv
    """
    from referee.league.tournaments import draft_gauntlet

    how = _take_how(given)
    _start(draft_gauntlet(candidates, against, given, how["luck"]), style, **how)


@click.command(
    cls=GroupedCommand, common="--allow-changed", short_help="Finish a run that was interrupted."
)
@options.results
@options.jobs
@options.concurrency
@options.style
@options.luck
@options.cluster
@click.option("--allow-changed", is_flag=True, help="Go on even if a bot's files have changed.")
@options.trust
def resume(
    path: Path,
    jobs: int | None,
    concurrency: int | None,
    style: str,
    luck: bool,
    cluster: str | None,
    allow_changed: bool,
    trust: bool,
) -> None:
    """Plays the matches that an interrupted run did not finish, and prints the result."""
    from referee.league.run import resume

    with running(path, jobs, cluster, trust=trust) as context:
        resume(context, allow_changed=allow_changed, concurrency=concurrency)
    show(path, style, luck, jobs)


def _take_how(given: dict[str, Any]) -> dict[str, Any]:
    """Removes the options that say how to play, which leaves those that say what to play."""
    keys = ("out", "jobs", "cluster", "strict", "luck", "trust", "dry_run")
    return {key: given.pop(key) for key in keys}


def _start(
    draft: Draft,
    style: str,
    out: Path | None,
    jobs: int | None,
    cluster: str | None,
    strict: bool,
    luck: bool,
    trust: bool,
    dry_run: bool,
) -> None:
    from referee.display.terminal.league import previewed, size_of
    from referee.league.tournaments import play_draft, preview_draft
    from referee.store.files import new_path

    path = out or new_path(draft.settings.name)
    with running(path, jobs, cluster, strict, trust=trust) as context:
        if dry_run:
            print(previewed(preview_draft(context, draft, luck), style, new=True), end="")
            return
        notice = context.watcher.notice
        play_draft(context, draft, luck, lambda ahead: notice(f"Playing {size_of(ahead)}."))
    show(path, style, luck, jobs)


COMMANDS = [run, duel, gauntlet, resume]
