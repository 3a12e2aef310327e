"""Erases a person, and what their entry left behind if nobody shares it.

The private folder forgets first, and notes the entry in `erasures`. The note stays until
`finish_erasing` has cleared the results and the built copies too, so a kill only delays that.
"""

import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from filelock import Timeout

from referee.bots import folders
from referee.errors import BadInput
from referee.league.admission import discard_unused
from referee.league.apply import apply
from referee.league.changes import Forget
from referee.league.trying import checking_lock
from referee.site.people.league import spelt
from referee.site.people.roster import find_person
from referee.store.files import InUse
from referee.store.private import PrivateFolder
from referee.store.private.actions import Action
from referee.store.private.database import PATIENCE_SECONDS
from referee.store.private.people import Roster, RosterRow
from referee.store.writer import open_writer

_WAIT_SECONDS = 20


class Forgotten(NamedTuple):
    entry: str
    shared: bool

    def __str__(self) -> str:
        if self.shared:
            return (
                f"Their row and link are erased, with the staff's reasons for {self.entry}. "
                f"{self.entry} plays on, since others share it."
            )
        return (
            f"Their details and link are erased, and {self.entry} is withdrawn. Its uploads, built "
            "copies, trials, logs and staff reasons go too. Its public name and its hands stay."
        )


def forget(private: PrivateFolder, given: str, *, by_name: bool = False, by: str = "") -> Forgotten:
    """`given` is an id, or the name of an entry that has nobody on the roster.

    With `by`, it is recorded as that person's action.
    """
    roster = private.people.roster()
    person = None if by_name else find_person(roster, given)
    others = {*private.links.names(), *private.erasures()} - {one.entry for one in roster.rows}
    if not (entry := person.entry if person else spelt(given.strip(), others)):
        raise BadInput(f"nobody on the roster has the id {given!r}")
    with private.transaction():
        shared = private.forget(entry, person.id if person else None)
        if person:
            private.actions.erase_reasons(_naming(person, roster, private.actions.typed()))
        if by:
            private.actions.record(by, Action("forget", entry))
    if not shared:
        _erase(private, entry)
    private.compact()
    return Forgotten(entry, shared)


def finish_erasing(path: Path) -> None:
    """Raises `InUse` while an upload of a forgotten entry is being checked."""
    private = PrivateFolder(path)
    for name in private.erasures():
        try:  # a check that is under way could still make a copy, and enter it
            checking_lock(private, name).acquire(1).lock.release()
        except Timeout:
            raise InUse(f"an upload of {name} is being checked") from None
        _erase(private, name)
        discard_unused(path)
        with open_writer(path, patience=PATIENCE_SECONDS) as output:
            output.compact()
        private.erased(name)
        private.compact()


def await_erasing(private: PrivateFolder) -> bool:
    """Says whether it is done. A running site soon stops any check that is in the way."""
    until = time.monotonic() + _WAIT_SECONDS
    while private.erasures() and time.monotonic() < until:
        with suppress(InUse):  # which has waited a moment
            finish_erasing(private.results)
    return not private.erasures()


def _erase(private: PrivateFolder, name: str) -> None:
    for folder in private.erasures().get(name, []):
        folders.remove(private.folder / folder)
    with open_writer(private.results, patience=PATIENCE_SECONDS) as output:
        apply(output, Forget(name))


def _naming(person: RosterRow, roster: Roster, reasons: Iterable[str]) -> list[str]:
    """The reasons that hold one of a person's own cells. A short cell could mean anything."""
    own = {cell for cell in person.cells.values() if len(cell) > 2}
    others = {cell for one in roster.rows if one is not person for cell in one.cells.values()}
    details = {*map(_words, own)} - {*map(_words, [*others, person.entry])}
    return [reason for reason in reasons if any(one in _words(reason) for one in details)]


def _words(text: str) -> str:
    words = "".join(one if one.isalnum() else " " for one in text.casefold()).split()
    return f" {' '.join(words)} "
