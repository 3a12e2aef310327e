"""Recognises a results file and opens it.

Only SQLite may open the file: closing any other handle on it drops this process's locks.
"""

import os
import re
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

from referee.errors import BadInput
from referee.game.rules import RulesError
from referee.store.schema import APPLICATION_ID, VERSION

T = TypeVar("T")


class Damaged(Exception):
    """The file holds something that no referee wrote."""


# SQLite's own complaint about a damaged schema may not be UTF-8.
DAMAGE = (
    Damaged,
    sqlite3.DatabaseError,
    UnicodeDecodeError,
    msgspec.DecodeError,
    zlib.error,
    RulesError,
)
# These are the disk's trouble or another program's, and say nothing against the file.
_NO_ROOM = "SQLITE_IOERR_SHMSIZE"  # for the index of the log, which even a reader makes
_NO_WAL = "SQLITE_IOERR_SHM", "SQLITE_PROTOCOL"
_OUT_OF_REACH = "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_FULL", "SQLITE_BUSY"


@contextmanager
def blaming_the_file(path: Path) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        code = getattr(error, "sqlite_errorname", "")
        if code == _NO_ROOM:
            raise BadInput(f"{path}: could not be opened, since the disk is full") from None
        if code.startswith(_NO_WAL):
            raise BadInput(
                f"{path}: it is in SQLite's WAL mode, which does not work on this disk. Copy it "
                f"to a local disk, with {path.name}-wal if there is one, and use it there"
            ) from None
        if code.startswith(_OUT_OF_REACH):
            raise BadInput(f"{path}: could not be read: {error}") from None
        said = error.object.decode(errors="replace") if type(error) is UnicodeDecodeError else error
        raise BadInput(f"{path}: damaged: {said}") from None


def recognise(path: Path) -> None:
    """Looks at the header alone, since opening another program's file in full may change it."""
    try:
        if not path.is_file():
            raise BadInput(f"{path}: {'not a file' if path.exists() else 'no such file'}")
        if not os.access(path, os.R_OK):
            raise BadInput(f"{path}: Permission denied")
        with closing(_open(path, "immutable=1")) as database:
            database.execute("PRAGMA writable_schema = ON")  # so a file's length is not checked
            ours = database.execute("PRAGMA application_id").fetchall() == [(APPLICATION_ID,)]
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    except sqlite3.DatabaseError:
        ours = False
    if not ours:
        raise BadInput(f"{path}: not a results file; `referee run` writes them")


def format_of(database: sqlite3.Connection, path: Path) -> int:
    version: int = database.execute("PRAGMA user_version").fetchall()[0][0]
    if version > VERSION:
        raise BadInput(
            f"{path}: written by a newer referee (format {version}; this one reads up to "
            f"{VERSION}); upgrade to open it"
        )
    return version


def connect(path: Path, *, to_write: bool = False) -> sqlite3.Connection:
    """Even a reader asks for "rw": after a crash it must be able to roll back half a match."""
    database = _open(path, "mode=rw")
    try:
        patiently(lambda: database.execute("PRAGMA schema_version").fetchall())
    except BaseException as error:
        database.close()
        # A file that was left in WAL mode is whole if it has no log, but SQLite would make one.
        code = getattr(error, "sqlite_errorname", "")
        shut = code.startswith(("SQLITE_READ", "SQLITE_CANTOPEN"))
        if shut and not any(map(os.path.exists, side_files(path))):
            return _open(path, "immutable=1")
        if code == _NO_ROOM and not to_write and not _has_log(path):
            return _open(path, "immutable=1")
        raise
    return database


def _has_log(path: Path) -> bool:
    try:
        return side_files(path)[0].stat().st_size > 0
    except FileNotFoundError:
        return False


def side_files(path: Path) -> list[Path]:
    return [Path(f"{path.resolve()}-{ending}") for ending in ("wal", "shm", "journal")]


def patiently(
    act: Callable[[], T], seconds: float = 600, waiting: Callable[[], None] | None = None
) -> T:
    """Tries again while the file is locked. A wait inside SQLite would shut out Ctrl-C."""
    began = time.monotonic()
    while True:
        try:
            return act()
        except sqlite3.OperationalError as error:
            waited = time.monotonic() - began
            if not is_busy(error) or waited > seconds:
                raise
            if waiting and waited > 1:
                waiting()
                waiting = None
            time.sleep(0.01)


def is_busy(error: sqlite3.DatabaseError) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")


def _open(path: Path, how: str) -> sqlite3.Connection:
    # SQLite refuses file://server/share, but takes a Windows share as a path with no host.
    address = re.sub("^file://(?!/)", "file:////", f"{path.resolve().as_uri()}?{how}")
    return sqlite3.connect(address, uri=True, timeout=0.05, isolation_level=None)
