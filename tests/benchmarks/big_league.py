"""What one upload costs in leagues of several sizes, and how soon it has its full rank.

    python -m tests.benchmarks.big_league [ENTRIES...]

Every entry is an upload of the Python kit, with a comment of its own. They are put in place without
being started, and their earlier matches are made up. The upload that is measured goes through a
real site on two cores, and plays in the sandbox.
"""

import io
import os
import sqlite3
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from time import monotonic, process_time, sleep

import psutil
from msgspec.structs import replace

from referee.bots import copies
from referee.bots.references import uploaded
from referee.bots.versions import Written, digest_of
from referee.league.changes import Enter
from referee.results.standings import ranks_of, tally_of_means
from referee.store.private import PrivateFolder
from referee.store.reader import open_results, read_present
from tests.served import open_league, served
from tests.simulated_rounds import change, play
from tests.support import ROOT, Referee

KIT = (ROOT / "sample_bots" / "keeper" / "bot.py").read_text()
LEAGUE = 'bots = ["sample:keeper", "sample:dump"]\nopponents = 50\nseries = 4\nsandbox = true'


def fill(path, entries):
    private, present, entered = PrivateFolder(path), read_present(path), []
    for entry in range(len(present.lineup), entries):
        private.uploads.add(f"bot{entry}", "mybot.py", io.BytesIO(f"{KIT}# {entry}\n".encode()))
    for upload in private.uploads.waiting():
        bot = uploaded(private.uploads.path_of(upload), upload.name, present.settings.intake)
        with copies.taking(replace(bot, digest=digest_of(bot, Written(), path)), path) as copy:
            copies.mark_built(bot := copies.put_in_place(copy, path))
        entered.append(Enter(replace(bot, reuse=True), "upload", upload.id))
        private.uploads.accept(upload, bot.digest)
    change(path, *entered)
    play(path)


def cpu(site):
    """The seconds of the web process, which makes the standings and pages, and of all the rest."""
    pages, rest = sum(psutil.Process(site.process.pid).cpu_times()[:2]), 0.0
    for process in site.descendants():
        with suppress(psutil.NoSuchProcess):
            rest += sum(process.cpu_times()[:4])  # with the children that have ended
    return pages, rest


def cpu_at_rest(site):
    before = None
    while (now := cpu(site)) and (before is None or now[1] - before[1] > 0.03):
        before = now
        sleep(1)
    return now


def disk(path):
    with closing(sqlite3.connect(path)) as database:
        (stored,) = database.execute(
            "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        ).fetchone()
    private = path.parent.glob("*.private/**/*")
    return stored + sum(file.stat().st_size for file in private if file.is_file())


def ranked(site):
    table = site.table()
    return table["complete"] and any(
        one["bot"] == "new" and one["rank"] for one in table["standings"]
    )


def measure(folder, entries):
    referee, path = Referee(folder), folder / "r.db"
    token = open_league(referee, "new", settings=LEAGUE)["new"]
    fill(path, entries)
    began = process_time()
    with open_results(path) as results:
        assert len(ranks_of(tally_of_means(results))) == entries
    standings = process_time() - began
    with served(referee, "--submissions") as site:
        assert not ranked(site)
        before, stored, began = cpu_at_rest(site), disk(path), monotonic()
        assert site.send_in(token, KIT + "# new\n").status_code == 202
        while not ranked(site):
            sleep(1)
        seconds, load = monotonic() - began, os.getloadavg()[0]
        pages, rest = (now - was for now, was in zip(cpu_at_rest(site), before, strict=True))
    with open_results(path) as results:
        assert not results.matches_with_faults()
        matches = results.round.stored
    stored = disk(path) - stored
    print(
        f"{entries:,} entries: {matches} matches, ranked in {seconds:.0f} s at load {load:.1f}; "
        f"CPU {rest:.1f} s to check and play ({standings:.1f} s of it for the previous ranks), "
        f"{pages:.1f} s for pages; {stored / 1000:,.0f} kB",
        flush=True,
    )
    return rest, rest - standings, stored


if __name__ == "__main__":
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    costs = []
    for size in map(int, sys.argv[1:] or (100, 500, 1000)):
        with tempfile.TemporaryDirectory() as scratch:
            costs.append(measure(Path(scratch).resolve(), size))
    ratios = (last / first for first, last in zip(costs[0], costs[-1], strict=True))
    print("last to first: CPU {:.2f}×, {:.2f}× without the standings; disk {:.2f}×".format(*ratios))
