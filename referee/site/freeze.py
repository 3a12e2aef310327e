"""Freezes the standings that the public and the entrants see, while play goes on."""

from pathlib import Path

from referee.store.inbox import Inbox
from referee.store.reader import open_results


def set_frozen(inbox: Inbox, path: Path, frozen: bool) -> None:
    """The pages follow within a moment, or at once with `PageClient.refresh`."""
    inbox.prepare()
    if not frozen:
        inbox.lift_freeze()
        return
    with open_results(path) as results:
        cutoff = results.cutoff()
    inbox.freeze(cutoff)
