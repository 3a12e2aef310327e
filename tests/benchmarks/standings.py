"""The standings of a large league that plays a sample of opponents: `table`'s, and a site's.

    python -m tests.benchmarks.standings [BOTS...] [--beside REFEREE CHECKOUT] [--keep FOLDER]

The change that a site follows is one entry's new version, with all its matches.
"""

import time
from contextlib import ExitStack
from pathlib import Path

import psutil

from tests import simulated_rounds
from tests.benchmarks.installs import cpu_at_rest, from_the_command_line, show
from tests.benchmarks.measure import timed
from tests.results.simulation import plan_for

MAKE = """
import sys
from tests.benchmarks.standings import make
make(sys.argv[1] + "/r.db", int(sys.argv[2]))
"""
CHANGE = """
import pathlib, sys
from tests.simulated_rounds import open_round, play
path, bots, changed = pathlib.Path(sys.argv[1]), *map(int, sys.argv[2:])
open_round(path, {entry: 1 + (entry <= changed) for entry in range(bots)})
play(path)
"""


def make(path, bots):
    simulated_rounds.begin(Path(path), plan_for(bots, 2, opponents=50, series=4))
    simulated_rounds.play(Path(path))


def after_a_change(install, folder, site, bots, entry):
    cpu, tag = cpu_at_rest(site), site.get("/api/table").headers["etag"]
    # The site is paused meanwhile, so that it sees one whole change.
    processes = [psutil.Process(site.process.pid), *site.descendants()]
    with ExitStack() as stack:
        for process in processes:
            process.suspend()
            stack.callback(process.resume)
        install.run(CHANGE, folder / "r.db", bots, entry)
    began = time.monotonic()
    while site.get("/api/table", headers={"If-None-Match": tag}).status_code == 304:
        time.sleep(0.1)
    took = time.monotonic() - began, site.process.cpu_seconds() - cpu
    assert site.table()["complete"]
    assert site.standing(f"bot{entry}")["version"] == 2
    return took


def measure(installs, bots, repeats):
    folders = {one: one.league(f"standings-{bots}", MAKE, bots) for one in installs}
    tables = [timed([one.referee, "table", "r.db"], folder) for one, folder in folders.items()]
    show(f"`table` of {bots:,}", None, *([(one.seconds, one.cpu_seconds)] for one in tables))
    print("  memory:", " beside ".join(f"{one.megabytes:.0f} MB" for one in tables))
    with ExitStack() as stack:
        sites = {one: stack.enter_context(one.serving(folders[one])) for one in installs}
        measured = [
            [after_a_change(one, folders[one], sites[one], bots, entry) for one in installs]
            for entry in range(repeats)
        ]
    show(f"a site's standings of {bots:,}, after a change", 0.5, *zip(*measured, strict=True))


if __name__ == "__main__":
    with from_the_command_line(__doc__, [1000]) as (installs, sizes, repeats):
        for bots in sizes:
            measure(installs, bots, repeats)
