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

from referee.bots.versions import Written, digest_of
from referee.league.changes import Enter
from referee.store.reader import open_results
from tests.benchmarks.measure import REFEREE, timed
from tests.results.simulation import plan_for
from tests.simulated_rounds import begin, change, open_round, play

BOT = "from referee.bot import run\nrun(lambda view: view.legal[{}])\n"
ENTRIES = 60


def age(path, until):
    """In each round one entry's file gains a comment."""
    with open_results(path) as results:
        first, bots = results.plan.round + 1, [one.bot for one in results.lineup()]
    for number in range(first, until + 1):
        bot = bots[1 + number % (ENTRIES - 1)]
        Path(bot.path).write_text(BOT.format(0) + f"# {number}\n")
        change(path, Enter(replace(bot, digest=digest_of(bot, Written(), path)), "matched"))
        play(path)


def updates(folder, rounds):
    runs = {folder / "young": [], folder / "old": []}
    for home, until in zip(runs, (9, rounds - 1), strict=True):
        home.mkdir()
        for number in range(ENTRIES):
            (home / f"bot{number:02}.py").write_text(BOT.format(0))
        (home / "t.toml").write_text(
            'bots = ["*.py"]\nseries = 1\nrules.hands = 1\nsandbox = false'
        )
        timed([*REFEREE, "run", "t.toml", "--out", "r.db"], home)
        age(home / "r.db", until)
        (home / "bot00.py").write_text(BOT.format(-1))
    for _ in range(3):
        for home, measured in runs.items():
            shutil.copy(home / "r.db", home / "now.db")
            measured.append(timed([*REFEREE, "update", "now.db", "--format=json"], home))
            assert b'"played": 118' in measured[-1].output
    for what, unit in (("seconds", "s"), ("cpu_seconds", "s of CPU"), ("megabytes", "MB")):
        young, old = (median(getattr(one, what) for one in some) for some in runs.values())
        print(f"round 10: {young:.2f} {unit}, round {rounds:,}: {old:.2f} ({old / young:.2f}×)")


def rows(folder):
    for entries in (60, 600):
        begin(path := folder / f"{entries}.db", plan := plan_for(entries, 2))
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
