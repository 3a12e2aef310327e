"""Gives unpacked files their times, by which a tool such as `make` decides what to build.

An archive's times are its author's claim, and a zip's are good only to two seconds. So whatever
looks like a build's product is made older than every source, and is therefore built again.
"""

import os
import re
import time
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

_EARLIEST = 315_705_600  # early in 1980, since a zip or a jar can hold nothing before that year
_STEP = 2  # seconds, which every file system can tell apart
# ELF, an archive of objects, a Java class, and Mach-O. The others are known by their names.
_MACHINE_CODE = (b"\x7fELF", b"!<arch>", b"\xca\xfe\xba\xbe", b"\xcf\xfa\xed\xfe")
_COMPILED = {".o", ".obj", ".exe", ".dll", ".class", ".hi", ".gch", ".wasm", ".pyc"}
_OUTPUT_FOLDERS = {"target", "build", "classes", "dist", "out", "obj"}
# What these hold was fetched, and a sandboxed build could not fetch it again.
_LIBRARY_FOLDERS = {"lib", "libs", "vendor", "node_modules"}
_MAKEFILES = {"makefile", "gnumakefile"}
_MOST_MAKEFILES, _MAKEFILE_BYTES = 20, 100_000
_RULE_WITH_RECIPE = re.compile(r"^([^\s:=#][^\n:=#]*+):(?!:?=)[^\n;]*+(?:;|\n\t)", re.M)


def set_times(home: Path, claimed: dict[PurePosixPath, int]) -> None:
    """`claimed` has the archive's time for each file, by its path in `home`."""
    times = _in_the_past(claimed)
    oldest = min(times.values(), default=_EARLIEST)
    names = {*times, *(folder for name in times for folder in name.parents[:-1])}
    targets = names.intersection(_make_targets(home, times))
    for name in names:
        if name in times and _is_compiled(home, name):
            when = oldest - 2 * _STEP  # its source may itself lie in an output folder
        elif _is_output(name, targets):
            when = oldest - _STEP
        elif name in times:
            when = times[name]
        else:
            continue
        os.utime(home / name, (when, when))


def _in_the_past(claimed: dict[PurePosixPath, int]) -> dict[PurePosixPath, int]:
    """A zip has no time zone, so its times may lie ahead. Those move back, and keep their order."""
    moved, latest = {}, int(time.time()) - _STEP
    for when in sorted({*claimed.values()}, reverse=True):
        moved[when] = max(min(when, latest), _EARLIEST)
        latest = moved[when] - 1
    return {name: moved[when] for name, when in claimed.items()}


def _is_compiled(home: Path, name: PurePosixPath) -> bool:
    if name.suffix.lower() == ".jar":
        return _LIBRARY_FOLDERS.isdisjoint(name.parts)
    with (home / name).open("rb") as file:
        return name.suffix.lower() in _COMPILED or file.read(8).startswith(_MACHINE_CODE)


def _is_output(name: PurePosixPath, targets: set[PurePosixPath]) -> bool:
    made = name in targets or not _OUTPUT_FOLDERS.isdisjoint(name.parts)
    return made and _LIBRARY_FOLDERS.isdisjoint(name.parts[:1])


def _make_targets(home: Path, names: Iterable[PurePosixPath]) -> Iterator[PurePosixPath]:
    """Those that a makefile names outright, such as a generated script or a stamp."""
    makefiles = (name for name in names if name.name.lower() in _MAKEFILES)
    for name in sorted(makefiles, key=lambda name: len(name.parts))[:_MOST_MAKEFILES]:
        with (home / name).open(encoding="utf-8", errors="replace") as file:
            rules = _RULE_WITH_RECIPE.findall(file.read(_MAKEFILE_BYTES).replace("\\\n", " "))
        yield from (name.parent / word for word in {*" ".join(rules).split()})
