"""Notices when a file that an unconfined bot had on admission changes while it plays."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from time import monotonic

from referee.bots.manifest import Bot
from referee.bots.versions import files
from referee.bots.versions.fingerprints import files_of

_REST = 100  # times as long as a look took, so that looking costs 1% of a run at most


class _Watched:
    def __init__(self, bot: Bot, results: Path) -> None:
        self._home, self._files = Path(bot.path), {}
        self.next_look = 0.0
        with suppress(files.TooLarge):
            self._files = {f: (_stamp(f), files.contents(f)) for f in files_of(bot, results)[1]}

    def changed_file(self) -> str | None:
        began = monotonic()
        for path, (stamp, contents) in self._files.items():
            if (now := _stamp(path)) != stamp:
                if files.contents(path) != contents:
                    return path.name if path == self._home else os.path.relpath(path, self._home)
                self._files[path] = now, contents
        self.next_look = began + _REST * (monotonic() - began)
        return None


class Changes:
    def __init__(self, bots: Iterable[Bot], results: Path) -> None:
        self._watched = {
            bot.name: _Watched(bot, results.resolve())
            for bot in bots
            if bot.kind != "sample" and not bot.copy
        }

    def among(self, names: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Each bot that has changed, once only, with one of the files."""
        now = monotonic()
        due = [n for n in names if n in self._watched and self._watched[n].next_look <= now]
        return self._look_at(due)

    def last_look(self) -> Iterator[tuple[str, str]]:
        return self._look_at(list(self._watched))

    def _look_at(self, names: list[str]) -> Iterator[tuple[str, str]]:
        for name in dict.fromkeys(names):
            if file := self._watched[name].changed_file():
                del self._watched[name]
                yield name, file


def _stamp(path: Path) -> tuple[int, ...]:
    try:
        status = path.lstat()
    except OSError:
        return ()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
