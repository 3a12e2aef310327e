"""Watches the bots that run in place, so that no hand counts for a version that did not play it.

No system says who wrote a file. So a change to code is put down to the author, and any other
change to the bot, which may keep a log or what it has learnt. The modules that a script imports
from beside it are no part of its version, but they are watched as its code.
"""

import ast
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from time import monotonic

from referee.bots import files
from referee.bots.manifest import Bot
from referee.bots.versions import (
    Listing,
    Written,
    digest_from,
    digest_of_file,
    files_of,
    listing,
    written_since,
)
from referee.errors import CannotContinue

_SOURCE = {".py", ".js", ".mjs", ".cjs", ".ts", ".c", ".h", ".cc", ".cpp", ".hpp", ".rs", ".go"}
_SOURCE |= {".java", ".kt", ".cs", ".rb", ".lua", ".pl", ".hs", ".sh"}
_RECIPES = {"bot.toml", "cargo.toml", "pyproject.toml", "makefile", "requirements.txt"}
_PROGRAMS = {".jar", ".exe", ".so", ".dll"}
_REST = 50  # times as long as a look took, so that looking costs 2% of a run at most
_TOUCHES_OF_ITS_OWN = 3  # in as many looks in a row, which no person is quick enough for

Stamp = tuple[int, ...]


class Edited(CannotContinue):
    def __init__(self, name: str, file: str, in_version: bool = True) -> None:
        super().__init__(name, file, in_version)
        self.name, self.file, self.in_version = name, file, in_version

    def __str__(self) -> str:
        return f"{self.name} changed during play ({self.file})"


class Edits:
    """Make it before the first match starts, and look before any match is stored."""

    def __init__(self, bots: Iterable[Bot], written: Mapping[str, Written], results: Path) -> None:
        self._watched = [
            _Watched(bot, written.get(bot.name, Written()), results)
            for bot in bots
            if bot.kind != "sample" and not bot.copy
        ]
        self._next_look = 0.0

    def due(self) -> bool:
        return monotonic() >= self._next_look

    def look(self) -> bool:
        """Raises `Edited` if some code differs from its version's.

        Returns True if some was touched and is the same again. Any match that has been under way
        since the last look may then have met other code, and must be played again.
        """
        began = monotonic()
        touched = [one.look() for one in self._watched]
        self._next_look = began + _REST * (monotonic() - began)
        return any(touched)

    def written(self) -> dict[str, Written]:
        """For the bots whose play has written something."""
        found = {one.bot.name: (one.written, one.written_now()) for one in self._watched}
        return {name: now for name, (was, now) in found.items() if now != was}

    def newly_rewritten(self, written: Mapping[str, Written]) -> Iterator[tuple[str, list[str]]]:
        """For each bot, the files that its author handed in and that play had not changed before.

        These may be the author's edits after all, which only the author can know.
        """
        for one in self._watched:
            now = written.get(one.bot.name, one.written)
            if names := sorted(now.rewritten.keys() - one.written.rewritten.keys()):
                yield one.bot.name, names


def source_stamps(bot: Bot, written: Written, results: Path) -> dict[str, Stamp]:
    """Those of its author's source files. They differ after any edit, even one that is put back."""
    return {
        name: _stamp(path)
        for name, path in _authors_files(bot, written, results).items()
        if _is_source(name)
    }


