"""Whether this machine has the open files and the memory for many matches at once."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from referee.errors import BadInput
from referee.host.cores import cgroups

_FILES_A_MATCH = 3  # a worker's pipe, and the two ends by which each sees the other die
_SPARE_FILES = 128  # a forked worker has all of ours, and then those of its own table
_WORKER_MB = 20  # with its watchdog
_SMALL_BOT_MB = 10
SPARE_MB = 256
# The files that hold a cgroup's limit, and the key for its memory that is no cache: v2, and v1.
_CGROUP_MEMORY = (("memory.max", "anon"), ("memory.limit_in_bytes", "total_rss"))


def require(matches: int, seats: int) -> None:
    """Raises our limit on open files, if that is needed and is enough."""
    _require_files(matches)
    each, free = _WORKER_MB + seats * _SMALL_BOT_MB, free_mb()
    if (needed := matches * each + SPARE_MB) > free:
        raise BadInput(
            f"a concurrency of {matches} needs at least {needed:,} MB of memory, and {free:,} MB "
            f"is free. {_advice((free - SPARE_MB) // each)}, or free some memory."
        )


def free_mb(proc: Path = Path("/proc/self")) -> int:
    import psutil

    return max(0, min([int(psutil.virtual_memory().available), *_left_in_cgroups(proc)])) >> 20


def _left_in_cgroups(proc: Path) -> Iterator[int]:
    for group in cgroups(proc, "memory"):
        for limit, key in _CGROUP_MEMORY:
            with suppress(OSError, ValueError):  # no such file, or "max"
                words = (group / "memory.stat").read_text().split()
                yield int((group / limit).read_text()) - int(words[words.index(key) + 1])


def _require_files(matches: int) -> None:
    if sys.platform == "win32":
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if not 0 <= soft < (needed := matches * _FILES_A_MATCH + _SPARE_FILES):
        return
    try:
        resource.setrlimit(resource.RLIMIT_NOFILE, (needed, hard))
    except (ValueError, OSError):
        most = hard if 0 <= hard < needed else soft
        raise BadInput(
            f"a concurrency of {matches} needs {needed:,} open files, and the limit is {most:,}. "
            f"{_advice((most - _SPARE_FILES) // _FILES_A_MATCH)}, or raise `ulimit -Hn`."
        ) from None


def _advice(fitting: int) -> str:
    return f"Pass --concurrency {fitting}" if fitting > 0 else "Play without concurrency"
