"""How often two bots choose alike, which is what the audit's threshold for copies rests on.

python -m tests.benchmarks.copies
"""

import tempfile
from pathlib import Path

from referee.results.audit.agreement import compare_choices
from referee.store.reader import open_results
from tests.benchmarks.measure import REFEREE, timed

PAIRS = [
    ("tracker", "tracker@stuck=5,own_suit=1.2"),
    ("keeper", "keeper@suit_weight=4"),
    ("keeper", "tracker"),
    ("keeper", "dump"),
    ("keeper", "random"),
]


def choices_of(samples):
    with tempfile.TemporaryDirectory() as folder:
        bots = [f"sample:{name}" for name in samples]
        timed([*REFEREE, "run", *bots, "--seed=1", "--jobs=1", "--out=r.db"], folder)
        with open_results(Path(folder, "r.db")) as results:
            pair = tuple(sorted(version.entry for version in results.lineup()))
            return compare_choices(results, list(results.summaries()), [pair], [pair])[pair]


if __name__ == "__main__":
    for samples in PAIRS:
        found = choices_of(samples)
        print(f"{' and '.join(samples)}: {found.agreement:.1%} of {found.positions} positions")
