"""The commands for the organiser of a league that goes on."""

import sys
from pathlib import Path
from typing import Any

import click

from referee.cli import options
from referee.cli.options import GroupedCommand
from referee.cli.running import running, show
from referee.cli.signals import stop_cleanly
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
@options.dry_run
@options.jobs
@options.concurrency
@options.move_ms
@options.style
@options.luck
@options.strict
@options.other_peoples_bots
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
    trust: bool,
    **flags: Any,
) -> None:
    """Brings new and changed bots into a league.

    It looks again at the tournament file or the bots that the league was started with, plays the
    matches that are missing, and prints the standings.

    \b
    referee update autumn.db
    referee update autumn.db --add late.zip --settle 3
    """
    from referee.display.terminal.league import previewed
    from referee.league import update
    from referee.league.tournaments import expect_luck
    from referee.store.reader import open_results

    if not places and (margin is not None or max_hands):
        raise BadInput("--margin and --max-hands go with --settle")
    if margin is not None and not 0 <= margin <= _MOST:
        raise BadInput(f"--margin must be from 0 to {_MOST:,}")
    request = update.Request(add, drop, flags, fresh, places, margin, max_hands)
    if luck:
        with open_results(path) as results:
            expect_luck(results.plan.rules)
    with running(path, jobs, cluster, strict, trust=trust) as context:
        if dry_run:
            print(previewed(update.preview(context, request), style), end="")
            return
        settling = update.update(context, request)
    show(path, style, luck, jobs, settling)


@click.command(short_help="Look for copied entries and arranged results.")
@options.results
@options.style
@options.round_number
def audit(path: Path, style: str, round_number: int | None) -> None:
    """Looks for copied entries and arranged results.

    It lists entries whose files or choices are alike, and pairs whose gap is far from what their
    other results predict. This is evidence for you to look into, and never a verdict.
    """
    from referee.display.terminal.audit import show
    from referee.store.reader import open_results

    with open_results(path) as results:
        if round_number is not None:
            results.go_back_to(round_number)
        print(show(results, style), end="")


@click.command(short_help="Print the gradebook, as CSV or JSON.")
@options.results
@click.option(
    "--format",
    "style",
    type=click.Choice(["csv", "json"], case_sensitive=False),
    default="csv",
    help="Print the marks in this format.  [default: csv]",
)
@click.option("--live", is_flag=True, help="Fill in the figures of marks that are not final too.")
def marks(path: Path, style: str, live: bool) -> None:
    """Prints the gradebook.

    Each person on the roster gets a row, which includes the roster's own columns. With no roster,
    or in JSON, every other entry but the baselines gets one too. A row's rank and figures are empty
    until they are final. On a site, that is once the final has been played, even during a freeze.
    """
    from referee.display.terminal.grid import as_json
    from referee.display.terminal.marks import as_spreadsheet, not_final_notice, off_roster_notice
    from referee.results.marks import read_marks
    from referee.store.reader import open_results

    with open_results(path) as results:
        found = read_marks(results, live=live)
    text = as_json({"marks": found.rows}) if style == "json" else as_spreadsheet(found)
    sys.stdout.buffer.write(text.encode())  # in UTF-8, whatever the locale
    if found.not_final:
        print(not_final_notice(found, path, live=live), file=sys.stderr)
    if found.off_roster and style == "csv":
        print(off_roster_notice(found, path), file=sys.stderr)


@click.command(short_help="Pack a league and its site's files into one archive.")
@options.results
@click.argument("archive", metavar="FILE.tar.gz", type=click.Path(path_type=Path))
def backup(path: Path, archive: Path) -> None:
    """Packs a league into one archive, even while its site is running.

    The archive holds the results file, the private folder, the tournament file and the bots beside
    it, so keep it private. To restore the league, unpack the archive anywhere.

    \b
    referee backup cs101/contest.db week-3.tar.gz
    """
    from referee.display.text import plain
    from referee.tools.backup import back_up

    stop_cleanly()
    done = back_up(path, archive)
    for notice in done.notices:
        print(plain(notice), file=sys.stderr)
    print(plain(f"Wrote {archive}, which unpacks into the folder {done.folder}. Keep it private."))


COMMANDS = [update, audit, marks, backup]
