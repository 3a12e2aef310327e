"""How the time and size of each page grow with a league in which every bot meets 50 others.

    python -m tests.benchmarks.pages [ENTRIES...] [--beside REFEREE CHECKOUT] [--keep FOLDER]

The results are simulated and have no hands, so the pages have no replays. Beside another install,
it times only the `report` command.
"""

import time
from unittest.mock import patch

from referee.display.pages import feedback, page
from referee.results.gate import Gate
from referee.site.pages.entrant import Account, own_page
from referee.site.pages.snapshot import Snapshot
from referee.store.private import PrivateFolder
from referee.store.reader import open_results
from tests.benchmarks.installs import from_the_command_line, show
from tests.benchmarks.measure import timed
from tests.display.pages.sampled import name

MAKE = """
import pathlib, sys
from tests.display.pages.sampled import sampled
sampled(pathlib.Path(sys.argv[1], "r.db"), int(sys.argv[2]), 50)
"""
# Release 0f17f0b had `analysis` where `results` is now.
REPORT = """
import os, runpy
from unittest.mock import patch
part = "referee.analysis" if os.path.exists("referee/analysis/gate.py") else "referee.results"
patch(f"{part}.gate.Gate.ordinary", return_value=[]).start()
patch(f"{part}.hands.highlights._deals_in", return_value=[]).start()
runpy.run_module("referee", run_name="__main__")
"""


def reports(installs, entries, repeats):
    folders = {one: one.league(f"pages-{entries}", MAKE, entries) for one in installs}

    def report(one):
        words = "report", folders[one] / "r.db", "--out", folders[one] / "report.html"
        return timed(one.python(REPORT, *words), one.checkout)

    measured = [[*map(report, installs)] for _ in range(repeats)]
    times = ([(one.seconds, one.cpu_seconds) for one in own] for own in zip(*measured, strict=True))
    show(f"`report` of {entries:,}", 0.6, *times)
    print("  memory:", " beside ".join(f"{one.megabytes:.0f} MB" for one in measured[0]))


def each_page(folder, entries):
    def clocked(what, make, size=len):
        began = time.process_time()
        made = make()
        print(f"{entries:>6,} {what:<24} {time.process_time() - began:6.2f} s", end="")
        print(f" {size(made) / 1000:10,.0f} KB", flush=True)
        return made

    path = folder / "r.db"
    site = clocked(
        "front page, compressed",
        lambda: Snapshot(path, PrivateFolder(path), False, in_play=False),
        lambda made: len(made.front.table.gzipped),
    )
    clocked("a bot's page", lambda: site.entry(name(7)).body)
    for entry, which in ((7, "first"), (8, "next")):
        account = Account(name(entry), [])
        clocked(f"the {which} entrant's page", lambda account=account: own_page(site, account).body)
    with open_results(path) as results:
        clocked("report", lambda: page.render(results, []))
        clocked(
            "feedback for all",
            lambda: feedback.write(results, folder / "feedback"),
            lambda paths: sum(one.stat().st_size for one in paths.values()),
        )


if __name__ == "__main__":
    with (
        from_the_command_line(__doc__, [100, 1000]) as (installs, sizes, repeats),
        patch.object(Gate, "ordinary", return_value=[]),
        patch("referee.results.hands.highlights._deals_in", return_value=[]),
    ):
        for entries in sizes:
            reports(installs, entries, repeats)
        # These come last, since a child starts with its parent's peak of memory.
        for entries in [] if installs[1:] else sizes:
            each_page(installs[0].league(f"pages-{entries}", MAKE, entries), entries)