class _Watched:
    def __init__(self, bot: Bot, written: Written, results: Path) -> None:
        self.bot, self.written, self._results = bot, written, results
        self._touches = Counter[str]()
        self._stamps: dict[str, Stamp] = {}
        self._admitted: Listing = {}
        self._beside = _imported_from_beside(bot)
        self._edited_already: str | None = Path(bot.path).name
        with suppress(files.TooLarge):
            # The stamps come first, so that an edit made while the files are read is still seen.
            own = _authors_files(bot, written, results)
            stamps = {name: _stamp(path) for name, path in own.items()}
            self._stamps = {name: stamps[name] for name in own if self._is_code(name, own[name])}
            self._admitted = listing(bot, written, results)
            # A digest cannot say which file differs, so the one that changed last is named.
            latest = max(stamps, key=stamps.__getitem__, default=".")
            same = digest_from(bot, self._admitted) == bot.digest
            self._edited_already = None if same else latest
        self._stamps |= {name: _stamp(path) for name, path in self._beside.items()}
        self._digests = self._admitted | {
            name: digest_of_file(path) for name, path in self._beside.items()
        }

    def look(self) -> bool:
        if self._edited_already:
            raise self._edit_of(self._edited_already)
        try:
            now = _authors_files(self.bot, self.written, self._results)
        except files.TooLarge as error:
            raise self._edit_of(str(error)) from None
        for name in self._new_source(now):
            raise self._edit_of(name)
        now, touched = now | self._beside, []
        for name, was in self._stamps.items():
            if name not in now:
                raise self._edit_of(name)
            if (stamp := _stamp(now[name])) != was:
                if digest_of_file(now[name]) != self._digests.get(name):
                    raise self._edit_of(name)
                self._stamps[name] = stamp
                touched.append(name)
        # A bot that writes the same code whenever it starts would otherwise never finish a match.
        own = {name: n for name, n in self._touches.items() if n >= _TOUCHES_OF_ITS_OWN}
        self._touches = Counter(own | {name: self._touches[name] + 1 for name in touched})
        return any(name not in own for name in touched)

    def written_now(self) -> Written:
        if not self._edited_already:
            with suppress(files.TooLarge):
                now = _authors_files(self.bot, self.written, self._results)
                code = {*self._stamps, *self._new_source(now)}
                return written_since(self.bot, self._admitted, self.written, self._results, code)
        return self.written

    def _new_source(self, now: Iterable[str]) -> list[str]:
        return [name for name in now if name not in self._admitted and _is_source(name)]

    def _is_code(self, name: str, path: Path) -> bool:
        if _is_source(name) or path.suffix.lower() in _PROGRAMS:
            return True
        run = path.name in map(os.path.basename, self.bot.command[:2])
        return run or (not path.suffix and os.name == "posix" and os.access(path, os.X_OK))

    def _edit_of(self, name: str) -> Edited:
        file = Path(self.bot.path).name if name == "." else name
        return Edited(self.bot.name, file, in_version=name not in self._beside)


def _imported_from_beside(bot: Bot) -> dict[str, Path]:
    """The modules in a script's folder that it imports, directly or through each other."""
    if bot.kind != "script" or "-P" in bot.command:  # which keeps Python from looking there
        return {}
    script = Path(bot.path)
    found = [script]
    for file in found:
        for module in _modules_named(file, script.parent):
            for path in (Path(f"{module}.py"), module / "__init__.py"):
                if path not in found and os.path.isfile(path):
                    found.append(path)
    return {os.path.relpath(path, script.parent): path.resolve() for path in found[1:]}


def _modules_named(file: Path, top: Path) -> Iterator[Path]:
    """Where each module that this file imports would lie, and each package above that module."""
    try:
        tree = ast.parse(file.read_bytes())
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
        return  # Python cannot import it either.
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            base, above = top, ""
            if isinstance(node, ast.ImportFrom):
                above = node.module or ""
                if 0 < node.level <= len(file.parents):
                    base = file.parents[node.level - 1]
            for alias in node.names:
                path = base
                for part in filter(None, f"{above}.{alias.name}".split(".")):
                    yield (path := path / part)


def _authors_files(bot: Bot, written: Written, results: Path) -> dict[str, Path]:
    """Less those that the bot is known to write."""
    return {
        name: path
        for name, path in files_of(bot, results).items()
        if name not in written.made and name not in written.rewritten
    }


def _is_source(name: str) -> bool:
    """A script's one file is named ".". Editors keep hidden files beside the one that is open."""
    file = PurePosixPath(name.lower())
    known = file.suffix in _SOURCE or file.name in _RECIPES
    return name == "." or (known and not file.name.startswith("."))


def _stamp(path: Path) -> Stamp:
    try:
        status = path.lstat()
    except OSError:
        return ()
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino
