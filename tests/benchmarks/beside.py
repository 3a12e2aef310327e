"""Times `run` beside another release, in alternating pairs.

python -m tests.benchmarks.beside OTHER_REFEREE [PAIRS]
"""

import sys
import tempfile
from pathlib import Path
from statistics import median

from tests.benchmarks.measure import REFEREE, timed

SAMPLES = ["sample:keeper", "sample:dump", "sample:random"]
RUNS = {
    "three bots": ["run", *SAMPLES],
    "twelve bots": ["run", *SAMPLES * 4, "--series=2"],
    "three bots, sandboxed": ["run", *SAMPLES, "--sandbox"],
}

if __name__ == "__main__":
    other, pairs = [sys.argv[1]], int(sys.argv[2]) if sys.argv[2:] else 5
    for name, words in RUNS.items():
        with tempfile.TemporaryDirectory() as scratch:
            seconds = [
                [
                    timed([*one, *words, "--seed=1"], Path(scratch)).seconds
                    for one in (other, REFEREE)
                ]
                for _ in range(pairs)
            ]
        ratios = sorted(ours / theirs for theirs, ours in seconds)
        print(f"{name}: {median(ratios):.2f} of its time ({ratios[0]:.2f} to {ratios[-1]:.2f})")
