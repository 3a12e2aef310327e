"""Finds a stored bot again after its project has been moved or copied."""

import ntpath
import os
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath, PureWindowsPath

from msgspec.structs import replace

from referee.bots.manifest import Bot, Version
from referee.bots.versions.fingerprints import has_changed


def locate(version: Version, results: Path) -> Bot:
    """It is looked for where it lay relative to the results file, and then at its stored path."""
    bot = version.bot
    if bot.kind == "sample":
        return bot
    moved = [replace(bot, path=str(path)) for path in _places(bot.path, version.beside, results)]
    found = [one for one in moved if _is_there(one)]
    if not version.beside:  # these are guesses, so the same files count for most
        same = [one for one in found if not has_changed(one, results)]
        found = same or ([] if _is_there(bot) else found)
    return found[0] if found else bot


def locate_path(stored: str, beside: str, results: Path) -> str:
    """The same for any other file or folder of the project's."""
    if not stored or (not beside and os.path.exists(stored)):
        return stored
    return str(next(filter(os.path.exists, _places(stored, beside, results)), stored))


def _places(stored: str, beside: str, results: Path) -> Iterator[Path]:
    folder = results.resolve().parent
    posix = stored.startswith("/")  # the run may have been on another system
    if beside:
        with suppress(ValueError):  # on another drive
            system = posixpath if posix else ntpath
            steps = system.relpath(stored, beside).split(system.sep)
            yield Path(os.path.normpath(folder.joinpath(*steps)))
        return
    # Results usually lie in the project's folder or in one below it.
    parts = (PurePosixPath if posix else PureWindowsPath)(stored).parts
    for start in range(1, len(parts) + 1):
        for project in (folder, folder.parent):
            yield project.joinpath(*parts[start:])


def _is_there(bot: Bot) -> bool:
    home = Path(bot.path)
    if bot.kind in ("script", "archive"):
        return os.path.isfile(home)
    if bot.kind == "inline":  # any folder could be its own, but for the files that it names
        return any(os.path.isfile(home / word) for word in (*bot.command, *bot.build) if word)
    wanted = ("bot.toml", os.path.basename(bot.command[-1]).lower())  # it may have no bot.toml
    return any(file.name.lower() in wanted for file in home.glob("*"))
