"""The command that makes a backup."""

import sys
from pathlib import Path

import click

from referee.cli import options
from referee.cli.signals import stop_cleanly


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
