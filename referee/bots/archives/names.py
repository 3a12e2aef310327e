"""What a file that was handed in is, whatever a browser or an editor did to its name."""

import gzip
import os
import re
import sys
import zlib
from importlib.util import find_spec
from pathlib import Path
from typing import IO

from referee.errors import rename_advice

_COPY = r" ?\(\d+\)|[ -]\d+"  # what a browser adds when the name is taken
_ARCHIVE = re.compile(rf"(.*?)\.(?:zip|tgz|tar({_COPY})?\.gz|tar)({_COPY})?", re.I | re.S)
_HIDDEN_TXT = re.compile(r"(.+\.(?:py|toml|js|c|cpp|rs|go|java|sh)|requirements\.txt)\.txt", re.I)
# These are zips too, but nobody packs a bot as one.
_NOT_ARCHIVES = {".docx", ".xlsx", ".pptx", ".odt", ".ods", ".odp", ".pages", ".numbers", ".key"}
_NOT_ARCHIVES |= {".epub", ".jar", ".whl", ".npz", ".pt", ".pth", ".keras", ".py", ".pyz"}


def archive_stem(name: str) -> str | None:
    """None if this is not an archive's name. A browser's number stays, to tell copies apart."""
    found = _ARCHIVE.fullmatch(name)
    return "".join(found.groups("")) if found else None


def is_archive(path: Path) -> bool:
    if archive_stem(path.name) is not None:
        return not os.path.isdir(path)
    if not os.path.isfile(path):  # opening a named pipe would hang
        return False
    try:
        with path.open("rb") as file:
            return _is_packed(path.name, file)
    except OSError:
        return False


def hidden_txt(name: str) -> str:
    """How to mend a name that an editor ended with .txt, or "" for any other name."""
    return rename_advice(name) if _HIDDEN_TXT.fullmatch(name) else ""


def stored_name(label: str, contents: IO[bytes]) -> str:
    """For an upload to the site. A script keeps its own name if it can, for its tracebacks."""
    if archive_stem(label) is not None or _is_packed(label, contents):
        return "bot.tar.gz" if re.search(r"\.t(ar|gz)", label, re.I) else "bot.zip"
    letters = re.UNICODE if sys.getfilesystemencoding() == "utf-8" else re.ASCII
    plain = re.fullmatch(r"\w[\w ().+-]{0,59}", label, letters)
    if hidden_txt(label):
        return label if plain else "bot.py.txt"
    if not label.lower().endswith(".py"):
        return "bot"
    return label if plain and not _is_module(label[:-3]) else "bot.py"


def _is_module(name: str) -> bool:
    """A script named random.py would stand in for Python's own."""
    known = name in sys.stdlib_module_names or name in sys.modules
    return known or (name.isidentifier() and find_spec(name) is not None)


def _is_packed(name: str, file: IO[bytes]) -> bool:
    if Path(name).suffix.lower() in _NOT_ARCHIVES:
        return False
    place = file.tell()
    try:
        if (start := file.read(262)).startswith(b"\x1f\x8b"):
            file.seek(place)
            start = gzip.GzipFile(fileobj=file, mode="rb").read(262)
        return start.startswith(b"PK\3\4") or start[257:] == b"ustar"
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return False
    finally:
        file.seek(place)
