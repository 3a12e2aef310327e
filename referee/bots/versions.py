"""What makes a version of a bot, and where its author's files are now.

A version is known by one digest, of the files that its author handed in and of how they are run.
What the bot's own build or play wrote is no part of it. A version plays from a copy, which
`copies.py` keeps, unless it is an unsandboxed folder or script, which `edits.py` watches instead.
"""

import hashlib
import ntpath
import os
import posixpath
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from referee.bots import files, samples
from referee.bots.archives import unpacking
from referee.bots.manifest import Bot, Version
from referee.bots.references import as_text
from referee.bots.sources import source_in
from referee.errors import BadInput

Listing = dict[str, str]  # a digest of each file, by its path in the bot's folder
_DELETED = ""


class Written(Struct, frozen=True):
    """What an entry's builds and play have done to its folder."""

    made: frozenset[str] = frozenset()
    rewritten: dict[str, tuple[str, str]] = {}  # each file's digest as handed in, and as left


def digest_of(bot: Bot, written: Written, results: Path | None) -> str:
    """Of its author's files as they are now. Raises `files.TooLarge`."""
    return digest_from(bot, listing(replace(bot, copy=""), written, results))


def digest_from(bot: Bot, own: Listing) -> str:
    """Results files hold these, so any change here would make every stored version look edited."""
    sample = bot.path if bot.kind == "sample" else ""
    # A script is the same under any name.
    command = bot.command[:-1] if bot.kind == "script" else bot.command
    recipe: tuple[object, ...] = () if sample else (command, bot.build, bot.wire)
    if bot.language:  # how a built-in one is built and run may change from release to release
        changed = (bot.command, bot.build, bot.wire) if bot.added else ()
        recipe = (bot.language, "" if bot.kind == "script" else bot.source, *changed)
    # A sample's defaults are its play, whether or not the release that stored it declared them.
    params = bot.overrides if sample else dict(bot.params)
    recipe = (*recipe, *sorted(params.items()))
    return hashlib.sha256(msgspec.json.encode([sample, recipe, sorted(own.items())])).hexdigest()


def listing(bot: Bot, written: Written, results: Path | None) -> Listing:
    """The author's files, as they would be had the bot not rewritten them.

    If the bot has a copy, that is read, and must not have been built yet.
    """
    if bot.kind == "sample":  # its files change from release to release, but its play does not
        return {}
    if bot.kind == "archive" and not bot.copy:
        try:
            digests = unpacking.contents(Path(bot.path)).digests
        except BadInput:  # admission gives the reason
            return {}
        return {name: _short(digest) for name, digest in digests.items()}
    if bot.kind == "archive":
        written = Written()  # the entry may once have been a folder
    found = _as_left(bot, written, results)
    for name, (handed_in, left) in written.rewritten.items():
        if found.get(name, _DELETED) == left:
            found[name] = handed_in
    return found


def written_since(
    bot: Bot, before: Listing, written: Written, results: Path, authors: Container[str] = ()
) -> Written:
    """Puts down to the bot all that differs from `before`, but for the `authors` files."""
    now = _as_left(bot, written, results)
    left = {name: now.get(name, _DELETED) for name in before if name not in authors}
    return Written(
        written.made | {name for name in now if name not in before and name not in authors},
        {name: (before[name], left[name]) for name in left if left[name] != before[name]},
    )


def files_of(bot: Bot, results: Path | None) -> dict[str, Path]:
    """All that are its own, in its copy if it has one, by their paths in its folder."""
    if bot.kind == "script" and bot.language and bot.copy:
        return {".": source_in(bot)}
    home = samples.FOLDER / bot.path if bot.kind == "sample" else Path(bot.copy or bot.path)
    if bot.kind != "inline":
        own = files.own_files(home, results and results.resolve())
        return {_name(path, home): path for path in own}
    # Its folder is the tournament's, so only the files that it names are its own.
    folder = Path(bot.path)
    words = (word for word in (*bot.command, *bot.build) if os.path.isfile(folder / word))
    return {
        _name(path, folder): home / path.relative_to(folder) if folder in path.parents else path
        for path in ((folder / word).resolve() for word in words)
    }


def digest_of_file(path: Path) -> str:
    return _short(files.contents(path))


def locate(version: Version, results: Path) -> Bot:
    """It is looked for where it lay relative to the results file, and then at its stored path."""
    bot = version.bot
    if bot.kind == "sample":
        with suppress(BadInput):  # a later release's, which admission will refuse
            return samples.renewed(bot)
        return bot
    moved = replace(bot, path=_moved(bot.path, version.beside, results))
    return moved if _is_there(moved) else bot


def locate_path(stored: str, beside: str, results: Path) -> str:
    """The same for any other file or folder of the project's."""
    moved = _moved(stored, beside, results)
    return moved if os.path.exists(moved) else stored


def _moved(stored: str, beside: str, results: Path) -> str:
    """Where it would be if its whole project had moved with the results."""
    system = posixpath if stored.startswith("/") else ntpath  # the run may have been elsewhere
    if stored and beside:
        with suppress(ValueError):  # on another drive
            steps = system.relpath(stored, beside).split(system.sep)
            return os.path.normpath(results.resolve().parent.joinpath(*steps))
    return stored


def _is_there(bot: Bot) -> bool:
    home = Path(bot.path)
    if bot.kind in ("script", "archive"):
        return os.path.isfile(home)
    if bot.kind == "inline":  # any folder could be its own, but for the files that it names
        return bool(files_of(bot, None))
    main = bot.source or os.path.basename(bot.command[-1])  # it may have no bot.toml
    wanted = ("bot.toml", main.lower())
    return any(file.name.lower() in wanted for file in home.glob("*"))


def _as_left(bot: Bot, written: Written, results: Path | None) -> Listing:
    own = files_of(bot, results).items()
    return {name: digest_of_file(path) for name, path in own if name not in written.made}


def _name(path: Path, home: Path) -> str:
    return as_text(Path(os.path.relpath(path, home)).as_posix())


def _short(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()[:32]
