"""Reads a zip or a tar as one series of members, and refuses any that is unsafe to write out."""

import calendar
import gzip
import io
import re
import shlex
import stat
import struct
import tarfile
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any, Literal, NamedTuple

from referee.bots.archives.layout import environments, is_ignored
from referee.bots.archives.names import packing_of
from referee.bots.files import MAX_DEPTH, is_private

MAX_BYTES = 256 * 1024**2
MAX_FILES = 20_000
_MAX_IGNORED = 100_000
_MAX_WITH_ENVIRONMENT = 2 * 1024**3  # a tar must be read through, even where it is left out
_MAX_INDEX_BYTES = 16 * 1024**2
_MAX_NAME_BYTES, _MAX_PATH_BYTES = 255, 1000
_CHUNK = 1024**2
_ENCRYPTED, _UTF8 = 0x1, 0x800  # among a zip member's flags
_UNICODE_PATH = 0x7075  # among its extra fields
_TOO_BIG = "unpacks past the limit of 256 MiB"
_TOO_MANY = f"holds more than the limit of {MAX_FILES:,} files"
_LEAVE_OUT = "leave out what the bot does not need"
_TORN = "is damaged or cut short, or is no zip or tar.gz; pack it again, and hand that in"
_BULKY = dict.fromkeys(
    ["target", "build", "dist", "dist-newstyle", ".stack-work", ".gradle", "obj"],
    "which a build makes; leave that folder out",
)
_BULKY |= dict.fromkeys([".git", ".venv", "venv"], "which is never used; leave that folder out")
_BULKY["node_modules"] = "so keep only the packages that the bot needs"
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError)
# What the two libraries raise at a header that makes no sense.
_NONSENSE = (ValueError, OverflowError, IndexError, NotImplementedError, RecursionError)


class Refused(Exception):
    """Its text goes on from "the archive"."""


class _PastLimit(Refused):
    """Leaving something out would mend it."""


class Member(NamedTuple):
    path: PurePosixPath
    chunks: Iterator[bytes] | None  # None for a folder. To be read before the next member
    executable: bool
    modified: int  # in seconds, as the archive claims


class _Raw(NamedTuple):
    name: str
    kind: Literal["file", "folder", "link", "device"]
    size: int
    mode: int
    modified: int
    open: Callable[[], Any]
    leads_to: Callable[[], str] | None  # for a symbolic link


def environments_in(archive: Path) -> frozenset[PurePosixPath]:
    listed = _checked(_raw_members(archive, _MAX_WITH_ENVIRONMENT))
    with _advising(archive, frozenset()):
        return environments(_path_of(raw.name) for raw in islice(listed, MAX_FILES + _MAX_IGNORED))


def members(archive: Path, left_out: frozenset[PurePosixPath] = frozenset()) -> Iterator[Member]:
    """All but those that are ignored, or are in what is to be left out."""
    with _advising(archive, left_out):
        yield from _members(archive, left_out)


@contextmanager
def _advising(archive: Path, left_out: frozenset[PurePosixPath]) -> Iterator[None]:
    try:
        yield
    except _PastLimit as refusal:
        raise Refused(f"{refusal}; {what_to_leave_out(archive, left_out)}") from None


def what_to_leave_out(archive: Path, left_out: frozenset[PurePosixPath] = frozenset()) -> str:
    """Advice for one that is too large. It names the folder that holds most of it, if any does."""
    sizes, total = Counter[PurePosixPath](), 0
    with suppress(Refused):  # what was listed until then is enough to go by
        listed = _checked(_raw_members(archive, _MAX_WITH_ENVIRONMENT if left_out else MAX_BYTES))
        for raw in islice(listed, MAX_FILES + _MAX_IGNORED):
            path = _path_of(raw.name)
            if left_out.isdisjoint(path.parents):
                weight = raw.size + tarfile.BLOCKSIZE  # so that a swarm of small files counts
                total += weight
                folders = (one for one in reversed(path.parents) if one.name in _BULKY)
                sizes[next(folders, path)] += weight
    for path, size in sizes.most_common(1):
        if path.name in _BULKY and size > total / 2:
            return f"most of it is {_shown(path, '/')}, {_BULKY[path.name]}"
        if size > total / 2:
            return f"most of it is {_shown(path)}; {_LEAVE_OUT}"
    return _LEAVE_OUT


