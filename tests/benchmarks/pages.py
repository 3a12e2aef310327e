"""How the time and size of each page grow with a league in which every bot meets 50 others.

    python -m tests.benchmarks.pages [ENTRIES...]

The results are simulated and have no hands, so the pages have no replays.
"""

import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from referee.display.pages import feedback, page
from referee.results.gate import Gate
from referee.site.pages.entrant import Account, own_page
from referee.site.pages.snapshot import Snapshot
from referee.store.private import PrivateFolder
from referee.store.reader import open_results
from tests.display.pages.sampled import name, sampled


def measure(folder, entries):
    def timed(what, make, size=len):
        began = time.process_time()
        made = make()
        print(f"{entries:>6,} {what:<24} {time.process_time() - began:6.2f} s", end="")
        print(f" {size(made) / 1000:10,.0f} KB", flush=True)
        return made

    path = sampled(folder / "r.db", entries, 50)
    site = timed(
        "front page, compressed",
        lambda: Snapshot(path, PrivateFolder(path), False, in_play=False),
        lambda made: len(made.front.table.gzipped),
    )
    timed("a bot's page", lambda: site.entry(name(7)).body)
    for entry, which in ((7, "first"), (8, "next")):
        account = Account(name(entry), [])
        timed(f"the {which} entrant's page", lambda account=account: own_page(site, account).body)
    with open_results(path) as results:
        timed("report", lambda: page.render(results, []))
        timed(
            "feedback for all",
            lambda: feedback.write(results, folder / "feedback"),
            lambda paths: sum(one.stat().st_size for one in paths.values()),
        )


if __name__ == "__main__":
    with (
        patch.object(Gate, "ordinary", return_value=[]),
        patch("referee.results.hands.highlights._deals_in", return_value=[]),
    ):
        for entries in map(int, sys.argv[1:] or [100, 1000]):
            with tempfile.TemporaryDirectory() as folder:
                measure(Path(folder), entries)
