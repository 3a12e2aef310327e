"""Packs a league into one archive, even while its site plays and takes uploads."""

import glob
import os
import sqlite3
import tarfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from referee.bots import copies, folders
from referee.bots.files import is_private
from referee.bots.params import split
from referee.bots.versions import files_of, locate
from referee.errors import BadInput, CannotContinue
from referee.league.admission import present_versions
from referee.schedule.tournament_file import read_settings
from referee.store import files, snapshot
from referee.store.connection import side_files
from referee.store.private import PrivateFolder
from referee.store.reader import Results, open_results

_TRIES = 3
_LOCK, _NOTE = "backup.lock", "backup.scratch"  # in the private folder


class Backup(NamedTuple):
    folder: str  # the one that the archive unpacks into
    notices: list[str]


def back_up(path: Path, archive: Path) -> Backup:
    if not archive.name.lower().endswith((".tar.gz", ".tgz")):
        raise BadInput(f"{archive}: a backup's name must end in .tar.gz")
    files.check_unused(archive)
    private = PrivateFolder(path)
    private.require()
    with open_results(path) as results:
        project, notices = _project_files(results)
    files.make_folder_for(archive)
    try:
        # An upload may be deleted to make room before it is packed. A later snapshot knows that.
        for tries_left in reversed(range(_TRIES)):
            with _scratch(private, archive.resolve().parent) as aside:
                packed = aside / "archive"
                folder, lost = _pack(path.resolve(), private.folder, project, packed)
                if not (lost and tries_left):
                    files.check_unused(archive)
                    os.rename(packed, archive)
                    break
            time.sleep(0.2)
    except (OSError, sqlite3.DatabaseError) as error:
        raise CannotContinue(f"could not write {archive}: {error}") from None
    return Backup(folder, notices + [f"The upload {file} is missing." for file in lost])


def remove_leftovers(private: PrivateFolder) -> None:
    """Those of a backup that was killed. Raises `InUse` while one is being made."""
    results = private.results.resolve()
    with files.holding(private.folder / _LOCK, "a backup is being made"):
        _remove_noted(private)
        # One that could leave no note is known by the snapshot in it.
        for depth in ("", "*/"):
            for folder in results.parent.glob(f"{depth}{folders.SCRATCH}*"):
                if os.path.exists(folder / "then" / results.name) or any(
                    folder.glob(f"then/*{glob.escape(results.name)}.*")
                ):
                    folders.remove(folder)


@contextmanager
def _scratch(private: PrivateFolder, within: Path) -> Iterator[Path]:
    """It will hold the roster, so its place is noted where forgetting finds it after a kill."""
    with ExitStack() as stack:
        noting = private.file.exists() and os.access(private.folder, os.W_OK)
        if noting:
            stack.enter_context(FileLock(private.folder / _LOCK))
            _remove_noted(private)
            stack.callback(_remove_noted, private)
        aside = stack.enter_context(folders.scratch(within))
        if noting:
            with suppress(OSError):  # a league on a full disk needs its backup most of all
                (private.folder / _NOTE).write_bytes(os.fsencode(aside))
        yield aside


def _remove_noted(private: PrivateFolder) -> None:
    with suppress(FileNotFoundError):
        folder = Path(os.fsdecode((private.folder / _NOTE).read_bytes()))
        if folder.name.startswith(folders.SCRATCH):
            folders.remove(folder)
        (private.folder / _NOTE).unlink()


def _project_files(results: Results) -> tuple[list[Path], list[str]]:
    """The tournament file and what it names in its own folder, with a notice for all else."""
    settings = results.moment.settings.located(results.path)
    file = Path(settings.source) if settings.source else None
    base = Path(settings.base or (file.parent if file else settings.beside)).resolve()
    references, named = [*settings.references, *settings.added], list[Path]()
    if file:
        with suppress(BadInput):  # it may name bots that have yet to play
            references += read_settings(file, settings.flags).references
    for reference in references:
        if isinstance(reference, str) and not reference.lower().startswith("sample:"):
            pattern = os.path.expanduser(split(reference, base)[0])
            found = [pattern, *glob.glob(pattern, root_dir=base)]
            named += [Path(os.path.normpath(base / name)) for name in found]
    for version in present_versions(results):
        bot = locate(version, results.path)
        if bot.kind == "inline":  # whose folder is the tournament's
            named += files_of(bot, results.path).values()
        elif bot.kind != "sample" and results.moment.entries[bot.name].origin != "upload":
            named.append(Path(bot.path))
    named += map(Path, settings.sandbox.extra if settings.sandbox else ())
    if os.path.isabs(rules := settings.flags.get("preset") or ""):
        named.append(Path(rules))
    there = sorted({path.parent.resolve() / path.name for path in named if os.path.lexists(path)})
    inside = [path for path in there if path.is_relative_to(base)]
    notices = [f"Left out {one}, which is outside {base}." for one in there if one not in inside]
    if file and os.path.isfile(file):
        inside.append(file)
    elif file:
        notices.append(f"The tournament file {file} is missing.")
    return inside, notices


