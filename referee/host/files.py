"""Which files make up a bot, and a digest that shows whether they have changed."""

import hashlib
import os
import stat
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

MAX_FILES = 200_000
MAX_DEPTH = 100
MAX_BYTES = 4 * 1024**3
# These change while a bot stays the same.
_SKIPPED_FOLDERS = {"__pycache__", ".git", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
_SKIPPED_FILES = {".DS_Store"}


class TooLarge(Exception):
    """A bot's folder is past the limits on files, bytes or depth."""


def walk(home: Path, leave_out: Callable[[Path], bool] = lambda _: False) -> Iterator[Path]:
    """Files and links, in a fixed order."""
    if not home.is_dir():
        yield home
        return
    count = size = 0
    for folder, folders, files in os.walk(home):
        if folder.count(os.sep) - str(home).count(os.sep) > MAX_DEPTH:
            raise TooLarge(f"its folders are nested past the limit of {MAX_DEPTH}")
        folders[:] = sorted(set(folders) - _SKIPPED_FOLDERS)
        for name in sorted({*files, *folders} - _SKIPPED_FILES):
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
            if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                yield path


def digest(home: Path, files: Collection[Path] | None = None) -> str:
    """Of the names and contents of some files under `home`, by default all."""
    whole = hashlib.sha256()
    for path in list(walk(home)) if files is None else files:
        whole.update(os.fsencode(os.path.relpath(path, home)) + b"\0")
        try:
            if path.is_symlink():
                whole.update(os.fsencode(os.readlink(path)))
            else:
                with path.open("rb") as file:
                    whole.update(hashlib.file_digest(file, "sha256").digest())
        except OSError:
            whole.update(b"unreadable")
    return whole.hexdigest()
