"""Packs a league into one archive, even while its site plays and takes uploads."""

import glob
import os
import sqlite3
import tarfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from referee.bots import folders
from referee.bots.params import split
from referee.bots.references import is_upload
from referee.bots.versions import copies
from referee.bots.versions.files import is_private, private_folder
from referee.bots.versions.fingerprints import files_of
from referee.bots.versions.locations import locate
from referee.errors import BadInput, CannotContinue
from referee.league.playing import located
from referee.league.uploads import require_inbox
from referee.schedule.tournament_file import read_settings
from referee.store import files, snapshot
from referee.store.connection import side_files
from referee.store.inbox import Inbox
from referee.store.reader import Results, open_results

_TRIES = 3


class Backup(NamedTuple):
    folder: str  # the one that the archive unpacks into
    notices: list[str]


def back_up(path: Path, archive: Path) -> Backup:
    if not archive.name.lower().endswith((".tar.gz", ".tgz")):
        raise BadInput(f"{archive}: a backup's name must end in .tar.gz")
    files.check_unused(archive)
    with open_results(path) as results:
        require_inbox(results)
        inbox = Inbox(results).folder
        project, notices = _project_files(results)
    files.make_folder_for(archive)
    try:
        # An upload may be deleted to make room before it is packed. A later snapshot knows that.
        for tries_left in reversed(range(_TRIES)):
            with folders.scratch(archive.resolve().parent) as aside:
                packed = aside / "archive"
                folder, lost = _pack(path.resolve(), inbox, project, packed)
                if not (lost and tries_left):
                    files.check_unused(archive)
                    os.rename(packed, archive)
                    break
            time.sleep(0.2)
    except (OSError, sqlite3.DatabaseError) as error:
        raise CannotContinue(f"could not write {archive}: {error}") from None
    return Backup(folder, notices + [f"The upload {file} is missing." for file in lost])


def _project_files(results: Results) -> tuple[list[Path], list[str]]:
    """The tournament file and what it names in its own folder, with a notice for all else."""
    plan = located(results.plan, results.path)
    base = Path(
        plan.settings.base
        or (Path(plan.settings.source).parent if plan.settings.source else plan.settings.beside)
    ).resolve()
    references, named = [*(plan.settings.references or ()), *plan.settings.added], list[Path]()
    if plan.settings.source:
        with suppress(BadInput):  # it may name bots that have yet to play
            references += read_settings(Path(plan.settings.source), plan.settings.flags or {})[1]
    for reference in references:
        if isinstance(reference, str) and not reference.lower().startswith("sample:"):
            pattern = os.path.expanduser(split(reference, base)[0])
            found = [pattern, *glob.glob(pattern, root_dir=base)]
            named += [Path(os.path.normpath(base / name)) for name in found]
    for version in results.lineup():
        bot = locate(version, results.path)
        if bot.kind == "inline":  # whose folder is the tournament's
            named += files_of(bot, results.path)[1]
        elif bot.kind != "sample" and not is_upload(bot):
            named.append(Path(bot.path))
    named += map(Path, plan.settings.sandbox.extra if plan.settings.sandbox else ())
    if os.path.isabs(rules := (plan.settings.flags or {}).get("preset") or ""):
        named.append(Path(rules))
    there = sorted({path.parent.resolve() / path.name for path in named if os.path.lexists(path)})
    inside = [path for path in there if path.is_relative_to(base)]
    notices = [f"Left out {one}, which is outside {base}." for one in there if one not in inside]
    if plan.settings.source and os.path.isfile(plan.settings.source):
        inside.append(Path(plan.settings.source))
    elif plan.settings.source:
        notices.append(f"The tournament file {plan.settings.source} is missing.")
    return inside, notices


def _pack(results: Path, inbox: Path, project: list[Path], packed: Path) -> tuple[str, list[Path]]:
    """Returns the archive's folder, and the uploads that it should hold and does not.

    The databases come first, since an upload's file is on the disk before its row is.
    """
    aside, private, inbox_db = packed.parent, private_folder(results), inbox / "inbox.db"
    databases = {inbox_db: aside / "inbox.db"} if inbox_db.exists() else {}
    databases[results] = aside / "results.db"
    snapshot.take(databases)
    with open_results(databases[results]) as then:
        built = copies.finished([one.bot for one in then.lineup()], results)
    live = {side for path in databases for side in (*side_files(path), Path(f"{path}.lock"))}
    live |= {aside, inbox / "trials", *private.glob("*/*.lock"), *copies.unsettled_paths(results)}

    root = Path(os.path.commonpath([path.parent for path in (results, *project)]))
    # With its time, so that unpacking it never writes over the league that it came from.
    top = f"{root.name or results.stem}-{datetime.now():%Y%m%d-%H%M%S}"
    with open(packed, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        with tarfile.open(fileobj=file, mode="w:gz", compresslevel=3) as tar:
            packer = _Packer(tar, root, top)
            for path in _tree(private, live.__contains__):
                packer.add(path, databases.get(path))
            for marker, copy in built:
                packer.add_copy(copy, marker)
            packer.add(results, databases[results])
            for home in project:
                for path in _tree(home, lambda one: one in live or is_private(one.name)):
                    packer.add(path)
        file.flush()
        os.fsync(file.fileno())
    uploads = _uploads(databases[inbox_db]) if inbox_db in databases else []
    return top, [inbox / name for name in uploads if inbox / name not in packer.added]


def _uploads(inbox: Path) -> list[str]:
    with closing(sqlite3.connect(inbox)) as database:
        return [name for (name,) in database.execute("SELECT file FROM submissions WHERE size")]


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

    def add_copy(self, copy: Path, marker: Path) -> None:
        """One that is not whole goes without its marker, so that it is built again."""
        with suppress(PermissionError):  # a build chooses its own files' modes
            found = [self.add(path) for path in _tree(copy, lambda one: one == marker)]
            if all(found):
                self.add(marker)
