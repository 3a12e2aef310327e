"""The commands that play matches."""

from __future__ import annotations

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from referee.cli import options
from referee.cli.running import expect_luck, running, show
from referee.errors import BadInput

if TYPE_CHECKING:
    from referee.schedule.tournament_file import Draft

_RUN_OPTIONS = [
    click.option(
        "--out",
        type=options.new_file,
        metavar="RESULTS",
        help="The results file to create.  [default: a new one in results/]",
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


@click.command(short_help="Play a tournament and print its table.")
@click.argument("entries", metavar="(FILE.toml | BOT BOT...)", nargs=-1, required=True)
@click.option("--series", type=int, metavar="N", help="Series from each seat.  [default: 20]")
@options.opponents
@_run_options
def run(entries: tuple[str, ...], style: str, **given: Any) -> None:
    """Plays a round robin and prints the league table. Options win over the tournament file.

    \b
    referee run sample:keeper sample:random mybot.py
    referee run "entries/*" --sandbox --out autumn.db
    """
    from referee.schedule.tournament_file import is_tournament_file, read_draft

    how = _take_how(given)
    files = [entry for entry in entries if isinstance(entry, str) and is_tournament_file(entry)]
    if files and len(entries) > 1:
        raise BadInput(f"{files[0]} is a tournament file: give it alone, or give only bots")
    bots = None if files else list(entries)
    _start(read_draft(Path(files[0]) if files else None, given | {"bots": bots}), style, **how)


@click.command(short_help="Find out whether one bot is better than another.")
@click.argument("rivals", metavar="BOT BOT", nargs=-1)
@click.option(
    "--margin",
    type=float,
    metavar="GAP",
    help="A smaller gap counts as equal.  [default: 1 point a hand, scaled to the scoring]",
)
@click.option(
    "--max-hands",
    type=int,
    metavar="N",
    default=100_000,
    help="Stop as undecided here.  [default: 100000]",
)
@click.option("--series", type=int, metavar="N", help="Or stop after these series.")
@click.option(
    "--with",
    "company",
    metavar="BOT",
    multiple=True,
    help="Who fills a larger table. Repeatable.  [default: sample:keeper]",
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
    """Plays duplicate deals until it can say that the first bot is better, worse or equal.

    \b
    referee duel v2.py v1.py
    """
    from referee.display.terminal.progress import Progress
    from referee.jobs.duel import budget_notices, draft_duel

    how = _take_how(given)
    draft = draft_duel(rivals, company, given, margin, max_hands, how["luck"])
    for notice in budget_notices(draft, max_hands, given["series"]):
        Progress().notice(notice)
    _start(draft, style, **how)


@click.command(short_help="Compare bots against one field, on the same deals.")
@click.argument("candidates", metavar="BOT...", nargs=-1, required=True)
@options.against
@click.option("--series", type=int, metavar="N", help="Series from each seat.  [default: 20]")
@_run_options
def gauntlet(
    candidates: tuple[str, ...], against: tuple[str, ...], style: str, **given: Any
) -> None:
    """Plays each candidate against the field, and gives its gap to the first one named.

    \b
    referee gauntlet mybot mybot@stuck=6 mybot@stuck=8 --against sample:keeper
    referee gauntlet "class/*" --against sample:tracker --sandbox --format csv
    """
    from referee.jobs.gauntlet import draft_gauntlet

    how = _take_how(given)
    _start(draft_gauntlet(candidates, against, given), style, **how)


@click.command(short_help="Finish an interrupted run.")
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
    """Plays the matches that a run or duel has yet to finish, and prints the result."""
    from referee.jobs.resume import resume

    with running(path, jobs, cluster) as job:
        resume(job, allow_changed=allow_changed, concurrency=concurrency)
    show(path, style, luck, jobs)


@click.command(short_help="Play against bots yourself.")
@click.argument("references", metavar="[BOT...]", nargs=-1)
@options.rules
@options.move_ms
@options.seed
@options.sandbox
@options.uploads
@options.install_requirements
@click.option(
    "--out", type=options.new_file, metavar="RESULTS", help="Store the series, to replay it later."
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
    """Seats you against bots for one series, by default against sample:keeper."""
    from referee.display.faces import faces_for
    from referee.display.narration import Ink
    from referee.display.terminal.person import Person
    from referee.display.terminal.progress import Progress
    from referee.display.text import command, count, plain
    from referee.entries.manifest import Intake
    from referee.jobs.play import Quit, gather, play
    from referee.jobs.recording import Recording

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
        print(f"Stored {count(recording.stored, 'hand')} in {plain(out)}. To see the last:")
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
    from referee.jobs.run import start
    from referee.store.files import new_path

    if luck:
        expect_luck(draft.settings.rules)
    path = out or new_path(draft.settings.name)
    with running(path, jobs, cluster, strict) as job:
        start(job, draft)
    show(path, style, luck, jobs)


COMMANDS = [run, duel, gauntlet, resume, play]
