"""Gives entrants and staff their tokens by name, and takes them back."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from referee.bots import samples
from referee.bots.references import MAX_BOTS
from referee.errors import BadInput, unknown
from referee.site.people.league import check_url, inbox_of, keep_url, league_names
from referee.site.people.names import spelt, tidied

_LISTS = (".csv", ".tsv", ".txt", ".xls", ".xlsx", ".ods")


class Invited(NamedTuple):
    tokens: dict[str, str]  # by each name, as the league spells it
    url: str  # the site's public address, if one was ever given
    notices: list[str]


def invite(path: Path, given: Sequence[str], url: str | None) -> Invited:
    """Nothing changes if any name is refused. With no `url`, the last one given holds."""
    check_url(url)
    inbox = inbox_of(path)
    here, matched, stored = league_names(path)
    invited = inbox.names()
    known = dict.fromkeys([*here, *stored, *invited])
    names: list[str] = []
    for name in map(tidied, given):
        names.append(name := spelt(name, [*known, *names]) or name)
        if name in matched or name in invited:
            continue
        if name in here:
            raise BadInput(f"{name} is a bot that the league names outright; choose another name")
        if name.casefold().removeprefix("sample:") in samples.names():
            raise BadInput(f"{name} is the name of a sample; choose another name")
    if len({*here, *invited, *names}) > MAX_BOTS:
        raise BadInput(f"that would be more than the limit of {MAX_BOTS:,} bots")
    url = keep_url(inbox, url)
    return Invited(inbox.invite(dict.fromkeys(names), url), url, _notices(names))


def invite_staff(path: Path, given: Sequence[str], url: str | None) -> Invited:
    inbox = inbox_of(path)
    known, names = inbox.staff_names(), list[str]()
    for name in map(tidied, given):
        names.append(spelt(name, [*known, *names]) or name)
    url = keep_url(inbox, url)
    return Invited(inbox.invite_staff(names), url, [])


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
    inbox = inbox_of(path)
    invited, on_staff = [] if staff else inbox.names(), inbox.staff_names()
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
    inbox.revoke(entries)
    inbox.revoke_staff(members)
    return entries + members
