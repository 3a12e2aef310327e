"""Part of `to_4`: versions, which had a `fingerprint` of all their files and a `source`.

The source is today's digest. It is worked out anew only where it was missing or covered other
files, and only if the fingerprint shows that the files are still those that played.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath, PureWindowsPath

import msgspec
from msgspec.structs import replace

from referee.bots import copies, files, folders
from referee.bots.archives import unpacking
from referee.bots.archives.members import Refused, environments_in, members
from referee.bots.likeness import likeness_of
from referee.bots.manifest import Bot, Version
from referee.bots.references import as_text
from referee.bots.versions import Written, digest_of, locate
from referee.errors import BadInput
from referee.store.migrations.hidden_folder import hidden_beside, is_hidden
from referee.store.migrations.inbox import OldSite
from referee.store.migrations.rows import Json, Rows
from referee.store.schema import as_json

# These begin the fingerprints of format 1's samples, as a folder and as one script.
_FIRST_SAMPLES = {
    "dump": ("f186bcc8f6be0f1b", "87d50566b3172b4b"),
    "keeper": ("ac1938554859735b", "df123d8b2c9b7574"),
    "random": ("894c3f13c7160452", "e3b8e861c2e2c7ea"),
    "search": ("971bebdd9277ffd7", "6967257b1592089f"),
    "tracker": ("fd7d936d201792f0", "9bd2b2e65fc24e2e"),
}
_UNREADABLE = OSError, BadInput, Refused, files.TooLarge


@dataclass(frozen=True)
class OldVersion:
    stored_bot: Json  # as the earlier release had it
    bot: Bot
    beside: str
    is_upload: bool = False
    upload: int | None = None  # None too if its entrant was forgotten


class OldBots:
    def __init__(self, results: Path, old: Rows, site: OldSite, folder: Path) -> None:
        """`folder` is where the uploads' paths are to lead."""
        self._results, self._site, self._folder = results.resolve(), site, folder
        self.beside = as_text(self._results.parent)
        self._uploads = {one["file"]: one["id"] for one in site.uploads}
        self._taken_in: list[OldVersion] = []
        self.versions = {
            (one["entry"], one["number"]): self._converted(one)
            for one in (row["version"] for row in old["versions"])
        }
        self.has_uploads = any(one.is_upload for one in self.versions.values())

    def rows(self) -> list[tuple[object, ...]]:
        return [
            (*key, as_json(Version(*key, replace(one.bot, name=""), one.beside)))
            for key, one in self.versions.items()
        ]

    def first_ones(self) -> list[Json]:
        """Those of round 1 in a file that began as format 1, where they are now."""
        first = (one for (_, number), one in sorted(self.versions.items()) if number == 1)
        return [one.stored_bot | {"path": one.bot.path} for one in first if not one.is_upload]

    def checked(self, upload: Json) -> Bot | None:
        """An accepted upload as its check left it, if the release that accepted it noted that."""
        if record := self._site.check_of(upload):
            self._taken_in.append(self._converted(record))
            return self._taken_in[-1].bot
        return None

    def move_copies(self) -> None:
        """A copy that is lost on the way is only built again."""
        hidden = hidden_beside(self._results)
        for one in (*self.versions.values(), *self._taken_in):
            key = f"{one.bot.name}\0{one.stored_bot.get('fingerprint', '')}"
            old = hidden / "copies" / hashlib.sha256(key.encode()).hexdigest()[:24]
            new = copies.place_of(one.bot, self._results)
            whole = os.path.exists(old / "admitted" if one.bot.kind == "archive" else old)
            # The same files may lie there under several names, of which any will do.
            held = sorted({*old.iterdir()} - {old / "admitted"}) if whole else []
            if held and not os.path.exists(new):
                if not os.path.lexists(old / "files"):
                    held[0].rename(old / "files")
                (old / copies.BUILT).touch()
                files.make_private_folder(self._results)
                new.parent.mkdir(exist_ok=True)
                old.rename(new)
        for rest in ("copies", "holds"):
            folders.remove(hidden / rest)
        with suppress(OSError):
            hidden.rmdir()

    def found(self, stored: str) -> str:
        """A path that format 1 stored, where it is now."""
        places = [] if os.path.exists(stored) else self._guesses(stored)
        return as_text(next(filter(os.path.exists, places), stored))

    def _converted(self, version: Json) -> OldVersion:
        stored, beside = version["bot"], version.get("beside", "")
        bot = replace(msgspec.convert(stored, Bot), digest=version.get("source", ""), copy="")
        fingerprint, parts = stored.get("fingerprint", ""), _parts_of(bot.path)
        if any(map(is_hidden, parts[-5:-4])):
            file = "/".join(parts[-3:])
            there = self._site.folder and replace(bot, path=str(self._site.folder / file))
            digest = there and self._without_environment(there, fingerprint)
            bot = replace(bot, path=as_text(self._folder / file), digest=digest or bot.digest)
            return OldVersion(stored, bot, self.beside, True, self._uploads.get(file))
        if not bot.path:  # in a public copy, or a person
            return OldVersion(stored, bot, beside)
        if not beside:
            bot, beside = self._guessed(bot, fingerprint), self.beside
        there = locate(Version(0, 0, bot, beside), self._results)
        if not bot.likeness:
            bot = replace(bot, likeness=self._likeness(there, fingerprint))
        if bot.digest:
            bot = replace(bot, digest=self._without_environment(there, fingerprint) or bot.digest)
        elif bot.kind == "sample" or self._has(there, fingerprint):
            bot = replace(bot, digest=digest_of(there, Written(), self._results))
        else:  # no files will ever be found to have this digest
            bot = replace(bot, digest=fingerprint)
        return OldVersion(stored, bot, beside)

    def _guessed(self, bot: Bot, fingerprint: str) -> Bot:
        """Format 1 did not note where the results lay, so the same files count for most."""
        if bot.kind == "sample":
            return bot
        moved = [replace(bot, path=as_text(path)) for path in self._guesses(bot.path)]
        found = [one for one in moved if _is_there(one)]
        same = [one for one in found if self._has(one, fingerprint)]
        return next(iter(same or ([] if _is_there(bot) else found)), bot)

    def _guesses(self, stored: str) -> Iterator[Path]:
        """Results usually lie in the project's folder or in one below it."""
        parts, folder = _parts_of(stored), self._results.parent
        for start in range(1, len(parts) + 1):
            for project in (folder, folder.parent):
                yield project.joinpath(*parts[start:])

    def _likeness(self, bot: Bot, fingerprint: str) -> str:
        if bot.kind == "sample":
            return f"sample:{bot.path}"
        for name, starts in _FIRST_SAMPLES.items():
            if fingerprint.startswith(starts):
                return f"sample:{name}"
        if self._has(bot, fingerprint):
            return likeness_of(bot, Written(), self._results)
        return "" if bot.kind == "inline" else fingerprint  # which may be of no files at all

    def _has(self, bot: Bot, fingerprint: str) -> bool:
        """Whether its files are those of a fingerprint."""
        home, whole = Path(bot.path), hashlib.sha256()
        with suppress(*_UNREADABLE):
            if bot.kind == "archive":
                return _fingerprint_of_archive(home) == fingerprint
            if bot.kind == "inline":
                named = [home / word for word in (*bot.command, *bot.build)]
                paths = [path.resolve() for path in named if os.path.isfile(path)]
            else:
                paths = files.own_files(home, self._results)
            for path in paths:
                name = os.path.relpath(path, home).replace(os.sep, "/")
                whole.update(os.fsencode(name) + b"\0" + files.contents(path))
            return whole.hexdigest() == fingerprint
        return False

    def _without_environment(self, bot: Bot, fingerprint: str) -> str:
        """The digest of an archive whose virtual environment used to count as its author's."""
        with suppress(*_UNREADABLE):
            packed = bot.kind == "archive" and environments_in(Path(bot.path))
            if packed and self._has(bot, fingerprint):
                return digest_of(bot, Written(), self._results)
        return ""


def _fingerprint_of_archive(archive: Path) -> str:
    held, digests = unpacking.contents(archive), {}
    for path, chunks, *_ in members(archive):
        if chunks is not None and path.is_relative_to(held.top):
            digest = hashlib.sha256()
            for chunk in chunks:
                digest.update(chunk)
            digests[str(path.relative_to(held.top))] = digest.digest()
    named = (name.encode() + b"\0" + one for name, one in sorted((digests | held.digests).items()))
    return hashlib.sha256(b"archive\0" + b"".join(named)).hexdigest()


def _parts_of(stored: str) -> tuple[str, ...]:
    """The run may have been on another system."""
    return (PurePosixPath if stored.startswith("/") else PureWindowsPath)(stored).parts


def _is_there(bot: Bot) -> bool:
    home = Path(bot.path)
    if bot.kind in ("script", "archive"):
        return os.path.isfile(home)
    if bot.kind == "inline":  # any folder could be its own, but for the files that it names
        return any(os.path.isfile(home / word) for word in (*bot.command, *bot.build) if word)
    return any(file.name.lower() == "bot.toml" for file in home.glob("*"))