def _pack(results: Path, own: Path, project: list[Path], packed: Path) -> tuple[str, list[Path]]:
    """Returns the archive's folder, and the uploads that it should hold and does not.

    `own` is the league's part of the private folder. The databases come first, since an upload's
    file is on the disk before its row is.
    """
    # The snapshots lie as their originals do, so that they can be read in the same way.
    aside, private = packed.parent, own.parent
    databases = {
        path: aside / "then" / path.relative_to(results.parent)
        for path in (*own.glob("*.db"), results)
    }
    for target in databases.values():
        target.parent.mkdir(parents=True, exist_ok=True)
    snapshot.take(databases)
    with open_results(databases[results]) as then:
        bots = [one.bot for one in present_versions(then)]
    built = [copies.place_of(bot, results) for bot in bots if copies.built(bot, results)]
    live = {side for path in databases for side in (*side_files(path), Path(f"{path}.lock"))}
    live |= {
        aside,
        own / _NOTE,
        own / "trials",
        own / "games",
        *private.glob("*/*.lock"),
        copies.folder_of(results),
    }

    root = Path(os.path.commonpath([path.parent for path in (results, *project)]))
    # With its time, so that unpacking it never writes over the league that it came from.
    top = f"{root.name or results.stem}-{datetime.now():%Y%m%d-%H%M%S}"
    with open(packed, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        with tarfile.open(fileobj=file, mode="w:gz", compresslevel=3) as tar:
            packer = _Packer(tar, root, top)
            for path in _tree(private, live.__contains__):
                packer.add(path, databases.get(path))
            for place in built:
                packer.add_copy(place)
            packer.add(results, databases[results])
            for home in project:
                for path in _tree(home, lambda one: one in live or _is_private(one)):
                    packer.add(path)
        file.flush()
        os.fsync(file.fileno())
    uploads = PrivateFolder(databases[results]).uploads
    kept = [
        own / one.file for name in uploads.upload_tallies() for one in uploads.of(name) if one.size
    ]
    return top, [path for path in kept if path not in packer.added]


def _is_private(path: Path) -> bool:
    return is_private(path.name) and os.path.isdir(path)


def _tree(top: Path, leave_out: Callable[[Path], bool] = lambda _: False) -> Iterator[Path]:
    """It follows no link, and passes over a folder that is removed meanwhile."""
    left = [top]
    while left:
        if not leave_out(path := left.pop()):
            yield path
            with suppress(FileNotFoundError):
                if path.is_dir() and not path.is_symlink():
                    left += sorted(path.iterdir(), reverse=True)


class _Packer:
    def __init__(self, tar: tarfile.TarFile, root: Path, top: str) -> None:
        self._tar, self._root, self._top = tar, root, top
        self.added: set[Path] = set()

    def add(self, path: Path, contents: Path | None = None) -> bool:
        """Returns whether it was still there. Pipes, sockets and devices are passed over."""
        if path in self.added:
            return True
        name = Path(self._top, path.relative_to(self._root)).as_posix()
        try:
            member = self._tar.gettarinfo(contents or path, name)
            if not member or member.isdev():
                return True
            member.mode &= 0o777  # a stranger's build may have set any bit
            if contents:
                member.mode = path.stat().st_mode & 0o777
            if member.isreg():
                with open(contents or path, "rb") as file:
                    self._tar.addfile(member, file)
            else:
                self._tar.addfile(member)
        except FileNotFoundError:
            return False
        self.added.add(path)
        return True

    def add_copy(self, place: Path) -> None:
        """One that is not whole goes without its mark, so that it is built again."""
        mark = place / copies.BUILT
        with suppress(PermissionError):  # a build chooses its own files' modes
            found = [self.add(path) for path in _tree(place, mark.__eq__)]
            if all(found):
                self.add(mark)
