"""What the largest roster costs to preview, to import and to print the marks of:

python -m tests.benchmarks.rosters [COLUMNS]

It has 20,000 people in 4,000 teams. `table` shows what any command pays to start.
"""

import sys
import tempfile
from pathlib import Path

from tests.benchmarks.measure import REFEREE, timed

PEOPLE, TEAM = 20_000, 5


def main(columns=12):
    grades = range(columns - 4)
    lines = [",".join(["id", "name", "email", "team", *(f"task {n}" for n in grades)])]
    for n in range(PEOPLE):
        who = f"{n:06},Student {n},s{n}@example.org,team {n // TEAM}"
        lines.append(",".join([who, *(str((n + task) % 10) for task in grades)]))
    importing = ["invite", "r.db", "--roster", "roster.csv", "--team", "team"]
    commands = {
        "table": ["table", "r.db"],
        "preview": [*importing, "--dry-run"],
        "import": importing,
        "import again": importing,
        "marks": ["marks", "r.db", "--live"],
        "undo": ["invite", "r.db", "--undo"],
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "roster.csv").write_text("\n".join(lines))
        timed([*REFEREE, "run", "sample:keeper", "sample:dump", "--series=1", "--out=r.db"], folder)
        for name, words in commands.items():
            took = timed([*REFEREE, *words], folder)
            print(f"{name}: {took.cpu_seconds:.2f} s of CPU, {took.megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
