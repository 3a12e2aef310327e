"""The command that gives people their links to a site."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from referee.cli import options
from referee.cli.options import GroupedCommand
from referee.errors import BadInput, CannotContinue

if TYPE_CHECKING:
    from referee.store.private import PrivateFolder

_BY = "referee invite"  # as History names the command line


@click.command(
    cls=GroupedCommand,
    common="--roster --dry-run --url",
    short_help="Give entrants and staff their links to the site.",
)
@options.results
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option(
    "--roster",
    type=Path,
    metavar="FILE.csv",
    help="Give a link to each person in this spreadsheet.",
)
@click.option(
    "--id",
    "id_column",
    metavar="COLUMN",
    help="Identify each person by this column.  [default: one of ids or email addresses]",
)
@click.option(
    "--team",
    metavar="COLUMN",
    help="Let people who have the same value in this column share an entry.",
)
@click.option(
    "--name",
    metavar="COLUMN",
    help="Take each entry's public name from this column.  [default: a pseudonym]",
)
@click.option("--dry-run", is_flag=True, help="Say what --roster would do, and change nothing.")
@click.option("--undo", is_flag=True, help="Take back the latest import of a roster.")
@click.option(
    "--person",
    metavar="ID",
    multiple=True,
    help="Give this person a new link. Their old one stops working.",
)
@click.option("--staff", is_flag=True, help="Invite the names as staff, instead of as entrants.")
@click.option(
    "--open",
    "places",
    type=click.IntRange(0),
    metavar="N",
    help="Make one link with which N people can sign up. Give 0 to close sign-up.",
)
@click.option("--forget", metavar="ID", help="Erase this person and their uploads.")
@click.option(
    "--url",
    metavar="ADDRESS",
    help="Begin the links with this address, now and in future.  [default: the site's own]",
)
@click.option(
    "--revoke", is_flag=True, help="Stop these people's links from working, and make no new ones."
)
def invite(
    path: Path,
    names: tuple[str, ...],
    roster: Path | None,
    id_column: str | None,
    team: str | None,
    name: str | None,
    dry_run: bool,
    undo: bool,
    person: tuple[str, ...],
    staff: bool,
    places: int | None,
    forget: str | None,
    url: str | None,
    revoke: bool,
) -> None:
    """Prints each person's token and link to the site, as CSV.

    Save what it prints, because the tokens cannot be shown again. If you invite a name again, its
    old link stops working. Importing a roster again prints only the new people's links.

    \b
    referee invite autumn.db alice bob --url https://league.example.org > links.csv
    referee invite autumn.db --roster class.csv --team Group --dry-run
    referee invite autumn.db --roster class.csv --id Email --team Group > links.csv
    referee invite autumn.db --staff carol
    """
    from referee.display.terminal.grid import as_csv
    from referee.display.text import listed
    from referee.site import people
    from referee.site.people.league import check_url, keep_url, private_of
    from referee.site.people.links import open_sign_up
    from referee.site.people.roster import relink, undo_import, undoing

    if staff and not names:
        raise BadInput("--staff needs the names of the people to invite")
    if sum(map(bool, (names, roster, undo, person, places is not None, forget is not None))) != 1:
        raise BadInput(
            "give either some names, or exactly one of --roster, --undo, --person, --open and "
            "--forget"
        )
    if not roster and (id_column, team, name) != (None, None, None):
        raise BadInput("--id, --team and --name go with --roster")
    if dry_run and (revoke or not roster):
        raise BadInput("--dry-run goes with --roster, and not with --revoke")
    check_url(url := url and url.strip())
    private = private_of(path)

    def site() -> str:
        return keep_url(private, url) or private.local_url()

    if forget is not None:
        _forget(private, forget)
    elif undo:
        before = private.people.roster()
        _say(f"The latest import is undone. {undoing(undo_import(private, _BY), before)}")
    elif roster:
        _import(private, roster, (id_column, team, name), url, revoke=revoke, dry_run=dry_run)
    elif places is not None:
        code = open_sign_up(private, 0 if revoke else places)
        print(as_csv(["code", "link"], [(code, f"{site()}/signup/{code}")] if code else []), end="")
        if not code:
            _say("Sign-up is closed.")
    elif person and revoke:
        _revoke_people(private, list(person))
    elif person:
        print(relink(private, person).as_csv(site()), end="")
    elif revoke:
        _say(f"Revoked the links of {listed(people.revoke(path, names, staff=staff))}.")
    else:
        tokens, url, notices = (people.invite_staff if staff else people.invite)(path, names, url)
        _say(*notices)
        rows = [
            (who, token, f"{url or private.local_url()}/join/{token}")
            for who, token in tokens.items()
        ]
        print(as_csv(["name", "token", "link"], rows), end="")


def _import(
    private: "PrivateFolder",
    file: Path,
    columns: tuple[str | None, ...],
    url: str | None,
    *,
    revoke: bool,
    dry_run: bool,
) -> None:
    from referee.display.text import command, count, plain
    from referee.site.people.columns import ChosenColumns
    from referee.site.people.league import keep_url, league_names
    from referee.site.people.roster import foresee_import, ids_in, import_sheet
    from referee.site.people.sheet import MOST_BYTES, read_sheet

    league, chosen = league_names(private.results), ChosenColumns(*columns)
    try:
        with file.open("rb") as opened:
            sheet = read_sheet(opened.read(MOST_BYTES + 1), filter(None, chosen))
        if revoke:
            _revoke_people(private, ids_in(sheet, chosen, private.people.roster()))
            return
        if dry_run:
            found = foresee_import(private, sheet, chosen, league)
            lines = [f"{file}: {found}", *found.notices, *map(_warning, found.warnings)]
            print(*map(plain, lines), "This was a dry run, so nothing was changed.", sep="\n")
            return
        links = import_sheet(private, sheet, chosen, league)
    except OSError as error:
        raise BadInput(f"{error.filename or file}: {error.strerror}") from None
    except BadInput as error:
        raise BadInput(f"{file}: {error}. Nothing was changed.") from None
    print(links.as_csv(keep_url(private, url) or private.local_url()), end="")
    _say(
        f"{file}: {links.summary}", *links.notices, f"Made {count(len(links.tokens), 'new link')}."
    )
    if links.warnings:
        undo = command("invite", private.results, "--undo")
        _say(*map(_warning, links.warnings), f"To take this import back, run: {undo}")


def _warning(said: str) -> str:
    return f"Warning: {said}"


def _revoke_people(private: "PrivateFolder", given: list[str]) -> None:
    from referee.display.text import listed
    from referee.site.people.roster import require_people

    ids = [one.id for one in require_people(private.people.roster(), given)]
    private.links.revoke_people(ids)
    _say(f"Revoked the links of {listed(ids)}.")


def _forget(private: "PrivateFolder", given: str) -> None:
    from referee.display.text import command
    from referee.site.people.forgetting import forget

    forgotten = forget(private, given, by=_BY)
    if forgotten.obstacle:
        again = command("invite", private.results, "--forget", forgotten.entry)
        raise CannotContinue(f"{forgotten} To finish it yourself, run: {again}")
    _say(str(forgotten))


def _say(*lines: str) -> None:
    from referee.display.text import plain

    for line in lines:
        print(plain(line), file=sys.stderr)
