"""Whether an update costs more as a league gets older, and what a round's own rows take.

    python -m tests.benchmarks.rounds [ROUNDS]

The league has 60 entries, one of which changes in each round. Its earlier rounds are simulated,
and the update that is timed is real. It plays one short series at each table, so that the cost of
opening the round is not hidden by that of playing it.
"""

import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import median

from msgspec.structs import replace

from referee.store.reader import open_results
from tests.benchmarks.measure import REFEREE, timed
from tests.results.simulation import plan_for
from tests.simulated_rounds import begin, open_round, play

BOT = "from referee.bot import run\nrun(lambda view: view.legal[{}])\n"
ENTRIES = 60


def age(path, until):
    """Each entry's newest version is the one whose files are there."""
    with open_results(path) as results:
        first, real = results.plan.round + 1, {one.entry: one for one in results.lineup()}
        lineup = results.plan.lineup
    for number in range(first, until + 1):
        entry = 1 + number % (ENTRIES - 1)
        lineup = lineup | {entry: lineup[entry] + 1}
        with open_results(path) as results:
            was = replace(results.version(entry, lineup[entry] - 1), source=f"old {number}")
        open_round(path, lineup, [was, replace(real[entry], number=lineup[entry])])
        play(path)


def updates(folder, rounds):
    for number in range(ENTRIES):
        (folder / f"bot{number:02}.py").write_text(BOT.format(0))
    (folder / "t.toml").write_text('bots = ["*.py"]\nseries = 1\nrules.hands = 1')
    timed([*REFEREE, "run", "t.toml", "--out", "young.db"], folder)
    age(folder / "young.db", 9)
    shutil.copy(folder / "young.db", folder / "old.db")
    age(folder / "old.db", rounds - 1)
    (folder / "bot00.py").write_text(BOT.format(-1))
    runs = {"young.db": [], "old.db": []}
    for _ in range(3):
        for name, measured in runs.items():
            shutil.copy(folder / name, folder / "now.db")
            measured.append(timed([*REFEREE, "update", "now.db", "--format=json"], folder))
            assert b'"played": 118' in measured[-1].output
    for what, unit in (("seconds", "s"), ("cpu_seconds", "s of CPU"), ("megabytes", "MB")):
        young, old = (median(getattr(one, what) for one in some) for some in runs.values())
        print(f"round 10: {young:.2f} {unit}, round {rounds:,}: {old:.2f} ({old / young:.2f}×)")


def rows(folder):
    for entries in (60, 600):
        begin(path := folder / f"{entries}.db", plan := plan_for(entries, 2))
        with closing(sqlite3.connect(path)) as database:
            database.execute("UPDATE fixtures SET unplayed = 0").connection.commit()
        before = used(path)
        for entry in range(5):
            plan = open_round(path, plan.lineup | {entry: 2})
        each = (used(path) - before) / 5
        print(f"{entries} entries: {each:,.0f} bytes a round, {each / (entries - 1):.0f} a table")


def used(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("SELECT sum(payload) FROM dbstat").fetchone()[0]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        updates(Path(scratch).resolve(), int(sys.argv[1]) if sys.argv[1:] else 1000)
        rows(Path(scratch))
