"""What a file that was handed in is, whatever a browser or an editor did to its name."""

import gzip
import os
import re
import sys
import zlib
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Literal

from referee.errors import rename_advice

_COPY = r" ?\(\d+\)|[ -]\d+"  # what a browser adds when the name is taken
_ARCHIVE = re.compile(rf"(.*?)\.(?:zip|tgz|tar({_COPY})?\.gz|tar)({_COPY})?", re.I | re.S)
_HIDDEN_TXT = re.compile(
    r"(.+\.(?:py|toml|js|c|cpp|cc|cs|rb|hs|rs|go|java|sh)|requirements\.txt)\.txt", re.I
)
# These are zips too, but nobody packs a bot as one.
_NOT_ARCHIVES = {".docx", ".xlsx", ".pptx", ".odt", ".ods", ".odp", ".pages", ".numbers", ".key"}
_NOT_ARCHIVES |= {".epub", ".jar", ".whl", ".npz", ".pt", ".pth", ".keras", ".py", ".pyz"}
_TAR_MARK = slice(257, 262)


def archive_stem(name: str) -> str | None:
    """None if this is not an archive's name. A browser's number stays, to tell copies apart."""
    found = _ARCHIVE.fullmatch(name)
    return "".join(found.groups("")) if found else None


def packing_of(file: IO[bytes]) -> Literal["zip", "tar", "tar.gz"] | None:
    """By its first bytes, since a browser may unzip a tar.gz and leave it its name."""
    place = file.tell()
    try:
        start = file.read(_TAR_MARK.stop)
        if start.startswith((b"PK\3\4", b"PK\5\6")):  # the second is that of an empty one
            return "zip"
        if not start.startswith(b"\x1f\x8b"):
            return "tar" if start[_TAR_MARK] == b"ustar" else None
        file.seek(place)
        start = gzip.GzipFile(fileobj=file, mode="rb").read(_TAR_MARK.stop)
        return "tar.gz" if start[_TAR_MARK] == b"ustar" else None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return None
    finally:
        file.seek(place)


def is_archive(path: Path) -> bool:
    if os.path.isfile(path):  # opening a named pipe would hang
        with suppress(OSError), path.open("rb") as file:
            return _is_handed_in_packed(path.name, file)
    return archive_stem(path.name) is not None and not os.path.isdir(path)


def hidden_txt(name: str) -> str:
    """How to mend a name that an editor ended with .txt, or "" for any other name."""
    return rename_advice(name) if _HIDDEN_TXT.fullmatch(name) else ""


def stored_name(label: str, contents: IO[bytes]) -> str:
    """For an upload to the site. A script keeps its own name if it can, for its tracebacks."""
    if _is_handed_in_packed(label, contents):
        return "bot.tar.gz" if packing_of(contents) in ("tar", "tar.gz") else "bot.zip"
    letters = re.UNICODE if sys.getfilesystemencoding() == "utf-8" else re.ASCII
    plain = re.fullmatch(r"\w[\w ().+-]{0,59}", label, letters)
    if hidden_txt(label):
        return label if plain else "bot.py.txt"
    if label.lower() == "bot.toml":  # which would make its folder the bot
        return "bot"
    if not label.lower().endswith(".py"):
        extension = re.search(r"\.[\w+-]{1,20}\Z", label, re.ASCII)
        return label if plain else "bot" + (extension[0] if extension else "")
    return label if plain and not _is_module(label[:-3]) else "bot.py"


def _is_module(name: str) -> bool:
    """A script named random.py would stand in for Python's own."""
    known = name in sys.stdlib_module_names or name in sys.modules
    return known or (name.isidentifier() and find_spec(name) is not None)


def _is_handed_in_packed(name: str, file: IO[bytes]) -> bool:
    """One that only has an archive's name counts too, so that its author hears it is damaged."""
    if archive_stem(name) is not None:
        return True
    return Path(name).suffix.lower() not in _NOT_ARCHIVES and packing_of(file) is not None
