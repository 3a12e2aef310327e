"""The results file's name, its making, and the lock that keeps it to one writer."""

import os
import re
import secrets
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from referee.errors import BadInput, CannotContinue
from referee.store import schema
from referee.store.connection import side_files

_LOCK_SECONDS = 1  # the workers of a run that was just killed may hold it for a moment


class InUse(BadInput):
    """Another process holds the lock."""


def new_path(name: str) -> Path:
    slug = re.sub("[^a-z0-9]+", "-", name.lower())[:30].strip("-") or "run"
    return Path("results", f"{slug}-{datetime.now():%Y%m%d-%H%M}-{secrets.token_hex(2)}.db")


def check_unused(path: Path) -> None:
    """Refuses a path for a new file before any time is spent on what goes in it."""
    try:
        if path.is_symlink() or path.exists():
            raise BadInput(f"{path}: already exists, and is never overwritten; choose another")
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None


def make_folder_for(path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"{path}: cannot be created: {error.strerror}") from None


def create(path: Path, fill: Callable[[sqlite3.Connection], None]) -> None:
    """It is made aside, so that it appears whole or not at all. Hold `sole_writer` meanwhile."""
    check_unused(path)
    aside = path.with_name(f".{path.name}.new")
    try:
        # Those of a deleted file with this name would be taken for the new one's.
        for stale in (aside, *side_files(path)):
            stale.unlink(missing_ok=True)
        with closing(sqlite3.connect(aside, isolation_level=None)) as database:
            database.execute("PRAGMA journal_mode = OFF")
            database.execute("BEGIN")
            schema.create(database)
            fill(database)
            database.commit()
        check_unused(path)
        os.rename(aside, path)
    except (OSError, sqlite3.OperationalError) as error:
        raise CannotContinue(f"could not write {path}: {error}") from None
    finally:
        with suppress(OSError):
            aside.unlink()


def wal_works(path: Path) -> bool:
    """Tried on a scratch file beside it. Hold `sole_writer` meanwhile.

    On a disk that cannot share memory, SQLite agrees to WAL mode and then cannot read the file.
    """
    real = path.resolve()
    scratch = real.with_name(f".{real.name}.try")
    try:
        with closing(sqlite3.connect(scratch, isolation_level=None)) as database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute("PRAGMA journal_mode = WAL")
            database.execute("PRAGMA user_version = 1")
    except sqlite3.DatabaseError:
        return False
    finally:
        for file in (scratch, *side_files(scratch)):
            _remove(file)
    return True


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """The lock is on a file beside the results, which must stay open to readers."""
    import filelock

    file = _lock_file(path)
    with ExitStack() as stack:
        try:
            if file.is_file() and file.stat().st_size:  # locking might empty it
                raise BadInput(f"{path}: {file.name} is in the way of its lock; move that")
            stack.enter_context(filelock.FileLock(file, timeout=_LOCK_SECONDS))
        except filelock.Timeout:
            raise InUse(
                f"{path}: another referee is writing it. Try again when its round is over, or stop "
                "it first: its finished matches are kept, and so are a site's uploads"
            ) from None
        except OSError as error:
            raise BadInput(f"{path}: cannot make {file.name} beside it: {error.strerror}") from None
        if sys.platform != "win32":
            with suppress(OSError):  # a second kind of lock, which `has_writer` can ask about
                os.lockf(stack.enter_context(file.open("ab")).fileno(), os.F_TLOCK, 0)
        try:
            yield
        finally:
            _remove(file)  # while it is held, so that no other writer has it; Windows refuses


@contextmanager
def holding(lock: Path, otherwise: str) -> Iterator[None]:
    """Waits a moment for a lock file, and then raises `InUse` with those words."""
    import filelock

    try:
        held = filelock.FileLock(lock).acquire(_LOCK_SECONDS)
    except filelock.Timeout:
        raise InUse(otherwise) from None
    with held:
        yield


def has_writer(path: Path) -> bool:
    """Whether another process is in `sole_writer`. It only asks, and never takes a lock."""
    with suppress(OSError), _lock_file(path).open("rb") as file:
        if sys.platform == "win32":  # it cannot be asked, so a killed writer's file misleads
            return True
        try:
            os.lockf(file.fileno(), os.F_TEST, 0)
        except (BlockingIOError, PermissionError):
            return True
    return False


def _lock_file(path: Path) -> Path:
    return Path(f"{path.resolve()}.lock")


def _remove(file: Path) -> None:
    with suppress(OSError):
        file.unlink()
