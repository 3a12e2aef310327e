"""Erases a person, and what their entry left behind if nobody shares it.

The inbox forgets at once. The built copies and the results may be in use, so the inbox keeps a
note of them until `finish_erasing` has had the lock. A site's player calls that between rounds.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from filelock import Timeout

from referee.bots import folders
from referee.bots.versions import copies
from referee.errors import BadInput
from referee.league.uploads import checking_lock
from referee.site.people.league import inbox_of
from referee.site.people.names import spelt
from referee.site.people.roster import find_person
from referee.store.files import InUse, sole_writer
from referee.store.inbox import Inbox
from referee.store.reader import open_results
from referee.store.writer import open_writer

_WAIT_SECONDS = 20


class Forgotten(NamedTuple):
    entry: str
    shared: bool

    def __str__(self) -> str:
        if self.shared:
            return f"Their row and link are erased. {self.entry} plays on, since others share it."
        return (
            f"Their details and link are erased, and {self.entry} is withdrawn. Its uploads, built "
            "copies, trials, logs and staff reasons go too. Its public name and its hands stay."
        )


def forget(inbox: Inbox, given: str, *, by_name: bool = False) -> Forgotten:
    """`given` is an id, or the name of an entry that has nobody on the roster."""
    roster = inbox.roster()
    if not by_name and (person := find_person(roster, given)):
        found = Forgotten(person.entry, inbox.forget(person.entry, person.id))
    elif entry := spelt(given.strip(), set(inbox.names()) - {one.entry for one in roster.rows}):
        found = Forgotten(entry, inbox.forget(entry, None))
    else:
        raise BadInput(f"nobody on the roster has the id {given!r}")
    _remove_files(inbox)
    return found


def finish_erasing(path: Path, inbox: Inbox, tick: Callable[[], None] = lambda: None) -> None:
    """Raises `InUse` while another process writes the results. No match may be under way."""
    if not (erasures := inbox.erasures()):
        return
    with sole_writer(path):
        for name, files in erasures.items():
            try:  # a check that is under way could still make a copy
                checking_lock(inbox, name).acquire(1).lock.release()
            except Timeout:
                raise InUse(f"an upload of {name} is being checked") from None
            _remove_files(inbox)
            with open_results(path) as results:
                entries = {entry for entry, known in results.names.items() if known == name}
                others = [one.bot for one in results.lineup() if one.bot.name != name]
            copies.release(path, {Path(file).parent.name for file in files})
            copies.discard_unused(others, path)
            if entries:
                with open_writer(path, lambda _: None) as writer:
                    writer.erase(entries, tick)
            inbox.erased(name)


def await_erasing(path: Path) -> bool:
    """Does it, or lets a running site do it. Says whether it is done."""
    inbox, until = inbox_of(path), time.monotonic() + _WAIT_SECONDS
    while inbox.erasures() and time.monotonic() < until:
        with suppress(InUse):  # which has waited a moment
            finish_erasing(path, inbox)
    return not inbox.erasures()


def _remove_files(inbox: Inbox) -> None:
    for files in inbox.erasures().values():
        for file in files:
            folders.remove((inbox.folder / file).parent)
