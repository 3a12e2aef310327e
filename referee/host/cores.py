"""Keeps a table on one core, where passing a turn is about four times as quick as between two."""

import os
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def available(proc: Path = Path("/proc/self")) -> int:
    """How many cores we were given. Docker's `--cpus` is a quota, and leaves every core visible."""
    seen = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min([seen, *_quotas(proc)]))


def _quotas(proc: Path) -> Iterator[int]:
    """In whole cores, since a table that overdraws a quota has all the others paused with it."""
    for group in cgroups(proc):
        for files in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):  # v2, and v1
            with suppress(ValueError):  # no such file, or "max"
                quota, period = map(int, " ".join(_text(group / name) for name in files).split())
                if quota > 0:
                    yield quota // period


def cgroups(proc: Path, controller: str = "cpu") -> Iterator[Path]:
    """The folders of our cgroup and of those above it, as far up as is mounted."""
    ours = {}
    for line in _text(proc / "cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            ours["cgroup" if controllers else "cgroup2"] = Path(path)
    for line in _text(proc / "mountinfo").split("\n"):
        mount, _, source = line.partition(" - ")
        if group := ours.get(source.partition(" ")[0]):
            root, point = (Path(_unescaped(field)) for field in mount.split(" ")[3:5])
            if group.is_relative_to(root):
                below = group.relative_to(root)
                yield from (point / folder for folder in (below, *below.parents))


def _unescaped(field: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), field)


def _text(file: Path) -> str:
    try:
        return os.fsdecode(file.read_bytes())
    except OSError:
        return ""


@contextmanager
def one_core() -> Iterator[None]:
    """Pins this thread, and the bots it starts, to a core that no other match has claimed.

    With none free it stays unpinned. A claim is a socket name with no file, which every run on
    the machine shares and which the kernel releases however its owner ends.
    """
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    allowed = os.sched_getaffinity(0)
    # Runs in other containers see none of our claims, so prefer where the kernel has put us.
    here = int(Path("/proc/thread-self/stat").read_bytes().rpartition(b")")[2].split()[36])
    with socket.socket(socket.AF_UNIX) as claim:
        for core in sorted(allowed, key=lambda core: core != here):
            try:
                claim.bind(f"\0referee-core-{core}")
            except OSError:
                continue
            os.sched_setaffinity(0, {core})
            break
        try:
            yield
        finally:
            os.sched_setaffinity(0, allowed)
