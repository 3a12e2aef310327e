"""Keeps a table on one core, where passing a turn is about four times as quick as between two."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def available() -> int:
    """How many cores we were given."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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
