"""The commands that play matches."""

from __future__ import annotations

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from referee.cli import options
from referee.cli.grouping import GroupedCommand
from referee.cli.running import expect_luck, running, show
from referee.errors import BadInput

if TYPE_CHECKING:
    from referee.schedule.tournament_file import Draft

_RUN_OPTIONS = [
    click.option(
        "--out",
        type=options.new_file,
        metavar="RESULTS",
        help="Store the results in this new file.  [default: a new file in results/]",
    ),
    options.jobs,
    options.concurrency,
    options.seed,
    options.rules,
    options.move_ms,
    options.table_size,
    options.style,
    options.luck,
    options.strict,
    options.sandbox,
    options.uploads,
    options.install_requirements,
    options.cluster,
    click.option(
        "--pin/--no-pin",
        default=None,
        help="Keep each table on one core. Turn it off for bots that use several threads.",
    ),
]


def _run_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_RUN_OPTIONS):
        command = option(command)
    return command


@click.command(
    cls=GroupedCommand,
    common="--out --series --rules --sandbox",
    short_help="Play a tournament and print the standings.",
)
@click.argument("entries", metavar="(FILE.toml | BOT BOT...)", nargs=-1, required=True)
@click.option(
    "--series",
    type=int,
    metavar="N",
    help="Play N series from each seat. More series give surer results.  [default: 20]",
)
@options.opponents
@_run_options
def run(entries: tuple[str, ...], style: str, **given: Any) -> None:
    """Plays a league between the bots, and prints the standings.

    Name the bots, or name one tournament file. An option that you give here overrides the same
    setting in the file.

    \b
    referee run sample:keeper sample:random mybot.py
    referee run "entries/*" --sandbox --out autumn.db
    """
    from referee.schedule.tournament_file import is_tournament_file, read_draft

    how = _take_how(given)
    files = [entry for entry in entries if isinstance(entry, str) and is_tournament_file(entry)]
    if files and len(entries) > 1:
        raise BadInput(f"{files[0]} is a tournament file, so give it alone or give only bots")
    bots = None if files else list(entries)
    _start(read_draft(Path(files[0]) if files else None, given | {"bots": bots}), style, **how)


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
    default=100_000,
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
    max_hands: int,
    style: str,
    **given: Any,
) -> None:
    """Plays two bots on the same deals until it can say whether the first is better than the
    second, worse, or equal to it.

    \b
    referee duel v2.py v1.py
    """
    from referee.display.terminal.progress import Progress
    from referee.league.duel import budget_notices, draft_duel

    how = _take_how(given)
    draft = draft_duel(rivals, company, given, margin, max_hands, how["luck"])
    for notice in budget_notices(draft, max_hands, given["series"]):
        Progress().notice(notice)
    _start(draft, style, **how)


@click.command(
    cls=GroupedCommand,
    common="--against --series --rules --out",
    short_help="Compare several bots against the same opponents.",
)
@click.argument("candidates", metavar="BOT...", nargs=-1, required=True)
@options.against
@click.option(
    "--series",
    type=int,
    metavar="N",
    help="Play N series from each seat. More series give surer results.  [default: 20]",
)
@_run_options
def gauntlet(
    candidates: tuple[str, ...], against: tuple[str, ...], style: str, **given: Any
) -> None:
    """Plays each candidate against the same opponents, on the same deals.

    It shows how far each candidate is ahead of the first one that you named, or behind it.

    \b
    referee gauntlet mybot mybot@stuck=6 mybot@stuck=8 --against sample:keeper
    referee gauntlet "class/*" --against sample:tracker --sandbox --format csv
    """
    from referee.league.gauntlet import draft_gauntlet

    how = _take_how(given)
    _start(draft_gauntlet(candidates, against, given), style, **how)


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
def resume(
    path: Path,
    jobs: int | None,
    concurrency: int | None,
    style: str,
    luck: bool,
    cluster: str | None,
    allow_changed: bool,
) -> None:
    """Plays the matches that an interrupted run did not finish, and prints the result."""
    from referee.league.resume import resume

    with running(path, jobs, cluster) as job:
        resume(job, allow_changed=allow_changed, concurrency=concurrency)
    show(path, style, luck, jobs)


@click.command(cls=GroupedCommand, common="--rules --out", short_help="Play against bots yourself.")
@click.argument("references", metavar="[BOT...]", nargs=-1)
@options.rules
@options.move_ms
@options.seed
@options.sandbox
@options.uploads
@options.install_requirements
@click.option(
    "--out",
    type=options.new_file,
    metavar="RESULTS",
    help="Store the series in this new file, so that you can replay it.",
)
def play(
    out: Path | None,
    references: tuple[str, ...],
    preset: str | None,
    move_ms: int | None,
    seed: str | None,
    sandbox: bool | None,
    uploads: bool | None,
    install_requirements: bool | None,
) -> None:
    """Lets you play one series against bots, in the terminal.

    If you name no bot, you play against sample:keeper.
    """
    from referee.bots.manifest import Intake
    from referee.display.faces import faces_for
    from referee.display.narration import Ink
    from referee.display.terminal.person import Person
    from referee.display.terminal.progress import Progress
    from referee.display.text import command, count, plain
    from referee.tools.play import Quit, gather, play
    from referee.tools.recording import Recording

    intake = Intake(bool(uploads), "", bool(install_requirements))
    opponents = gather(references, preset, bool(sandbox), intake, move_ms)
    for notice in opponents.notices:
        Progress().notice(notice)
    names = [bot.name for bot in opponents.bots]
    ink = Ink.for_stream(sys.stdout, faces_for(opponents.rules))
    person = Person(names, opponents.rules, opponents.limits, ink)
    recording = Recording(out) if out else None
    try:
        play(person, opponents, seed, person.faults, recording)
    except Quit:
        print("You left the table." + (" The referee finished this hand for you." if out else ""))
    if out and recording and recording.stored:
        print(f"Stored {count(recording.stored, 'hand')} in {plain(out)}. To see the last one:")
        print(f"  {command('replay', out, f'0.0.{recording.stored - 1}')}")


def _take_how(given: dict[str, Any]) -> dict[str, Any]:
    """Removes the options that say how to play, which leaves those that say what to play."""
    return {key: given.pop(key) for key in ("out", "jobs", "cluster", "strict", "luck")}


def _start(
    draft: Draft,
    style: str,
    out: Path | None,
    jobs: int | None,
    cluster: str | None,
    strict: bool,
    luck: bool,
) -> None:
    from referee.league.run import start
    from referee.store.files import new_path

    if luck:
        expect_luck(draft.settings.rules)
    path = out or new_path(draft.settings.name)
    with running(path, jobs, cluster, strict) as job:
        start(job, draft)
    show(path, style, luck, jobs)


COMMANDS = [run, duel, gauntlet, resume, play]
