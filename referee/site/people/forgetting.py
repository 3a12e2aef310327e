"""Erases a person, and what their entry left behind if nobody shares it.

One transaction in the private folder decides it. That deletes their rows, writes the line in
History, and notes an erasure. The note stays until `finish_erasing` has cleared every other place,
so a kill, a reader or a full disk only delays the rest.
"""

import time
from pathlib import Path
from typing import NamedTuple

from referee.bots import copies
from referee.bots.versions import locate
from referee.errors import BadInput, CannotContinue
from referee.league.admission import discard_unused, present_versions
from referee.league.apply import apply
from referee.league.changes import Forget
from referee.league.upload_check import checking_lock
from referee.site.people.league import caseless, is_pseudonym, pseudonym, spelt
from referee.site.people.mentions import announcements_naming, reasons_naming
from referee.site.people.renaming import PATIENCE_SECONDS, begin_renaming, finish_renaming
from referee.site.people.roster import find_person
from referee.store.files import InUse, holding
from referee.store.moments import Moment
from referee.store.private import PrivateFolder
from referee.store.private.actions import Action
from referee.store.private.erasures import Erasure
from referee.store.private.people import RosterRow
from referee.store.reader import open_results, read_present
from referee.store.writer import open_writer
from referee.tools.backup import remove_leftovers

_WAIT_SECONDS = 20


class Forgotten(NamedTuple):
    entry: str  # as it is called from now on
    shared: bool
    renamed: bool = False
    file: str = ""  # of the organiser's, from which a pattern had entered it
    obstacle: str = ""  # why the erasing is not finished

    def __str__(self) -> str:
        if self.obstacle:
            said = (
                "Their link has stopped working, but the erasing is not finished: "
                f"{self.obstacle.rstrip('.')}. A site that takes uploads keeps trying."
            )
        elif self.shared:
            said = (
                f"Their row and link are erased, with the staff's reasons for {self.entry}. "
                f"{self.entry} plays on, since others share it."
            )
        else:
            said = (
                "Their details and link are erased, with their entry's uploads, built copies, "
                "trials, logs and staff reasons. It is withdrawn, and its hands stay under the "
                f"{'new ' if self.renamed else ''}made-up name {self.entry}."
            )
        if self.file:
            said += f" {self.file} is the organiser's file, and has to be deleted by hand."
        return said


def forget(private: PrivateFolder, given: str, *, by: str, by_name: bool = False) -> Forgotten:
    """`given` is an id, or the name of an entry that has nobody on the roster.

    If it raises, nothing has changed. Asking again for an unfinished one only goes on with it.
    """
    with private.transaction():
        person = None if by_name else find_person(private.people.roster(), given)
        if not (erasure := None if person else _unfinished(private, given)):
            erasure = _decide(private, person, person.entry if person else _entry(private, given))
            private.actions.record(by, Action("forget", erasure.entry))
        file = "" if erasure.shared else organisers_file(private.results, erasure.entry)
    name = erasure.becomes or erasure.entry
    return Forgotten(name, erasure.shared, name != erasure.entry, file, await_erasing(private))


def forgotten_entries(private: PrivateFolder, league: Moment) -> set[str]:
    """Those of which only hands are left, or soon will be."""
    bare = {name for name, one in league.out.items() if not (one.origin or one.refusal)}
    if bare := bare.difference(private.links.names()):
        # A bot of the organiser's that has lost its files still has the reason why it is out.
        bare -= {entry for entry, _ in private.actions.typed()}
    return bare | {one.entry for one in private.erasures.pending() if not one.shared}


def finish_erasing(path: Path) -> None:
    """Raises `InUse` while a check, a backup or a reader is in the way."""
    private = PrivateFolder(path)
    with holding(private.folder / "erasing.lock", "another program is erasing them"):
        finish_renaming(private)
        for erasure in private.erasures.pending():
            if erasure.becomes:
                _clear(private, erasure.entry, erasure.becomes)
        if not (cleared := [one for one in private.erasures.pending() if not one.becomes]):
            return
        private.uploads.remove_strays()
        private.trials.remove_strays()
        private.games.remove_strays()
        remove_leftovers(private)
        private.compact()
        if not all(one.shared for one in cleared):
            with open_writer(path, patience=PATIENCE_SECONDS) as output:
                output.compact()
        private.erasures.end(cleared)


