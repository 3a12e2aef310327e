"""The copy from which an entry plays, if it is sandboxed, is an archive, or needs a library.

A copy is `copies/DIGEST-OWNER/files` in the private folder. It is taken first, its digest is read
from it, and then it is built where it lies. Once it is marked as built it is never written again.

Two entries with one digest have a copy each, because a digest leaves out caches, modes and what a
build makes, through which one could alter its twin. The owner comes from the entry's name, but is
stored with the version, which therefore finds its copy under any later name.
"""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout
from msgspec.structs import replace

from referee.bots import files, folders
from referee.bots.archives import unpacking
from referee.bots.manifest import Bot
from referee.bots.sources import source_in
from referee.host.sandbox import Sandbox

BUILT = "built"  # the mark, beside the files
_FILES, _LOCKS, _KEPT = "files", "locks", "kept-"
_LOCKS_AT_ONCE = 100  # since each is an open file


def is_needed(bot: Bot, sandbox: Sandbox | None) -> bool:
    """Any other bot runs in place, since it may import its neighbours or keep files."""
    if bot.kind == "archive" or bot.language:
        return True
    return sandbox is not None and bot.kind != "sample"


def folder_of(results: Path) -> Path:
    return files.private_folder(results) / "copies"


def owner_named(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:16]


def place_of(bot: Bot, results: Path) -> Path:
    return folder_of(results) / f"{bot.digest[:32]}{variant_of(bot)}-{_owner(bot)}"


def variant_of(bot: Bot) -> str:
    """One version needs another copy under another file name, library or toolchain."""
    if not bot.language:
        return ""
    return hashlib.sha256(repr((bot.source, bot.stamp)).encode()).hexdigest()[:8]


def kept_builds_of(name: str, results: Path) -> Path:
    """The folder for `kept_builds`, which lasts until this entrant is renamed or forgotten."""
    return folder_of(results) / f"{_KEPT}{owner_named(name)}"


def built(bot: Bot, results: Path) -> Bot | None:
    """The bot with the copy that was built for its digest, if that is still there."""
    place = place_of(bot, results)
    if not (bot.digest and (place / BUILT).exists() and (place / _FILES).exists()):
        return None
    return replace(bot, owner=_owner(bot), copy=str(place / _FILES))


@contextmanager
def taking(bot: Bot, results: Path) -> Iterator[Bot]:
    """The bot with a new copy, which is removed afterwards unless it was given to `put_in_place`.

    Meanwhile no other process makes or removes any copy of this entry's.
    """
    files.make_private_folder(results)
    with _lock(_owner(bot), results):
        aside = folder_of(results) / f"new-{_owner(bot)}"
        folders.remove(aside)  # left by a run that was killed
        aside.mkdir()
        try:
            yield replace(copied(bot, aside), owner=_owner(bot))
        finally:
            folders.remove(aside)


def put_in_place(bot: Bot, results: Path) -> Bot:
    """A build may write its own folder's path into what it makes, so the copy is moved first."""
    place = place_of(bot, results)
    _remove(place)
    Path(bot.copy).parent.rename(place)
    return replace(bot, copy=str(place / _FILES))


def mark_built(bot: Bot) -> None:
    Path(bot.copy).with_name(BUILT).touch()


def discard(bot: Bot) -> None:
    _remove(Path(bot.copy).parent)


def copied(bot: Bot, folder: Path) -> Bot:
    """The bot with its author's files copied or unpacked into an empty folder."""
    home, copy = Path(bot.path), folder / _FILES
    if bot.kind == "archive":
        unpacking.unpack(home, unpacking.contents(home), copy)
    elif bot.kind == "script" and bot.language:
        copy.mkdir()
        copy_files(home, source_in(replace(bot, copy=str(copy))))
    else:
        copy_files(home, copy)
    return replace(bot, copy=str(copy))


def copy_files(home: Path, copy: Path) -> None:
    if home.is_dir():
        copy.mkdir()
    for path in files.walk(home, everything=True):
        target = copy / path.relative_to(home)
        # What we may not read, the bot could not have read either.
        with suppress(FileNotFoundError, PermissionError):
            if path.is_symlink():
                os.symlink(os.readlink(path), target)
            elif path.is_dir():
                target.mkdir()
            else:
                shutil.copy2(path, target, follow_symlinks=False)
                if not target.is_symlink():
                    target.chmod(target.stat().st_mode & 0o777)


class Needs(NamedTuple):
    """Which copies a league cannot do without."""

    places: set[Path]
    is_being_checked: Callable[[str], bool]  # of an owner, whose new copy is in no version yet


def discard_all_but(needs: Callable[[], Needs], results: Path) -> None:
    held = folder_of(results).glob("*")
    every = [place for place in held if not place.name.startswith((_LOCKS, _KEPT))]
    unused = _unused(every, needs()) if every else []
    for start in range(0, len(unused), _LOCKS_AT_ONCE):
        some, locked = unused[start : start + _LOCKS_AT_ONCE], set()
        with ExitStack() as locks:
            for owner in {_owner_of(place) for place in some}:
                with suppress(Timeout):
                    locks.enter_context(_lock(owner, results).acquire(blocking=False))
                    locked.add(owner)
            # A check that began since the first look may have found one of these built.
            for place in _unused(some, needs()):
                if _owner_of(place) in locked:
                    _remove(place)


def discard_those_of(name: str, but: set[Path], results: Path) -> None:
    """All that were taken under this name, even in part, and the lock that is called after it."""
    owner = owner_named(name)
    for place in {*folder_of(results).glob(f"*-{owner}")} - but:
        _remove(place)
    with suppress(OSError):
        (folder_of(results) / _LOCKS / owner).unlink()


def remove_folder_if_empty(results: Path) -> None:
    """With the private folder too, if that holds nothing else. No check may be running."""
    for folder in [folder_of(results) / _LOCKS, *folder_of(results).glob(f"{_KEPT}*")]:
        folders.remove(folder)
    with suppress(OSError):
        folder_of(results).rmdir()
        files.private_folder(results).rmdir()


def _unused(places: list[Path], needs: Needs) -> list[Path]:
    others = (place for place in places if place not in needs.places)
    return [place for place in others if not needs.is_being_checked(_owner_of(place))]


def _remove(place: Path) -> None:
    """The mark goes first, so that half a copy is never taken for a whole one."""
    with suppress(OSError):
        (place / BUILT).unlink()
    folders.remove(place)


def _lock(owner: str, results: Path) -> FileLock:
    return FileLock(folder_of(results) / _LOCKS / owner)


def _owner(bot: Bot) -> str:
    return bot.owner or owner_named(bot.name)


def _owner_of(place: Path) -> str:
    return place.name.rpartition("-")[2]
