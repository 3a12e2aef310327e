"""Measures what a sandboxed build adds to its folder, while it builds."""

import errno
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from time import monotonic, thread_time

from referee.host.process_tree import ProcessTree

MOST_FILES = 50_000
_MIB = 1024 * 1024
_REST = 10  # times as long as a count took, so that counting takes little from the build


class WriteLimit:
    """Make it before the build starts, since what is there by then is not the build's."""

    def __init__(self, folder: Path, megabytes: int) -> None:
        self._folder, self._megabytes = folder, megabytes
        self._most_files, self._most_bytes = MOST_FILES, megabytes * _MIB
        self._next_count = 0.0
        self._least_free = 0  # with less on the disk, the build may be past its limit
        with suppress(OSError):
            for files, size in _totals(_within(folder)):
                self._most_files, self._most_bytes = files + MOST_FILES, size + megabytes * _MIB

    def look(self, build: ProcessTree) -> str:
        """What the build has done to pass the limit, or else "". It is cheap to call often."""
        due = monotonic() > self._next_count or self._free() < self._least_free
        return self._breach(build.open_files()) if due else ""

    def verdict(self) -> str:
        """The same, once the build has ended."""
        if breach := self._breach():
            return breach
        # A pipe can be written in a read-only folder, so two seatings could talk through it.
        if any(stat.S_ISFIFO(status.st_mode) for status in _within(self._folder)):
            return "left a named pipe in its folder, which the sandbox does not allow"
        return ""

    def _breach(self, open_files: Iterable[os.stat_result] = ()) -> str:
        began, size = thread_time(), 0
        try:
            free, disk = self._free(), self._folder.stat().st_dev
            # A file that was removed takes up room for as long as it is open.
            removed = [one for one in open_files if one.st_dev == disk and not one.st_nlink]
            for files, size in _totals(removed, _within(self._folder)):
                if size > self._most_bytes:
                    return f"wrote more than the limit of {self._megabytes} MB in its folder"
                if files > self._most_files:
                    return f"made more than the limit of {MOST_FILES:,} files in its folder"
        except (PermissionError, _TooDeep):
            return "made a folder that is unreadable or too deeply nested to be measured"
        self._least_free = free - (self._most_bytes - size)
        self._next_count = monotonic() + _REST * (thread_time() - began)
        return ""

    def _free(self) -> int:
        return shutil.disk_usage(self._folder).free


class _TooDeep(OSError):
    """A path is longer than the system takes."""


def _totals(*groups: Iterable[os.stat_result]) -> Iterator[tuple[int, int]]:
    """The files and bytes so far, after each file."""
    files = size = 0
    seen = set()
    for group in groups:
        for status in group:
            files += 1
            if status.st_ino not in seen:
                seen.add(status.st_ino)
                # A file with holes takes its whole length once it is copied.
                size += max(status.st_size, status.st_blocks * 512)
            yield files, size


def _within(top: Path) -> Iterator[os.stat_result]:
    """No link is followed, and the build may move or remove anything meanwhile."""
    yield top.stat()
    folders = [str(top)]
    while folders:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    with suppress(FileNotFoundError):
                        status = entry.stat(follow_symlinks=False)
                        if stat.S_ISDIR(status.st_mode):
                            folders.append(entry.path)
                        yield status
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            if error.errno in (errno.ENAMETOOLONG, errno.ELOOP):
                raise _TooDeep from None
            raise