def _members(archive: Path, left_out: frozenset[PurePosixPath]) -> Iterator[Member]:
    tree, size = _Tree(), 0
    most = _MAX_WITH_ENVIRONMENT if left_out else MAX_BYTES
    for count, raw in enumerate(_checked(_raw_members(archive, most))):
        path = _path_of(raw.name)
        if count > MAX_FILES + _MAX_IGNORED:
            raise _PastLimit(_TOO_MANY)
        if any(map(is_ignored, path.parts)) or (raw.kind == "folder" and not path.parts):
            continue
        if any(map(is_private, path.parts if raw.kind == "folder" else path.parent.parts)):
            continue
        if left_out and not left_out.isdisjoint((path, *path.parents)):
            continue
        if raw.leads_to and path.parent.parts[-2:] == ("node_modules", ".bin"):
            tree.add(path, False)
            yield Member(path, _checked(_launcher(raw.leads_to)), True, raw.modified)
            continue
        if raw.kind in ("link", "device"):
            raise Refused(f"holds a {raw.kind}, {_shown(path)}; pack only real files and folders")
        if not path.parts or raw.size < 0:
            raise Refused(_TORN)
        # Neither library gives more bytes than a member claims, so a lie can only be too high.
        if (size := size + raw.size) > MAX_BYTES:
            raise _PastLimit(_TOO_BIG)
        tree.add(path, raw.kind == "folder")
        chunks = _checked(_chunks(raw)) if raw.kind == "file" else None
        yield Member(path, chunks, bool(raw.mode & 0o100), raw.modified)


def _launcher(leads_to: Callable[[], str]) -> Iterator[bytes]:
    """No link is ever written out, so each of npm's becomes a script that does the same."""
    target = shlex.quote(leads_to()[:_MAX_PATH_BYTES])
    yield f'#!/bin/sh\nexec "$(dirname "$0")"/{target} "$@"\n'.encode(errors="replace")


def _checked(reading: Iterator[Any]) -> Iterator[Any]:
    try:
        yield from reading
    except (*_DAMAGE, *_NONSENSE):
        raise Refused(_TORN) from None
    except OSError as error:  # a damaged index can also send a seek before the start
        raise Refused(f"cannot be read: {error.strerror}; hand it in again") from None


def _chunks(raw: _Raw) -> Iterator[bytes]:
    left = raw.size
    with raw.open() as file:
        while chunk := file.read(_CHUNK):
            left -= len(chunk)
            yield chunk
    if left:
        raise Refused(_TORN)


def _raw_members(archive: Path, most: int) -> Iterator[_Raw]:
    if not archive.is_file():  # opening a named pipe would hang
        raise Refused("is not a file" if archive.exists() else "is gone")
    with archive.open("rb") as file:
        match packing_of(file):
            case "zip":
                yield from _zip_members(file)
            case "tar":
                yield from _tar_members(file, most)
            case "tar.gz":
                yield from _tar_members(gzip.GzipFile(fileobj=file), most)
            case None:
                raise Refused(_TORN)


def _zip_members(file: IO[bytes]) -> Iterator[_Raw]:
    with zipfile.ZipFile(_Wary(file)) as archive:
        for info in archive.infolist():
            if info.flag_bits & _ENCRYPTED:
                raise Refused("is encrypted; zip it again with no password")
            # The others are unpacked with no bound on memory, if at all.
            if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise Refused("is compressed in an unusual way; zip it again with plain Deflate")
            name, mode = _zipped_name(info), info.external_attr >> 16
            kind: Any = "folder" if name.endswith(("/", "\\")) or stat.S_ISDIR(mode) else "file"
            kind = "link" if stat.S_ISLNK(mode) else kind
            leads_to = partial(_zipped_link, archive, info) if kind == "link" else None
            opener = partial(archive.open, info)
            yield _Raw(name, kind, info.file_size, mode, _zipped_time(info), opener, leads_to)


def _zipped_name(info: zipfile.ZipInfo) -> str:
    """Some programs write it in the local code page, and again as UTF-8 in an extra field."""
    if info.flag_bits & _UTF8:
        return info.orig_filename
    written, extra = info.orig_filename.encode("cp437"), io.BytesIO(info.extra)
    # The checksum differs if a program that does not know the field has since renamed the file.
    start = struct.pack("<BL", 1, zlib.crc32(written))
    while len(header := extra.read(4)) == 4:
        kind, size = struct.unpack("<HH", header)
        field = extra.read(size)
        if kind == _UNICODE_PATH and field.startswith(start):
            return _decoded(field.removeprefix(start) or written)
    return _decoded(written)


