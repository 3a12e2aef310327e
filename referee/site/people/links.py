"""Gives entrants and staff their links, by name or by sign-up, and takes them back."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from referee.bots import samples
from referee.bots.names import MINE_IS_TAKEN, folded, is_mine
from referee.bots.references import MAX_BOTS
from referee.errors import BadInput, unknown
from referee.site.people.league import (
    check_url,
    host,
    keep_url,
    league_names,
    private_of,
    reserved,
    spelt,
    stored_names,
    tidied,
)
from referee.store.private import PrivateFolder
from referee.store.private.links import hashed

LONGEST_CHOSEN_NAME = 40
_FULL = "Every place has been taken. Ask the organiser whether there will be more."
_LISTS = (".csv", ".tsv", ".txt", ".xls", ".xlsx", ".ods")


class Invited(NamedTuple):
    tokens: dict[str, str]  # by each name, as the league spells it
    url: str  # the site's public address, if one was ever given
    notices: list[str]


class SignUpRefused(Exception):
    def __init__(self, status: int, said: str) -> None:
        self.status, self.said = status, said


def invite(path: Path, given: Sequence[str], url: str | None) -> Invited:
    """Nothing changes if any name is refused. With no `url`, the last one given holds."""
    check_url(url)
    private = private_of(path)
    here, matched, stored = league_names(path)
    invited = private.links.names()
    known = dict.fromkeys([*here, *stored, *invited])
    organisers = {folded(name) for name in here if name not in matched and name not in invited}
    names: list[str] = []
    for name in map(tidied, given):
        names.append(name := spelt(name, [*known, *names]) or name)
        if name in matched or name in invited:
            continue
        if folded(name) in organisers:
            raise BadInput(f"{name} is a bot that the league names outright; choose another name")
        if folded(name) in samples.names():
            raise BadInput(f"{name} is the name of a sample; choose another name")
        if is_mine(name):
            raise BadInput(f"{name} cannot be invited, since {MINE_IS_TAKEN}; choose another name")
    if len({*here, *invited, *names}) > MAX_BOTS:
        raise BadInput(f"that would be more than the limit of {MAX_BOTS:,} bots")
    host(private)
    url = keep_url(private, url)
    return Invited(private.links.invite(dict.fromkeys(names)), url, _notices(names))


def invite_staff(path: Path, given: Sequence[str], url: str | None) -> Invited:
    private = private_of(path)
    known, names = private.links.staff_names(), list[str]()
    for name in map(tidied, given):
        names.append(spelt(name, [*known, *names]) or name)
    host(private)
    url = keep_url(private, url)
    notices = [
        f"The earlier staff link of {name} no longer works." for name in known if name in names
    ]
    return Invited(private.links.invite_staff(names), url, notices)


def _notices(names: list[str]) -> list[str]:
    notices = []
    for name, times in Counter(names).items():
        if name.lower().endswith(_LISTS):
            notices.append(
                f"{name} looks like a file, but it was invited as an entrant's name and was not "
                "read. Use --roster for a file, and take this link back with --revoke."
            )
        if times > 1:
            notices.append(
                f"{name} was given {times} times, and has one link. If these are different "
                "people, give them names that differ by more than letter case."
            )
    return notices


def revoke(path: Path, given: Sequence[str], *, staff: bool = False) -> list[str]:
    """What they have handed in plays on. A name that is no entry's may be one of the staff's."""
    private = private_of(path)
    invited, on_staff = [] if staff else private.links.names(), private.links.staff_names()
    entries, members = [], []
    for name in map(tidied, given):
        if found := spelt(name, invited):
            entries.append(found)
        elif found := spelt(name, on_staff):
            members.append(found)
        elif invited or on_staff:
            raise BadInput(unknown("staff name" if staff else "entrant", name, invited + on_staff))
        else:
            raise BadInput("nobody is invited")
    private.links.revoke(entries)
    private.links.revoke_staff(members)
    return entries + members


def open_sign_up(private: PrivateFolder, places: int) -> str:
    """Returns the code, or nothing if there are no places."""
    if not 0 <= places <= MAX_BOTS:
        raise BadInput(f"sign-up can have from 0 to {MAX_BOTS:,} places")
    if places:
        host(private)
    return private.links.open_sign_up(places)


def places_left(private: PrivateFolder, code: str) -> int:
    """At least one, or it raises."""
    found = private.links.sign_up()
    if not found or found.code != hashed(code):
        raise SignUpRefused(
            403,
            "This sign-up link does not work. Check that you copied all of it, or ask the "
            "organiser for a new one.",
        )
    if found.taken >= found.places:
        raise SignUpRefused(403, _FULL)
    return found.places - found.taken


def sign_up(private: PrivateFolder, code: str, given: str) -> tuple[str, str]:
    """Returns the name as it is kept, and the token."""
    places_left(private, code)
    try:
        name = tidied(" ".join(given.split()), LONGEST_CHOSEN_NAME)
    except BadInput:
        name = ""
    if not any(map(str.isalnum, folded(name))) or {"/", "\\"} & set(name):
        raise SignUpRefused(
            400,
            f"Choose a name of 1 to {LONGEST_CHOSEN_NAME} characters, with a letter or a digit in "
            "it and no slash.",
        )
    if is_mine(name):
        raise SignUpRefused(409, f"That name is taken, since {MINE_IS_TAKEN}. Choose another.")
    league = stored_names(private.results)
    with private.transaction():
        places_left(private, code)  # again, now that nobody else can take one
        invited = private.links.names()
        leaving = [*private.renamings(), *(one.entry for one in private.erasures.pending())]
        if folded(name) in map(folded, [*invited, *leaving, *reserved(league)]):
            raise SignUpRefused(
                409,
                "That name is taken, or differs from a taken one only in capitals or accents. "
                "Choose another. If it is yours and you lost your link, ask the organiser.",
            )
        if len({*invited, *league.stored}) >= MAX_BOTS:
            raise SignUpRefused(403, _FULL)
        return name, private.links.take_place(name)
