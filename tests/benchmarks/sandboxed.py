"""Compares the CPU time of sandboxed play with another release's, in simultaneous pairs.

python -m tests.benchmarks.sandboxed OTHER_REFEREE [PAIRS]

The kernel counts the whole tree, since `wait4` misses the processes inside a sandbox. Install
both releases in the same way, since an editable install gives the sandbox more to mount.
"""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from referee.host.cpu_counter import open_counter
from tests.benchmarks.measure import REFEREE

RUN = ["run", "sample:keeper", "sample:dump", "--sandbox", "--seed=1", "--jobs=1", "--series=80"]


def cpu_seconds(referee):
    held = ["sh", "-c", 'read -r _ && exec "$@" >/dev/null', "sh", *referee, *RUN]
    with tempfile.TemporaryDirectory() as scratch:
        process = subprocess.Popen(held, cwd=scratch, stdin=subprocess.PIPE)
        counter = open_counter(process.pid)
        process.communicate(b"\n")
    assert process.returncode == 0, referee
    assert counter is not None, "this system refuses perf_event_open"
    with open(counter, "rb", buffering=0) as count:
        return int.from_bytes(count.read(8), sys.byteorder) / 1e9


if __name__ == "__main__":
    other, pairs = [os.path.abspath(sys.argv[1])], int(sys.argv[2]) if sys.argv[2:] else 5
    with ThreadPoolExecutor(2) as threads:  # so that a busy machine slows both alike
        seconds = [list(threads.map(cpu_seconds, [other, REFEREE])) for _ in range(pairs)]
    ratios = sorted(ours / theirs for theirs, ours in seconds)
    print(f"{median(ratios):.2f} of its CPU time ({ratios[0]:.2f} to {ratios[-1]:.2f})")
