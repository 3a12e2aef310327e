"""Gives an entry another name, in past hands and History too. Its links and copies go on working.

The private folder goes first, and notes the renaming until the results have followed, so a kill
only delays that. Meanwhile no upload of the entry's is checked, and no action names it.
"""

from contextlib import suppress
from pathlib import Path

from referee.bots import copies, folders, samples
from referee.bots.names import folded
from referee.league.apply import apply, foresee
from referee.league.changes import Conflict, Rename
from referee.league.upload_check import checking_lock
from referee.site.people.mentions import with_new_name
from referee.store.files import holding
from referee.store.private import PrivateFolder
from referee.store.reader import open_results
from referee.store.writer import open_writer

PATIENCE_SECONDS = 5  # it is short, because whatever is left undone is tried again


def begin_renaming(private: PrivateFolder, old: str, new: str) -> None:
    """Record its action first, in the same transaction. Call `finish_renaming` after that."""
    with private.transaction():
        with open_results(private.results) as results:
            foresee(results, [Rename(old, new)])
            names = {*private.names(), *private.renamings(), *results.moment.entries}
        if folded(new) in map(folded, {*names, *samples.names()} - {old}):
            raise Conflict(f"The name {new} is taken.")
        cells = [cell for one in private.people.roster().rows for cell in one.cells.values()]
        private.rename(old, new)
        private.actions.reword(with_new_name(old, new, [*names, *cells]))


def finish_renaming(private: PrivateFolder) -> None:
    """Raises `InUse` while an upload is being checked under the old name."""
    for old, new in private.renamings().items():
        lock = Path(checking_lock(private, old).lock_file)
        with (
            holding(lock, "an upload is being checked"),
            open_writer(private.results, patience=PATIENCE_SECONDS) as output,
        ):
            apply(output, Rename(old, new))
        with suppress(OSError):  # since its name follows from the old one
            lock.unlink()
        # Forgetting would not find these, and the next to have the name would.
        folders.remove(copies.kept_builds_of(old, private.results))
        private.renamed(old)
