"""The command that gives people their links to a site."""

import sys
from pathlib import Path

import click

from referee.cli import options

_PORT = 8000


@click.command(short_help="Give entrants their links to the site.")
@options.results
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@click.option(
    "--url",
    metavar="ADDRESS",
    help=f"The site's public address. It is remembered.  [default: http://127.0.0.1:{_PORT}]",
)
@click.option("--revoke", is_flag=True, help="Only make their tokens useless.")
def invite(path: Path, names: tuple[str, ...], url: str | None, revoke: bool) -> None:
    """Prints a name, a token and a link for each entrant, as CSV. Tokens are not kept, so save
    this. Inviting a name again revokes its old token.

    \b
    referee invite autumn.db alice bob --url https://league.example.org > links.csv
    """
    from referee.display.terminal.grid import as_csv
    from referee.display.text import listed, plain
    from referee.site import people

    if revoke:
        print(plain(f"Revoked: {listed(people.revoke(path, names))}"), file=sys.stderr)
        return
    tokens, url, notices = people.invite(path, names, url and url.strip())
    for notice in notices:
        print(plain(notice), file=sys.stderr)
    site = url or f"http://127.0.0.1:{_PORT}"
    rows = [(name, token, f"{site}/join/{token}") for name, token in tokens.items()]
    print(as_csv(["name", "token", "link"], rows), end="")
