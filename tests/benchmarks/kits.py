"""Each kit against itself, on one core, beside the floor. Run it on a quiet Linux machine:

    python tests/benchmarks/kits.py [ROUNDS [SERIES [LANGUAGE...]]] [--against REFEREE]

A kit plays at the default settings, and again with one match a seating, where it is started least.
The time is that of the whole command. Rounds are interleaved, and each figure is a median.

`--against` names the command of another release. Each kit that it has too is then given as a ratio
of decisions to a second of CPU time, which should be at least 0.9.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path
from statistics import median

from measure import REFEREE, timed
from speed import INSTANT, floor_on, record

from referee.bots.languages import BUILT_IN

SERIES = 150


def play(folder, core, language, series, settings="", referee=REFEREE):
    """How many decisions were made, and the measurements."""
    bots = [f"sample:{BUILT_IN[language].sample}"] * 2
    (folder / "kit.toml").write_text(f"bots = {bots}\nseed = 1\nseries = {series}\n{settings}")
    command = [*referee, "run", "kit.toml", "--format", "json", "--jobs", "1", "--strict"]
    run = timed(command, folder, [core])
    return json.loads(run.output)["decisions"], run


def speed(*how):
    """Decisions a second."""
    decisions, run = play(*how)
    return decisions / run.seconds


def compare(rounds, series, languages, other):
    core = min(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def for_cpu(language, series, referee):
            decisions, run = play(folder, core, language, series, "", referee)
            return decisions / run.cpu_seconds

        for language in languages:
            new = [*other, "new", language, "--language", language]
            if subprocess.run(new, cwd=folder, capture_output=True).returncode:
                print(f"{language:12}not in the other release")
                continue
            for referee in (REFEREE, other):
                for_cpu(language, 1, referee)  # builds it
            ratios = [
                for_cpu(language, series, REFEREE) / for_cpu(language, series, other)
                for _ in range(rounds)
            ]
            print(f"{language:12}{median(ratios):.2f} of the other release")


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
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("rounds", nargs="?", type=int, default=5)
    parser.add_argument("series", nargs="?", type=int, default=SERIES)
    parser.add_argument("languages", nargs="*", default=list(BUILT_IN))
    parser.add_argument("--against", type=os.path.abspath)
    given = parser.parse_args()
    if given.against:
        compare(given.rounds, given.series, given.languages, [given.against])
    else:
        main(given.rounds, given.series, given.languages)
