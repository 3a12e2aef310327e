"""Reads a requirements.txt. It never reaches pip, which would obey whatever it says."""

import os
import re
from functools import lru_cache
from pathlib import Path

from referee.text_input import decode

MAX_BYTES = 64 * 1024
MAX_PACKAGES = 500
_ARCHIVE = re.compile(r"\.(whl|zip|egg|tar|tgz|tbz|txz|tlz|tar\.(gz|bz2|xz|lz|lzma))$", re.I)
_OURS = re.compile(
    r"""(-e\s*|--editable[\s=]+)?
    ( referee\s*($|[\[(<>=!~@;])                      # by name
    | .*[#&]egg=referee($|[\[&\s]|-\d)                # as pip freeze gives a clone
    | (?![\w.-]+\s*(\[.*\])?\s*@|-)(.*[/\\])?referee  # a folder, clone or file that has our name
      (\.git|-main|-\d[^/\\]*)?[/\\]?(@\S+)?(\[.*\])?$
    )""",
    re.I | re.X,
)
# pip freeze writes this above the folder of an editable install, whatever the folder is called.
_OURS_IS_NEXT = re.compile(r"# Editable .*\(referee==", re.I)
_REMEDY = "give only a package's name and version, as in numpy==2.1.0"


class Unmet(Exception):
    """Why a bot cannot have its requirements, in words for its author."""


def read(folder: Path) -> tuple[str, ...] | None:
    """What applies on this machine, in one spelling and order. None if there is no such file."""
    try:
        names = [name for name in os.listdir(folder) if name.lower() == "requirements.txt"]
    except OSError:
        return None
    if not names:
        return None
    file = folder / max(names)
    # A link could lead to a secret, which a refusal would then quote.
    if file.is_symlink() or not file.is_file():
        raise Unmet("it must be a plain file, not a link or a folder")
    try:
        with file.open("rb") as opened:
            return parse(opened.read(MAX_BYTES + 1))
    except OSError as error:
        raise Unmet(f"it cannot be read: {error.strerror}") from None


@lru_cache(maxsize=256)
def parse(saved: bytes) -> tuple[str, ...]:
    if len(saved) > MAX_BYTES:
        raise Unmet(f"it is past the limit of {MAX_BYTES // 1024} KiB")
    lines = decode(saved).splitlines()
    wanted, begun, above = set(), "", ""
    for number, whole in enumerate([*lines, ""], 1):
        line = begun + re.split(r"(?:^|\s)#", whole, maxsplit=1)[0].strip()
        if line.endswith("\\") and not _is_ours(line, above):
            begun = line[:-1]
            continue
        if line and not _is_ours(line, above):
            try:
                wanted.add(_requirement(line.strip()))
            except Unmet as error:
                raise Unmet(f"line {number}, {line[:80]!r}, {error}") from None
        begun, above = "", whole
    wanted.discard("")
    if len(wanted) > MAX_PACKAGES:
        raise Unmet(f"it is past the limit of {MAX_PACKAGES} packages")
    return tuple(sorted(wanted))


def _is_ours(line: str, above: str) -> bool:
    if line.startswith("-e") and _OURS_IS_NEXT.match(above):
        return True
    return len(line) <= 1000 and bool(_OURS.match(line))  # the pattern is slow on a huge line


def _requirement(line: str) -> str:
    """As pip is to be given it, or "" if it is for another system."""
    if option := re.search(r"(?:^|\s)(--?[a-zA-Z][\w-]{0,30})", line):
        raise Unmet(f"has the pip option {option[1]}; {_REMEDY}")
    head = line.partition(";")[0].strip()
    if re.search(r"[/\\@:]|^\.", head):
        raise Unmet(f"is a URL or a path; {_REMEDY} (pip list --format=freeze does)")
    # Slow to import, and most runs have no requirements.
    from packaging.requirements import Requirement
    from packaging.utils import canonicalize_name

    try:
        found = Requirement(line)
        if found.marker and not found.marker.evaluate():
            return ""
    except (ValueError, KeyError, RecursionError, SyntaxError):
        raise Unmet(f"is not a requirement; {_REMEDY}") from None
    extras = ",".join(sorted({canonicalize_name(extra) for extra in found.extras}))
    if _ARCHIVE.search(found.name) or _ARCHIVE.search(str(found.specifier)):
        raise Unmet(f"names a file; {_REMEDY}")
    return canonicalize_name(found.name) + (f"[{extras}]" if extras else "") + str(found.specifier)
