"""Sees to it that no bot outlives the process that started it, even after SIGKILL.

The watchdog is a small process in a session of its own. It is told of each tree as it starts
and ends, over a pipe. When the pipe closes, it kills whichever trees are left.
"""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from referee.host.process_tree import ProcessTree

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
    from referee.host.process_tree import new_tree
    for tag, leader in left.items():
        tree = new_tree(tag, started=True)
        tree.leader = int(leader)
        tree.kill()
"""

_lock = threading.Lock()
_watchdogs: dict[int, "subprocess.Popen[bytes]"] = {}  # by owner, since a fork needs its own
_trees: set[ProcessTree] = set()


def watch(tree: ProcessTree) -> None:
    """Call this before the leader starts, and again once its id is known."""
    _trees.add(tree)
    _tell(f"{tree.tag} {tree.leader}\n")


def forget(tree: ProcessTree) -> None:
    _trees.discard(tree)
    _tell(f"{tree.tag} ended\n")


def kill_all() -> None:
    """For a process that is about to exit."""
    for tree in list(_trees):
        tree.kill()


def end_if_idle() -> None:
    """For a process that lives on after its bots. The next bot starts another watchdog."""
    with _lock:
        if not _trees and (watchdog := _watchdogs.pop(os.getpid(), None)):
            watchdog.kill()  # a fork may hold its pipe open
            watchdog.communicate()


def _tell(line: str) -> None:
    with _lock:
        watchdog = _watchdogs.get(os.getpid())
        if watchdog is None or watchdog.poll() is not None:
            watchdog = _watchdogs[os.getpid()] = subprocess.Popen(
                [sys.executable, "-ISc", _PROGRAM, str(Path(__file__).parents[2])],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        assert watchdog.stdin
        with suppress(BrokenPipeError):
            watchdog.stdin.write(line.encode())
