"""Gives entrants their tokens, and takes them back."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from referee.entries import samples
from referee.entries.references import MAX_BOTS
from referee.errors import BadInput, unknown
from referee.jobs.rounds.current_entries import Amendments, reread
from referee.jobs.rounds.playing import located
from referee.store.inbox import Inbox
from referee.store.reader import Results, open_results

_LONGEST_NAME = 100
_LISTS = (".csv", ".tsv", ".txt", ".xls", ".xlsx", ".ods")


class Invited(NamedTuple):
    tokens: dict[str, str]  # by each name, as the league spells it
    url: str  # the site's public address, if one was ever given
    notices: list[str]


def require_league(results: Results) -> None:
    results.require_original("take uploads")
    design = results.plan.design
    if design.keeps_deals:
        raise BadInput(f"{results.path}: a gauntlet takes no uploads, since its deals stay in use")
    if design.cannot_go_on:
        raise BadInput(f"{results.path}: takes no uploads: {design.cannot_go_on}")


def invite(path: Path, given: Sequence[str], url: str | None) -> Invited:
    """Nothing changes if any name is refused. With no `url`, the last one given holds."""
    if url and not re.fullmatch(r"(?i)https?://[\w.:\[\]-]+(/[\w.~%/-]*)?", url):
        raise BadInput(f"--url: {url!r} is not an address such as https://league.example.org")
    with open_results(path) as results:
        require_league(results)
        inbox = Inbox(results)
        entries = reread(results, located(results.plan, path), Amendments(), fresh=True).entries
        stored = list(results.names.values())
    here = [*(bot.name for bot in entries.bots), *(gone.bot for gone in entries.excluded)]
    invited = inbox.names()
    known = dict.fromkeys([*here, *stored, *invited])
    names: list[str] = []
    for name in map(_tidied, given):
        names.append(name := _spelt(name, [*known, *names]) or name)
        if name in entries.matched or name in invited:
            continue
        if name in here:
            raise BadInput(f"{name} is a bot that the league names outright; choose another name")
        if name.casefold().removeprefix("sample:") in samples.names():
            raise BadInput(f"{name} is the name of a sample; choose another name")
    if len({*here, *invited, *names}) > MAX_BOTS:
        raise BadInput(f"that would be more than the limit of {MAX_BOTS:,} bots")
    inbox.prepare()
    if url is not None:
        inbox.store_settings(url=url.rstrip("/"))
    url = inbox.public_url()
    return Invited(inbox.invite(dict.fromkeys(names), url), url, _notices(names))


def invite_staff(path: Path, given: Sequence[str], url: str | None) -> Invited:
    with open_results(path) as results:
        require_league(results)
        inbox = Inbox(results)
    known = inbox.staff_names()
    names = [_spelt(name, known) or name for name in map(_tidied, given)]
    inbox.prepare()
    if url is not None:
        inbox.store_settings(url=url.rstrip("/"))
    return Invited(inbox.invite_staff(names), inbox.public_url(), [])


def _notices(names: list[str]) -> list[str]:
    notices = []
    for name, times in Counter(names).items():
        if name.lower().endswith(_LISTS):
            notices.append(
                f"{name} looks like a file, but it was invited as an entrant's name and was not "
                "read. Give the names themselves, and take this link back with --revoke."
            )
        if times > 1:
            notices.append(
                f"{name} was given {times} times, and has one link. If these are different "
                "people, give them names that differ by more than letter case."
            )
    return notices


def revoke(path: Path, given: Sequence[str]) -> list[str]:
    """What they have handed in plays on."""
    with open_results(path) as results:
        inbox = Inbox(results)
    invited, names = inbox.names(), []
    for name in map(_tidied, given):
        if not (found := _spelt(name, invited)):
            raise BadInput(unknown("entrant", name, invited) if invited else "nobody is invited")
        names.append(found)
    inbox.revoke(names)
    return names


def _tidied(given: str) -> str:
    name = normalize("NFC", given).strip().lstrip("\ufeff")
    if not (name.isprintable() and 0 < len(name) <= _LONGEST_NAME):
        raise BadInput(f"{given!r:.60} cannot be a name: use 1 to {_LONGEST_NAME} plain characters")
    return name


def _spelt(name: str, known: Iterable[str]) -> str | None:
    alike = {one for one in known if normalize("NFC", one).casefold() == name.casefold()}
    if name in alike:
        return name
    if len(alike) > 1:
        raise BadInput(f"{name} could be {' or '.join(sorted(alike))}; write it as one of those")
    return alike.pop() if alike else None
