"""How time and memory grow with a run. It takes about 20 minutes on two cores:

python tests/benchmarks/scale.py [hands] [tables] [league] [starts]
"""

import json
import sys
import tempfile
from pathlib import Path

from measure import REFEREE, timed

SAMPLES = ["sample:keeper", "sample:dump", "sample:random"]


def play(folder, name, bots, settings="", samples=SAMPLES):
    entries = json.dumps([samples[n % len(samples)] for n in range(bots)])
    (folder / f"{name}.toml").write_text(f"bots = {entries}\nseed = 1\n{settings}")
    run = timed([*REFEREE, "run", f"{name}.toml", "--out", f"{name}.db", "--format=json"], folder)
    hands, size = json.loads(run.output)["hands"], (folder / f"{name}.db").stat().st_size
    print(
        f"{name}: {hands:,} hands in {run.seconds:.1f} s, {run.megabytes:.0f} MB of memory, "
        f"{size / hands:.0f} bytes a hand",
        flush=True,
    )
    return run


def read(folder, name, command, played):
    run = timed([*REFEREE, command, f"{name}.db"], folder)
    share = run.seconds / played.seconds
    print(f"  {command}: {run.seconds:.2f} s, {share:.2%} of play, {run.megabytes:.0f} MB")


def hands(folder):
    """With the C kit, so that nearly all the time is the referee's."""
    timed([*REFEREE, "run", "sample:c", "sample:c", "--series=1"], folder)  # builds it
    small = play(folder, "hands", 2, "series = 5000\nseries_per_match = 100", ["sample:c"])
    large = play(folder, "hands-x10", 2, "series = 50000\nseries_per_match = 100", ["sample:c"])
    print(f"  ten times the hands: {large.seconds / small.seconds:.1f} times the time")
    read(folder, "hands-x10", "table", large)
    read(folder, "hands-x10", "export", large)


def tables(folder):
    small = play(folder, "tables", 9, "series = 2")  # 36 tables
    large = play(folder, "tables-x10", 28, "series = 2")  # 378
    print(f"  10.5 times the tables: {large.seconds / small.seconds:.1f} times the time")


def league(folder):
    played = play(folder, "league", 60)
    read(folder, "league", "table", played)
    read(folder, "league", "report", played)
    print(f"  the report is {(folder / 'league.html').stat().st_size / 1e6:.1f} MB")


def starts(folder):
    """A league of 60 with the default matches, cut to a hand each, so that it is quick."""
    counted = "from referee.bot import run\nopen('starts', 'a').write('x')\n"
    (folder / "counted.py").write_text(counted + "run(lambda view: view.legal[0], reuse=True)")
    settings = "series = 2\nseries_per_match = 1\nrules.hands = 1"
    play(folder, "starts", 60, settings, ["sample:c"] * 59 + ["counted.py"])
    print(f"  one bot was started {(folder / 'starts').stat().st_size} times")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (hands, tables, league, starts)}
    with tempfile.TemporaryDirectory() as scratch:
        for wanted in sys.argv[1:] or parts:
            parts[wanted](Path(scratch))
