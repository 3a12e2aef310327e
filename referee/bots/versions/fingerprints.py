"""A version is one state of an entry's files, known by their fingerprint."""

import os
from pathlib import Path

from referee.bots import samples
from referee.bots.archives import unpacking
from referee.bots.manifest import Bot
from referee.bots.versions import files
from referee.errors import BadInput


def files_of(bot: Bot, results: Path | None) -> tuple[Path, list[Path]]:
    """Its home, and the files that make it what it is."""
    if bot.kind == "sample":
        home = samples.FOLDER / bot.path
        return home, list(files.walk(home))
    home = Path(bot.copy or bot.path)
    if bot.kind == "inline":
        # Its folder is the tournament's, so only the files that it names are its own.
        named = [home / word for word in (*bot.command, *bot.build)]
        return home, [path.resolve() for path in named if os.path.isfile(path)]
    return home, files.own_files(home, results)


def fingerprint(bot: Bot, results: Path | None) -> str:
    """An archive's is that of the files as they were handed in."""
    if bot.kind == "archive":
        return bot.fingerprint if bot.copy else unpacking.contents(Path(bot.path)).fingerprint
    return files.digest(*files_of(bot, results))


def has_changed(bot: Bot, results: Path) -> bool:
    try:
        return fingerprint(bot, results.resolve()) != bot.fingerprint
    except (files.TooLarge, BadInput):
        return True
