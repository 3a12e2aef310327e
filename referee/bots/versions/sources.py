"""Tells the files that an author handed in from those that the bot's build or play wrote.

Only the first kind makes a new version.
"""

import hashlib
import os
from pathlib import Path

import msgspec
from msgspec import Struct

from referee.bots.archives import unpacking
from referee.bots.manifest import Bot
from referee.bots.references import as_text
from referee.bots.versions import files
from referee.bots.versions.fingerprints import files_of
from referee.errors import BadInput

# If one of these changes during play, its author did it. Any other file, the bot may have.
_CODE = {".py", ".js", ".mjs", ".cjs", ".ts", ".c", ".h", ".cc", ".cpp", ".hpp", ".rs", ".go"}
_CODE |= {".java", ".kt", ".cs", ".rb", ".lua", ".pl", ".hs", ".sh", ".toml", ".jar", ".exe", ""}
Listing = dict[str, str]  # a digest of each file, by its path in the bot's folder


class Written(Struct, frozen=True):
    """What an entry's builds and play have done to its folder."""

    made: frozenset[str] = frozenset()
    rewritten: dict[str, tuple[str, str]] = {}  # each file's digest as handed in, and as left


def listing(bot: Bot, written: Written, results: Path) -> Listing:
    """The author's files as they are now, or would be had the bot not rewritten them."""
    if bot.kind == "sample":  # its files change from release to release, but its play does not
        return {}
    if bot.kind == "archive":
        try:
            digests = unpacking.contents(Path(bot.path)).digests
        except BadInput:  # admission gives the reason
            return {}
        return {name: _short(digest) for name, digest in digests.items()}
    found = {}
    for name, digest in _digests(bot, written, results).items():
        handed_in, left = written.rewritten.get(name, ("", ""))
        found[name] = handed_in if digest == left else digest
    return found


def source_of(bot: Bot, own: Listing) -> str:
    """What makes one version differ from another."""
    sample = bot.path if bot.kind == "sample" else ""
    # A script is the same under any name.
    command = bot.command[:-1] if bot.kind == "script" else bot.command
    recipe: tuple[object, ...] = () if sample else (command, bot.build, bot.wire)
    # A sample's defaults are its play, whether or not the release that stored it declared them.
    params = bot.overrides if sample else dict(bot.params)
    recipe = (*recipe, *sorted(params.items()))
    return hashlib.sha256(msgspec.json.encode([sample, recipe, sorted(own.items())])).hexdigest()


def after(
    bot: Bot, before: Listing, written: Written, results: Path, *, play: bool = False
) -> Written:
    """Adds what has been written since `before`, by its build and greeting or by its `play`."""
    if bot.kind in ("sample", "archive"):  # neither runs where its author's files are
        return written
    try:
        now = _digests(bot, written, results)
    except files.TooLarge:
        return written
    rewritten = {
        name: (was, now[name]) for name, was in before.items() if now.get(name, was) != was
    }
    if play:
        edited = {name for name in rewritten if Path(name).suffix.lower() in _CODE}
        if any(written.rewritten.get(name) != rewritten[name] for name in edited):
            return written  # its author was at work, so any of it could be theirs
    return Written(written.made | (now.keys() - before.keys()), rewritten)


def _short(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()[:32]


def _digests(bot: Bot, written: Written, results: Path) -> Listing:
    home, paths = files_of(msgspec.structs.replace(bot, copy=""), results.resolve())
    named = {as_text(Path(os.path.relpath(path, home)).as_posix()): path for path in paths}
    return {
        name: _short(files.contents(path))
        for name, path in named.items()
        if name not in written.made
    }
