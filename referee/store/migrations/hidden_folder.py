"""Finds and moves the private folder of formats 2 and 3, which was `.RESULTS.referee`.

It held the bots' copies, and an inbox for each league that had had the results' name.
"""

import os
import re
import shlex
import sqlite3
from contextlib import suppress
from pathlib import Path

from referee.bots.files import make_private_folder, private_folder
from referee.errors import BadInput
from referee.store.migrations.rows import INBOX, began_of


def is_hidden(name: str) -> bool:
    return name.startswith(".") and name.endswith(".referee")


def hidden_beside(results: Path) -> Path:
    real = results.resolve()
    return real.with_name(f".{real.name}.referee")


def unmoved_folder(results: Path, began: str) -> Path | None:
    """A league's inbox, unless it has none or that has been moved."""
    folder = hidden_beside(results) / ("inbox-" + re.sub(r"\D", "", began)[:14])
    return folder if os.path.exists(folder / INBOX) else None


def destination(results: Path, began: str) -> Path:
    from referee.store.private import schema

    return private_folder(results) / schema.folder_name(began)


def require_given_up(results: Path, began: str) -> None:
    """Without its inbox, a league would lose its freeze and its statuses, and every upload."""
    hidden, folder = hidden_beside(results), destination(results, began)
    if os.path.exists(hidden) and not os.access(hidden, os.R_OK | os.X_OK):
        raise BadInput(f"{hidden}: Permission denied")
    if not os.path.isdir(folder):
        making = shlex.join(["mkdir", "-p", "-m", "700", str(folder.parent), str(folder)])
        raise BadInput(
            f"{results}: its entrants' roster, links and uploads are missing. The release that "
            f"wrote it kept them in the hidden folder {hidden}, which `cp -r *` leaves out. Put "
            f"that folder back.\nIf it is lost for good, run `{making}`. Then invite everybody "
            "again, and have them hand in their bots."
        )


def move(results: Path, database: sqlite3.Connection) -> bool:
    """Once the results are converted, and while no other writer can. Says whether it was due."""
    from referee.store.private import schema
    from referee.store.private.database import sync_folder

    began = began_of(database, 4)
    old, new = unmoved_folder(results, began), destination(results, began)
    if old and not os.path.exists(new / schema.FILE):
        from referee.store.migrations import inbox

        (aside := old / f"{schema.FILE}.new").unlink(missing_ok=True)
        inbox.write_converted(old, aside, database)
        aside.replace(old / schema.FILE)
        sync_folder(old)
        make_private_folder(results)
        with suppress(FileNotFoundError):
            new.rmdir()
        old.rename(new)
        for folder in (new.parent, new.parent.parent):
            sync_folder(folder)
    if not os.path.exists(new / INBOX):
        return False
    with suppress(OSError):  # it may hold the inbox of another league of the same name
        hidden_beside(results).rmdir()
    for file in (*new.glob("uploads/*/checked.json"), *new.glob("*.lock"), new / "changes.fifo"):
        file.unlink(missing_ok=True)
    (new / INBOX).unlink()
    return True
