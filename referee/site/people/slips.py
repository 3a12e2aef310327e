"""Warns of what an import is allowed to do, but its author probably did not mean."""

from collections import Counter
from collections.abc import Iterable, Iterator

from referee.display.text import count, listed
from referee.site.people.columns import EMAIL, holds_emails, holds_ids, holds_names, likelier_teams
from referee.site.people.league import caseless
from referee.site.people.listed import Listed
from referee.site.people.sheet import Sheet
from referee.store.private.people import Roster

_LARGEST_LIKELY_TEAM = 6
_EXAMPLES = 5


def likely_slips(sheet: Sheet, people: list[Listed], roster: Roster, before: Roster) -> list[str]:
    """`roster` has the same `people`, with their entries."""
    return [
        *_in_teams(sheet, people, roster, before),
        *_in_public_names(sheet, roster, before),
        *_in_ids(sheet, people, roster, before),
    ]


def some_of(items: Iterable[str]) -> str:
    every = list(items)
    rest = [f"{len(every) - _EXAMPLES:,} more"] if len(every) > _EXAMPLES else []
    return listed([*every[:_EXAMPLES], *rest])


def _in_teams(sheet: Sheet, people: list[Listed], roster: Roster, before: Roster) -> Iterator[str]:
    if not (column := roster.team_column):
        return
    sizes = Counter({one.id: one.entry for one in [*before.rows, *roster.rows]}.values())
    earlier = Counter(one.entry for one in before.rows)
    grown = [one for one in roster.rows if sizes[one.entry] > earlier[one.entry]]
    if len(people) > 1 and (likelier := likelier_teams(sheet, column)):
        yield (
            f"The column {column!r} seems to hold classes, and not teams. A team shares one bot "
            f"and one mark. Did you mean the column {likelier!r}?"
        )
    elif largest := max(grown, key=lambda one: sizes[one.entry], default=None):
        size = sizes[largest.entry]
        if size > _LARGEST_LIKELY_TEAM or (size > 1 and len(sizes) == 1):
            yield (
                f"The column {column!r} makes {count(len(sizes), 'entry', 'entries')} of "
                f"{sizes.total():,} people, with {size:,} in the team {largest.team!r}. A team "
                "shares one bot and one mark. Is that the column of teams?"
            )
    placed = [(one.cells[column], one.team) for one in people if not one.was or one.moves]
    respelt = {cell: team for cell, team in placed if caseless(cell) != caseless(team)}
    if alike := [f"{cell!r} as {team!r}" for cell, team in respelt.items() if team]:
        yield f"Teams that are spelt almost alike count as one: {some_of(alike)}."
    if none := [repr(cell) for cell, team in respelt.items() if not team]:
        yield f"People whose team is given as {some_of(none)} each play alone."


def _in_public_names(sheet: Sheet, roster: Roster, before: Roster) -> Iterator[str]:
    column, earlier = roster.name_column, {one.entry for one in before.rows}
    names = [one.entry for one in roster.rows if one.cells.get(column) and one.entry not in earlier]
    if not names:
        return
    if addresses := [name for name in names if EMAIL.search(name)]:
        what, names = "email addresses", addresses
    elif holds_names(sheet, column):
        what = "people's own names"
    elif holds_ids(column) or column == roster.id_column:
        what = "people's ids"
    else:
        return
    yield (
        f"The column {column!r} seems to hold {what}, such as {names[0]}. As entries' names, "
        "they are public to anybody who can reach the site. With no column of public names, "
        "names are made up."
    )


def _in_ids(sheet: Sheet, people: list[Listed], roster: Roster, before: Roster) -> Iterator[str]:
    padded = [
        f"{one.id_as_typed} is {earlier}"
        for one in people
        if one.was
        and one.id.isdigit()
        and one.id_as_typed != (earlier := one.was.cells[before.id_column])
    ]
    if padded:
        yield (
            "A spreadsheet seems to have dropped the zeros before some ids. They count as the "
            f"same people, and the marks keep the zeros: {some_of(padded)}."
        )
    if strangers := [f"{one.id} in row {one.row}" for one in people if one.stranger]:
        yield (
            f"Some known ids come with another name or address: {some_of(strangers)}. If these "
            "are other people, they need ids of their own, or they get the earlier people's marks."
        )
    columns = [one for one in sheet.columns if holds_emails(sheet, one)]
    known = {(c, caseless(one.cells.get(c, ""))): one.id for one in before.rows for c in columns}
    twice = {
        one.id: f"{one.id} has that of {twin}"
        for one in people
        for column in columns
        if not one.was
        and one.cells[column]
        and (twin := known.get((column, caseless(one.cells[column]))))
    }
    if twice:
        yield (
            "Some new ids come with a known email address, so these people may be on the roster "
            f"twice: {some_of(twice.values())}."
        )
    if not before.rows and holds_names(sheet, roster.id_column):
        yield (
            f"The ids in the column {roster.id_column!r} are names. A namesake in a later list "
            "would be taken for the same person."
        )
