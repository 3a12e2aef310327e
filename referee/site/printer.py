"""The process that makes the site's pages, and a new edition whenever the results change.

In the server itself this work would hold Python's lock, and every reader would wait for it.
"""

import gc
import pickle
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from referee.display.text import plain
from referee.errors import BadInput, CannotContinue
from referee.site.pages.snapshot import Snapshot, Terms
from referee.store.connection import side_files

TROUBLE = BadInput, CannotContinue, OSError  # with the files, which the site outlasts
_LOOK_SECONDS = 0.1
_REST = 4  # times as long as an edition took, which leaves most of a core to the bots


def print_pages(path: Path, orders: BinaryIO, pages: BinaryIO) -> None:
    """First reads the terms. Each order is then a method of `Snapshot`, with its arguments."""
    with suppress(EOFError, BrokenPipeError):
        printer = _Printer(path, pickle.load(orders))
        while True:
            method, args = pickle.load(orders)
            try:
                made = method(printer.edition(), *args)
            except TROUBLE as error:
                made = error
            pickle.dump(made, pages)
            pages.flush()


class _Printer:
    def __init__(self, path: Path, terms: Terms | None) -> None:
        self._path, self._terms = path, terms
        self._edition: Snapshot | None = None

    def edition(self) -> Snapshot:
        """While a new one is being made, this is the last."""
        if self._edition is None:
            stamp, self._edition = self._stamp(), Snapshot(self._path, self._terms)
            threading.Thread(target=self._follow, args=(stamp,), daemon=True).start()
        return self._edition

    def _follow(self, printed: object) -> None:
        complaint = ""
        while True:
            time.sleep(_LOOK_SECONDS)
            if (stamp := self._stamp()) == printed and not complaint:
                continue
            began = time.monotonic()
            try:
                self._edition = Snapshot(self._path, self._terms)
                printed, complaint = stamp, ""
            except TROUBLE as error:
                if complaint != (complaint := str(error)):
                    print(f"referee: the table is out of date: {plain(error)}", file=sys.stderr)
            gc.collect()  # the last edition, which its own caches refer to
            time.sleep(_REST * (time.monotonic() - began))

    def _stamp(self) -> list[tuple[int, int, int]]:
        stamp = []
        for file in (self._path, side_files(self._path)[0]):
            with suppress(OSError):
                if (status := file.stat()).st_size:  # any reader makes an empty log
                    stamp.append((status.st_ino, status.st_size, status.st_mtime_ns))
        return stamp
