"""Which files are a bot's own, and the private folder, whose files never are."""

import hashlib
import os
import re
import stat
from collections.abc import Callable, Iterator
from pathlib import Path

MAX_FILES = 200_000
MAX_DEPTH = 100
MAX_BYTES = 4 * 1024**3
# These change while a bot stays the same.
_SKIPPED_FOLDERS = {"__pycache__", ".git", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
_SKIPPED_FILES = {".DS_Store"}
_BESIDE_RESULTS = re.compile(r"(\.lock|-journal|-wal|-shm)$")
_PRIVATE = ".private"
# A private folder keeps its old name until its results are next written to, and is no less secret.
_UNMOVED = re.compile(r"\..*\.referee", re.S)


class TooLarge(Exception):
    """A bot's folder is past the limits on files, bytes or depth."""


def private_folder(results: Path) -> Path:
    """Beside a results file, for what no bot and no reader of the results may see."""
    real = results.resolve()
    return real.with_name(real.name + _PRIVATE)


def functions_folder(results: Path) -> Path:
    """Where `referee.api` saves the functions that it is given, each as a bot's folder."""
    return private_folder(results) / "functions"


def make_private_folder(results: Path) -> Path:
    """Call it only when there is something to keep."""
    (folder := private_folder(results)).mkdir(0o700, parents=True, exist_ok=True)
    return folder


def is_private(name: str) -> bool:
    """Whether a folder of this name may be the private folder of some results."""
    return name.endswith(_PRIVATE) or bool(_UNMOVED.fullmatch(name))


def walk(
    home: Path, leave_out: Callable[[Path], bool] = lambda _: False, *, everything: bool = False
) -> Iterator[Path]:
    """Files and links, in a fixed order. `everything` adds the folders, and what is skipped."""
    if not home.is_dir():
        yield home
        return
    count = size = 0
    no_folders, no_files = (set(), set()) if everything else (_SKIPPED_FOLDERS, _SKIPPED_FILES)
    for folder, folders, files in os.walk(home):
        if folder.count(os.sep) - str(home).count(os.sep) > MAX_DEPTH:
            raise TooLarge(f"its folders are nested past the limit of {MAX_DEPTH}")
        folders[:] = sorted(
            name for name in folders if not (name in no_folders or is_private(name))
        )
        for name in sorted({*files, *folders} - no_files):
            path = Path(folder, name)
            if leave_out(path):
                continue
            try:
                status = path.lstat()
            except OSError:
                continue
            count, size = count + 1, size + status.st_size
            if count > MAX_FILES or size > MAX_BYTES:
                raise TooLarge(f"its folder is past the limit of {MAX_FILES:,} files or 4 GiB")
            mode = status.st_mode
            if stat.S_ISREG(mode) or stat.S_ISLNK(mode) or (everything and stat.S_ISDIR(mode)):
                yield path


def own_files(home: Path, results: Path | None) -> list[Path]:
    """A bot's files, less any results that were written among them."""

    def is_results(path: Path) -> bool:
        file = path.with_name(_BESIDE_RESULTS.sub("", path.name) or "_")
        return file == results or (file.parent == home / "results" and file.suffix == ".db")

    return list(walk(home, is_results))


def digest(home: Path) -> str:
    """Of the names and contents of all the files under `home`."""
    whole = hashlib.sha256()
    for path in walk(home):
        name = os.path.relpath(path, home).replace(os.sep, "/")  # the same on every system
        whole.update(os.fsencode(name) + b"\0" + contents(path))
    return whole.hexdigest()


def contents(path: Path) -> bytes:
    """A short stand-in for what a file holds, or where a link leads."""
    try:
        if path.is_symlink():
            return os.fsencode(os.readlink(path))
        if path.is_file():  # opening a named pipe would hang
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").digest()
    except OSError:
        pass
    return b"unreadable"