def _unfinished(private: PrivateFolder, given: str) -> Erasure | None:
    pending = private.erasures.pending()
    named = {name: one for one in pending for name in (one.entry, one.becomes) if name}
    return named.get(spelt(given.strip(), named) or "")


def _entry(private: PrivateFolder, given: str) -> str:
    """One that is forgotten already may be named too, since earlier releases erased less."""
    out = read_present(private.results).out
    names = {*private.links.names(), *(name for name, one in out.items() if not one.origin)}
    names -= {one.entry for one in private.people.roster().rows}
    if not (entry := spelt(given.strip(), names)):
        raise BadInput(f"nobody on the roster has the id {given!r}")
    return entry


def _decide(private: PrivateFolder, person: RosterRow | None, entry: str) -> Erasure:
    others = [one for one in private.people.roster().rows if one != person]
    names = {*private.names(), *read_present(private.results).entries}
    cells = [*person.cells.values()] if person else []
    # Only a roster makes names up, but somebody may choose one that looks the same.
    typed = caseless(entry) in map(caseless, cells) if person else entry in private.links.names()
    if any(one.entry == entry for one in others):
        erasure = Erasure(entry, None, True)
    elif typed or not is_pseudonym(entry):
        erasure = Erasure(entry, pseudonym(names), False)
        cells.append(entry)
    else:
        erasure = Erasure(entry, entry, False)
    private.actions.erase_reasons(reasons_naming(cells, others, names, private.actions.typed()))
    announced = private.announcements.texts()
    private.announcements.erase(announcements_naming(cells, others, names, announced))
    private.erasures.begin(erasure, person.id if person else None)
    if person:
        private.people.note_forgotten("id", caseless(person.id))
    if not erasure.shared and erasure.becomes != entry and _was_found(private.results, entry):
        private.people.note_forgotten("bot", entry)  # or its file would come back as a new entry
    return erasure


def _was_found(path: Path, name: str) -> bool:
    entry = read_present(path).entries.get(name)
    return bool(entry and entry.refusal and not entry.upload) or bool(organisers_file(path, name))


def organisers_file(path: Path, name: str) -> str:
    """The file or folder from which the entry once played, if it is still there."""
    with open_results(path) as results:
        own = results.versions_of(results.moment.ids[name]) if name in results.moment.ids else []
        homes = [Path(locate(one, path).path) for one in own if one.bot.kind != "sample"]
    kept = copies.folder_of(path).parent
    return next((str(one) for one in homes if one.exists() and kept not in one.parents), "")


def await_erasing(private: PrivateFolder) -> str:
    """Returns what is still in the way, of renamings too. A site soon stops any check that is."""
    until = time.monotonic() + _WAIT_SECONDS
    while True:
        try:
            finish_erasing(private.results)
        except InUse as error:  # which has waited a moment
            if time.monotonic() > until:
                return str(error)
        except (BadInput, CannotContinue, OSError) as error:
            return str(error)
        else:
            return ""


def _clear(private: PrivateFolder, name: str, becomes: str) -> None:
    path = private.results
    with open_writer(path, patience=PATIENCE_SECONDS) as output:
        if name not in read_present(path).out:  # it leaves play even if a check is in the way
            apply(output, Forget(name))
        # A check that is under way could still make a copy, and enter it.
        with holding(Path(checking_lock(private, name).lock_file), "an upload is being checked"):
            apply(output, Forget(name))
    with open_results(path) as results:
        needed = {copies.place_of(one.bot, path) for one in present_versions(results)}
    copies.discard_those_of(name, needed, path)
    discard_unused(path)  # since it may have had copies under an earlier name
    with private.transaction():
        private.erasures.cleared(name)
        if becomes != name:
            begin_renaming(private, name, becomes)
    finish_renaming(private)
