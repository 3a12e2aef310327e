"""Each kit against itself, on one core, beside the floor. Run it on a quiet Linux machine:

    python tests/benchmarks/kits.py [ROUNDS [SERIES [LANGUAGE...]]]

A kit plays at the default settings, and again with one match a seating, where it is started least.
The time is that of the whole command. Rounds are interleaved, and each figure is a median.
"""

import json
import os
import sys
import tempfile
from pathlib import Path
from statistics import median

from measure import REFEREE, timed
from speed import INSTANT, floor_on, record

from referee.bots.kits import KITS

SERIES = 150


def speed(folder, core, language, series, settings=""):
    """Decisions a second."""
    bots = [f"sample:{KITS[language].sample}"] * 2
    (folder / "kit.toml").write_text(f"bots = {bots}\nseed = 1\nseries = {series}\n{settings}")
    command = [*REFEREE, "run", "kit.toml", "--format", "json", "--jobs", "1", "--strict"]
    run = timed(command, folder, [core])
    return json.loads(run.output)["decisions"] / run.seconds


def main(rounds, series, languages):
    core = min(os.sched_getaffinity(0))
    floors, rows = [], {language: [] for language in ["c", *languages]}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "instant.py").write_text(INSTANT)
        recordings = record(folder)
        for language in rows:
            speed(folder, core, language, 1)  # builds it
        for _ in range(rounds):
            floors.append(floor_on(folder, recordings, core))
            for language, row in rows.items():
                usual = speed(folder, core, language, series)
                best = speed(folder, core, language, series, f"series_per_match = {series}")
                of_c = usual / rows["c"][-1][0] if language != "c" else 1
                row.append((usual, best, usual / best, of_c, usual / floors[-1]))
    print(f"{series:,} series; the floor is {median(floors):,.0f} decisions a second")
    print("kit           default  one match  of one match   of C  of the floor")
    for language, row in rows.items():
        usual, best, of_best, of_c, of_floor = map(median, zip(*row, strict=True))
        print(f"{language:12}{usual:9,.0f}{best:11,.0f}{of_best:14.2f}{of_c:7.2f}{of_floor:14.2f}")


if __name__ == "__main__":
    words = sys.argv[1:]
    main(int(words[0]) if words else 5, int(words[1]) if words[1:] else SERIES, words[2:] or KITS)
