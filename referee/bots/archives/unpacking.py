"""A bot that was handed in as an archive: what it holds, and unpacking it."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from referee import toml_input
from referee.bots.archives import layout
from referee.bots.archives.dating import set_times
from referee.bots.archives.members import Member, Refused, environments_in, members
from referee.errors import BadInput, CannotContinue

_PROGRAMS = (b"#!", b"\x7fELF")  # a zip from Windows does not say which files can be run


class Contents(NamedTuple):
    top: PurePosixPath  # the wrapping folders
    level: layout.Level  # what is directly in them
    digests: dict[str, bytes]  # of each file, by its path from there
    manifest: bytes  # its `bot.toml`, if any
    left_out: frozenset[PurePosixPath]  # its virtual environments
    requirements: PurePosixPath | None  # a requirements.txt to bring down from above `top`


def contents(archive: Path) -> Contents:
    """Reads and checks all of it, and writes nothing."""
    try:
        status = archive.stat()
    except OSError as error:
        raise BadInput(f"{archive}: {error.strerror}") from None
    return _contents(archive, (status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def unpack(archive: Path, held: Contents, home: Path) -> None:
    """Into a new folder. `held` is what it was found to hold."""
    digests, times = {}, {}
    try:
        _make_folder(home)
        for member in members(archive, held.left_out):
            if member.path == held.requirements:
                name = PurePosixPath("requirements.txt")
            elif member.path.is_relative_to(held.top):
                name = member.path.relative_to(held.top)
            else:
                continue
            if member.chunks is None:
                _make_folder(home / name)
            else:
                digests[str(name)], times[name] = _write(member, home / name), member.modified
        set_times(home, times)
    except Refused as refusal:
        raise BadInput(f"{archive}: the archive {refusal}") from None
    except OSError as error:
        if os.name == "nt" and error.errno == 22:  # a name such as "a?b"
            raise BadInput(f"{archive}: Windows cannot name a file {name}; rename it") from None
        raise CannotContinue(f"cannot unpack {archive} in {home}: {error.strerror}") from None
    if digests != held.digests:
        raise BadInput(f"{archive}: the archive changed while it was being read; try again")


@lru_cache(maxsize=1024)
def _contents(archive: Path, stamp: tuple[int, ...]) -> Contents:
    try:
        return _read(archive, environments_in(archive))
    except Refused as refusal:
        raise BadInput(f"{archive}: the archive {refusal}") from None


def _read(archive: Path, left_out: frozenset[PurePosixPath]) -> Contents:
    digests: dict[PurePosixPath, bytes] = {}
    manifests: dict[PurePosixPath, bytes] = defaultdict(bytes)
    folders: set[PurePosixPath] = set()
    for path, chunks, *_ in members(archive, left_out):
        digest = hashlib.sha256()
        for chunk in chunks or ():
            digest.update(chunk)
            if path.name.lower() == "bot.toml":
                manifests[path] = (manifests[path] + chunk)[: toml_input.MAX_BYTES + 1]
        if chunks is not None:
            digests[path] = digest.digest()
            folders.update(_new_parents(path, folders))
    levels: dict[PurePosixPath, layout.Level] = defaultdict(lambda: layout.Level([], []))
    for path in sorted(digests):
        levels[path.parent].files.append(path.name)
    for path in sorted(folders):
        levels[path.parent].folders.append(path.name)
    top, requirements = layout.place_of_bot(levels.__getitem__, archive)
    own = {str(p.relative_to(top)): d for p, d in digests.items() if p.is_relative_to(top)}
    if requirements:
        own["requirements.txt"] = digests[requirements]
    manifest = manifests[top / (layout.manifest_in(levels[top], archive) or "")]
    return Contents(top, levels[top], own, manifest, left_out, requirements)


def _new_parents(path: PurePosixPath, known: set[PurePosixPath]) -> Iterator[PurePosixPath]:
    while (path := path.parent).parts and path not in known:
        yield path


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir()
        folder.chmod(0o755)  # whatever the umask, since a sandboxed bot may be another user


def _write(member: Member, target: Path) -> bytes:
    _make_folder(target.parent)
    digest, start = hashlib.sha256(), b""
    with target.open("xb") as file:
        for chunk in member.chunks or ():
            start = start or chunk[:4]
            digest.update(chunk)
            file.write(chunk)
    target.chmod(0o755 if member.executable or start.startswith(_PROGRAMS) else 0o644)
    return digest.digest()