def _zipped_link(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> str:
    with archive.open(info) as file:
        return _decoded(file.read(_MAX_PATH_BYTES))


def _zipped_time(info: zipfile.ZipInfo) -> int:
    """A zip does not say in which zone its times are, and may hold no date at all."""
    with suppress(ValueError):
        return calendar.timegm(info.date_time)
    return 0


def _tar_members(file: Any, most: int) -> Iterator[_Raw]:
    wary = _Wary(file, most + 4 * _MAX_INDEX_BYTES)
    with tarfile.open(fileobj=wary, mode="r:", encoding="utf-8") as archive:
        for info in archive:
            kind: Any = "link" if info.issym() or info.islnk() else "device"
            kind = "file" if info.isfile() else "folder" if info.isdir() else kind
            name = _decoded(info.name.encode(errors="surrogateescape"))
            leads_to = partial(str, info.linkname) if info.issym() else None
            opener = partial(archive.extractfile, info)
            yield _Raw(name, kind, info.size, info.mode, int(info.mtime), opener, leads_to)
        # `tarfile` stops quietly at a torn header, and short of gzip's checksum.
        wary.seek(archive.offset)
        if wary.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise Refused(_TORN)
        while wary.read(_CHUNK):
            pass


class _Wary(io.BufferedIOBase):
    """Both libraries read an index or a header in one piece, however long it claims to be."""

    def __init__(self, file: IO[bytes], end: int | None = None) -> None:
        self._file, self._end = file, end

    def read(self, size: int | None = -1) -> bytes:
        if size is not None and size > _MAX_INDEX_BYTES:
            raise _PastLimit(_TOO_MANY)
        self._reach(self.tell())
        return self._file.read(_MAX_INDEX_BYTES if size is None or size < 0 else size)

    def seek(self, offset: int, whence: int = 0) -> int:
        self._reach(offset)
        return self._file.seek(offset, whence)

    def tell(self) -> int:
        return self._file.tell()

    def seekable(self) -> bool:
        return True

    def _reach(self, offset: int) -> None:
        if self._end is not None and offset > self._end:
            raise _PastLimit(_TOO_BIG)


def _decoded(name: bytes) -> str:
    """macOS writes UTF-8 without saying so, and Windows its old code page."""
    with suppress(UnicodeDecodeError):
        return name.decode()
    return name.decode("cp437")


def _path_of(name: str) -> PurePosixPath:
    # macOS keeps an accent apart from its letter, and whoever types the name does not.
    path = PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/"))
    if len(str(path).encode()) > _MAX_PATH_BYTES or any(
        len(part.encode()) > _MAX_NAME_BYTES or "\0" in part for part in path.parts
    ):
        raise Refused(f"holds a name that is too long or is not text, {_shown(path)}; rename it")
    # Windows takes "C:" for a drive, and drops the spaces after "..".
    if path.is_absolute() or any(re.fullmatch(r"[. ]+|[A-Za-z]:.*", p) for p in path.parts):
        raise Refused(f"holds {_shown(path)}, which is outside its folder; pack it from inside")
    if len(path.parts) > MAX_DEPTH:
        raise Refused(f"has folders nested past the limit of {MAX_DEPTH}; flatten them")
    return path


class _Tree:
    """Refuses names that would be one file on Windows or macOS."""

    def __init__(self) -> None:
        self._seen: dict[str, tuple[PurePosixPath, bool]] = {}

    def add(self, path: PurePosixPath, folder: bool) -> None:
        while path.parts:
            key = str(path).casefold()
            if key in self._seen:
                other, was_folder = self._seen[key]
                if other == path and folder and was_folder:
                    return
                both = "twice" if other == path else f"and also {_shown(other)}"
                raise Refused(f"holds {_shown(path)} {both}; rename or remove one")
            self._seen[key] = path, folder
            if len(self._seen) > MAX_FILES:
                raise _PastLimit(_TOO_MANY)
            path, folder = path.parent, True


def _shown(path: PurePosixPath, ending: str = "") -> str:
    return repr(str(path)[:100] + ending)
