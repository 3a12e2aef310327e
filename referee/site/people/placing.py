"""Gives each person in an import an entry: their present one, their team's, or a new one."""

from collections.abc import Container, Mapping

from referee.bots.names import MINE_IS_TAKEN, folded, is_mine
from referee.bots.references import MAX_BOTS
from referee.errors import BadInput
from referee.league.update import NamesInUse
from referee.site.people.league import caseless, pseudonym, reserved
from referee.site.people.listed import Listed
from referee.store.private.people import Roster, RosterRow

_Group = tuple[str, str]  # a team, or a person who plays alone


def with_entries(
    people: list[Listed],
    before: Roster,
    invited: list[str],
    league: NamesInUse,
    uploaders: Mapping[str, Container[str]],
) -> list[RosterRow]:
    """`uploaders` has, for each entry with a bot, the ids of those with whom it must stay."""
    # The staff may have renamed an entry, so a row that only repeats its old cell asks nothing.
    repeated = {(one.entry, folded(one.cells.get(before.name_column, ""))) for one in before.rows}
    people = [
        one._replace(name="") if one.was and (one.was.entry, folded(one.name)) in repeated else one
        for one in people
    ]
    entries = _kept_entries(people, before, uploaders)
    taken = {folded(name): f"the bot {name}" for name in reserved(league)}
    taken |= {folded(name): f"the entry {name}" for name in invited}
    found = {folded(name): name for name in league.matched}
    for one in people:
        name, key = entries.get(_group(one)), folded(one.name)
        if one.was and one.was.entry != name and one.id in uploaders.get(one.was.entry, ()):
            raise BadInput(
                f"row {one.row}: {one.id} is already here, and cannot change team from "
                f"{one.was.team!r} to {one.team!r}, since their entry {one.was.entry} has "
                "handed in a bot that counts as theirs. They stay with that entry, so move the "
                "others instead: anybody who has handed in nothing can join it or leave it"
            )
        if not one.name or (name and (folded(name) == key or (name, key) in repeated)):
            continue
        if name and one.was and not one.moves:
            raise BadInput(
                f"row {one.row}: {one.id} is already here, and an import cannot change their "
                f"entry's name from {name!r} to {one.name!r}. Rename it on its staff page"
            )
        if name:
            raise BadInput(
                f"row {one.row} calls the team {one.team!r} {one.name!r}, but its name is {name!r}"
            )
        if is_mine(one.name) and key not in found:
            raise BadInput(f"row {one.row}: the name {one.name!r} is taken, since {MINE_IS_TAKEN}")
        if key in taken:
            raise BadInput(
                f"row {one.row}: the name {one.name!r} is taken by {taken[key]}. Entries' names "
                "must differ by more than letter case or accents"
            )
        entries[_group(one)], taken[key] = found.get(key, one.name), f"row {one.row}"
    for one in people:
        if _group(one) not in entries:
            entries[_group(one)] = name = pseudonym(taken)
            taken[name] = ""
        if len(entries) > MAX_BOTS:  # before the pseudonyms could run out
            raise BadInput(f"that would be more than the limit of {MAX_BOTS:,} bots")
    return [RosterRow(one.id, entries[_group(one)], one.cells, one.team) for one in people]


def _kept_entries(
    people: list[Listed], before: Roster, uploaders: Mapping[str, Container[str]]
) -> dict[_Group, str]:
    """An entry stays with those who stay. If all go to one team that has none, it goes too.

    An entry with a bot follows its uploaders, wherever the others go.
    """
    moving = {one.id: one for one in people if one.moves}
    entries = {_group(one): one.entry for one in before.rows if one.id not in moving}
    asked = {_group(one): folded(one.name) for one in people if one.name}
    going: dict[str, set[_Group | None]] = {}
    for one in before.rows:
        if one.id not in moving:
            going.setdefault(one.entry, set()).add(None)
        elif one.entry not in uploaders or one.id in uploaders[one.entry]:
            going.setdefault(one.entry, set()).add(_group(moving[one.id]))
    for entry in sorted(going, key=lambda entry: entry not in uploaders):
        group, *others = going[entry]
        if group and not others and asked.get(group) in (None, folded(entry)):
            entries.setdefault(group, entry)
    return entries


def _group(one: Listed | RosterRow) -> _Group:
    return ("team", caseless(one.team)) if one.team else ("person", one.id)
