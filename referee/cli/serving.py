"""The command that serves a league's site."""

import os
from pathlib import Path

import click

from referee.cli import options
from referee.cli.options import GroupedCommand
from referee.cli.signals import stop_cleanly
from referee.errors import BadInput

_PORT = 8000


@click.command(
    cls=GroupedCommand,
    common="--submissions --until",
    short_help="Show a league as a web site, and take uploads.",
)
@click.argument("path", metavar="(RESULTS | FILE.toml)", type=options.PATH)
@click.option(
    "--out",
    type=options.new_file,
    metavar="RESULTS",
    help="Keep a tournament file's results in this file.  [default: FILE.db beside it]",
)
@click.option("--host", default="127.0.0.1", show_default=True, help="Listen at this address.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    default=_PORT,
    help=f"Listen on this port. Give 0 to pick a free one.  [default: {_PORT}]",
)
@click.option(
    "--submissions",
    is_flag=True,
    help="Let entrants upload bots, which are then checked and played.",
)
@click.option(
    "--until",
    metavar="TIME",
    help='Close uploads at this time, such as "2027-03-01 17:00". The deadline is remembered '
    'until you give "none".',
)
@click.option(
    "--upload-mb",
    type=click.IntRange(1, 256),
    metavar="N",
    default=10,
    help="Refuse an upload that is larger than N megabytes.  [default: 10]",
)
@click.option(
    "--uploads-an-hour",
    type=click.IntRange(1),
    metavar="N",
    default=30,
    help="Let each entrant upload N times an hour.  [default: 30]",
)
@options.trust
@options.jobs
def serve(
    path: Path,
    out: Path | None,
    host: str,
    port: int,
    submissions: bool,
    until: str | None,
    upload_mb: int,
    uploads_an_hour: int,
    trust: bool,
    jobs: int | None,
) -> None:
    """Shows a league as a web site, with live standings, every entry and every hand.

    If you name a tournament file that has no results yet, it creates them and plays round 1. Apart
    from that, it runs no bot and writes nothing unless you give --submissions.

    \b
    referee serve cs101/contest.toml --submissions
    referee serve autumn.db --submissions
    """
    from referee.schedule.tournament_file import is_tournament_file
    from referee.site import server
    from referee.site.times import read_deadline

    if until is not None and not submissions:
        raise BadInput("--until goes with --submissions")
    try:
        deadline = None if until is None else read_deadline(until)
    except BadInput as error:
        raise BadInput(f"--until: {error}") from None
    hosting = server.Hosting(upload_mb, uploads_an_hour, deadline, until is not None)
    if from_file := is_tournament_file(str(path)):
        source, path = path, out or path.with_suffix(".db")
        _create_if_missing(source, path, jobs, submissions, trust)
    elif out:
        raise BadInput(f"--out goes with a tournament file, and {path} is not one")
    server.serve(path, host, port, hosting if submissions else None, jobs, from_file, trust)


def _create_if_missing(
    source: Path, path: Path, jobs: int | None, submissions: bool, trust: bool
) -> None:
    from referee.display.terminal.progress import Progress
    from referee.league.context import Context
    from referee.league.run import start
    from referee.schedule.tournament_file import read_draft
    from referee.store.reader import read_present

    if os.path.lexists(path):
        own = read_present(path).settings.located(path).source
        if not own or Path(own) != source.resolve():
            Progress().notice(f"{path} was not made from {source}, so that file has no effect.")
        return
    draft = read_draft(source, {}, may_wait=True)
    if submissions and not draft.settings.sandbox_asked:
        if draft.settings.sandbox_asked is False:
            Progress().notice(f"--submissions always sandboxes, whatever {source} says.")
        draft = read_draft(source, {"sandbox": True}, may_wait=True)
    stop_cleanly()
    with Progress(path) as progress:
        start(Context(path, progress, jobs, trust=trust), draft, for_a_site=True)


COMMANDS = [serve]
