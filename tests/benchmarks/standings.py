"""The time and memory of `referee table` on a large league that plays a sample of opponents.

python -m tests.benchmarks.standings [BOTS ...]
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from time import process_time

from referee.results.standings import ranks_of, tally_of_means
from referee.store.reader import open_results
from tests import simulated_rounds
from tests.benchmarks.measure import REFEREE, timed
from tests.results.simulation import plan_for


def make(path, bots):
    simulated_rounds.begin(Path(path), plan_for(bots, 2, opponents=50, series=4))
    simulated_rounds.play(Path(path))


def main(sizes):
    with tempfile.TemporaryDirectory() as folder:
        paths = {bots: Path(folder) / f"{bots}.db" for bots in sizes}
        for bots, path in paths.items():
            # In another process, since a child starts with its parent's peak of memory.
            code = f"from tests.benchmarks.standings import make; make({str(path)!r}, {bots})"
            subprocess.run([sys.executable, "-c", code], check=True)
            took = timed([*REFEREE, "table", path], folder)
            print(f"{bots:,} bots: table {took.cpu_seconds:.1f} CPU s, {took.megabytes:.0f} MB")
        for bots, path in paths.items():
            with open_results(path) as results:
                began = process_time()
                ranks_of(tally_of_means(results))
                print(f"{bots:,} bots: ranks alone {process_time() - began:.1f} CPU s")


if __name__ == "__main__":
    main([int(bots) for bots in sys.argv[1:]] or [1000, 5000])
