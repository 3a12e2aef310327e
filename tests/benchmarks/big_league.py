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

import msgspec
import psutil
from msgspec.structs import replace
from referee.league.uploads import CheckedUpload
from referee.store.inbox import Inbox

from referee.bots.likeness import likeness_of
from referee.bots.manifest import Version
from referee.bots.references import uploaded
from referee.bots.versions import copies, sources
from referee.league.admission import terms_of
from referee.results.standings import ranks_of, tally_of_means
from referee.store.reader import open_results
from tests.served import open_league, served
from tests.simulated_rounds import open_round, play
from tests.support import ROOT, Referee

KIT = (ROOT / "sample_bots" / "keeper" / "bot.py").read_text()
LEAGUE = 'bots = ["sample:keeper", "sample:dump"]\nopponents = 50\nseries = 4\nsandbox = true'


def fill(path, entries):
    with open_results(path) as results:
        plan, inbox, versions = results.plan, Inbox(results), results.lineup()
    for entry in range(len(versions), entries):
        inbox.add(f"bot{entry}", "mybot.py", io.BytesIO(f"{KIT}# {entry}\n".encode()))
    for upload in inbox.waiting():
        file, written = inbox.path_of(upload), sources.Written()
        bot = copies.take_copy(uploaded(file, upload.name, plan.intake), path)
        bot = replace(bot, likeness=likeness_of(bot, written, path), reuse=True, copy="")
        copies.hold(bot, path, file.parent.name)
        source = sources.source_of(bot, sources.listing(bot, written, path))
        checked = CheckedUpload(bot, source, repr(terms_of(plan)))
        file.with_name("checked.json").write_bytes(msgspec.json.encode(checked))
        inbox.accept(upload)
        versions.append(Version(len(versions), 1, bot, plan.beside, source))
    open_round(path, dict.fromkeys(range(entries), 1), versions)
    play(path)


def cpu(site):
    """The seconds of the process that makes the standings and pages, and of all the rest."""
    pages = rest = 0.0
    for process in (psutil.Process(site.process.pid), *site.descendants()):
        with suppress(psutil.NoSuchProcess):
            seconds = sum(process.cpu_times()[:4])  # with the children that have ended
            if "pages" in process.cmdline():
                pages += seconds
            else:
                rest += seconds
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
    private = path.parent.glob(".*.referee/**/*")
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
