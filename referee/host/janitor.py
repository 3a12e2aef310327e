"""Sees to it that no bot outlives the process that started it, even after SIGKILL.

The janitor is a small process in a session of its own. It is told of each family as it starts
and ends, over a pipe. When the pipe closes, it kills whichever families are left.
"""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from referee.host.family import Family

# It imports nothing until there is work to do, so that starting it costs next to nothing.
_PROGRAM = """
import sys
left = {}
for line in sys.stdin:
    tag, leader = line.split()
    left[tag] = leader
    if leader == "ended":
        del left[tag]
if left:
    import site
    site.main()
    sys.path.insert(0, sys.argv[1])
    from referee.host.family import new_family
    for tag, leader in left.items():
        family = new_family(tag, started=True)
        family.leader = int(leader)
        family.kill()
"""

_lock = threading.Lock()
_janitors: dict[int, "subprocess.Popen[bytes]"] = {}  # by owner, since a fork needs its own
_families: set[Family] = set()


def watch(family: Family) -> None:
    """Call this before the leader starts, and again once its id is known."""
    _families.add(family)
    _tell(f"{family.tag} {family.leader}\n")


def forget(family: Family) -> None:
    _families.discard(family)
    _tell(f"{family.tag} ended\n")


def kill_all() -> None:
    """For a process that is about to exit."""
    for family in list(_families):
        family.kill()


def _tell(line: str) -> None:
    with _lock:
        janitor = _janitors.get(os.getpid())
        if janitor is None or janitor.poll() is not None:
            janitor = _janitors[os.getpid()] = subprocess.Popen(
                [sys.executable, "-ISc", _PROGRAM, str(Path(__file__).parents[2])],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        assert janitor.stdin
        with suppress(BrokenPipeError):
            janitor.stdin.write(line.encode())
