"""Compares the CPU time of sandboxed play with another release's, in simultaneous pairs.

python -m tests.benchmarks.sandboxed OTHER_REFEREE [PAIRS]

Install both releases in the same way, since an editable install gives the sandbox more to mount.
"""

import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from tests.benchmarks.measure import REFEREE, timed

RUN = ["run", "sample:keeper", "sample:dump", "--sandbox", "--seed=1", "--jobs=1", "--series=80"]


def cpu_seconds(referee):
    with tempfile.TemporaryDirectory() as scratch:
        return timed([*referee, *RUN], scratch).cpu_seconds


if __name__ == "__main__":
    other, pairs = [os.path.abspath(sys.argv[1])], int(sys.argv[2]) if sys.argv[2:] else 5
    with ThreadPoolExecutor(2) as threads:  # so that a busy machine slows both alike
        seconds = [list(threads.map(cpu_seconds, [other, REFEREE])) for _ in range(pairs)]
    ratios = sorted(ours / theirs for theirs, ours in seconds)
    print(f"{median(ratios):.2f} of its CPU time ({ratios[0]:.2f} to {ratios[-1]:.2f})")
