"""What one upload costs in leagues of several sizes, and how soon it has its full rank.

    python -m tests.benchmarks.big_league [ENTRIES...] [--beside REFEREE CHECKOUT] [--keep FOLDER]

Every entry is an upload of the Python kit, with a comment of its own. They are put in place without
being started, and their earlier matches are made up. The upload that is measured goes through a
real site on two cores, and plays in the sandbox.
"""

import csv
import io
import os
import sqlite3
from contextlib import ExitStack, closing
from subprocess import check_output
from time import monotonic, sleep

from msgspec.structs import replace

from referee.bots import copies
from referee.bots.references import uploaded
from referee.bots.versions import Written, digest_of
from referee.league.changes import Enter
from referee.store.private import PrivateFolder
from referee.store.reader import read_present
from tests.benchmarks.installs import cpu_at_rest, from_the_command_line, show
from tests.simulated_rounds import change, play
from tests.support import ROOT

KIT = (ROOT / "sample_bots" / "keeper" / "bot.py").read_text()
LEAGUE = 'bots = ["sample:keeper", "sample:dump"]\nopponents = 50\nseries = 4\nsandbox = true'
MAKE = """
import pathlib, sys
from tests.benchmarks.big_league import LEAGUE, fill
from tests.served import open_league
from tests.support import Referee
open_league(Referee(pathlib.Path(sys.argv[1])), "first", settings=LEAGUE)
fill(pathlib.Path(sys.argv[1], "r.db"), int(sys.argv[2]))
"""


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


def disk(path):
    with closing(sqlite3.connect(path)) as database:
        (stored,) = database.execute(
            "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        ).fetchone()
    private = path.parent.glob("*/**/*")
    return stored + sum(file.stat().st_size for file in private if file.is_file())


def ranked(site, name):
    table = site.table()
    assert not any(one["faults"] for one in table["standings"])
    return table["complete"] and any(
        one["bot"] == name and one["rank"] for one in table["standings"]
    )


def upload(site, name, token):
    """The seconds until it has its full rank, and the CPU seconds of all that it sets off."""
    assert not ranked(site, name)
    cpu, began = cpu_at_rest(site), monotonic()
    assert site.send_in(token, f"{KIT}# {name}\n").status_code == 202
    while not ranked(site, name):
        sleep(0.2)
    return monotonic() - began, cpu_at_rest(site) - cpu


def measure(installs, entries, repeats):
    names, sites, tokens = [f"new{n}" for n in range(repeats)], {}, {}
    folders = {one: one.league(f"uploads-{entries}", MAKE, entries) for one in installs}
    with ExitStack() as stack:
        for one, folder in folders.items():
            rows = check_output([one.referee, "invite", "r.db", *names], cwd=folder, text=True)
            tokens[one] = {row["name"]: row["token"] for row in csv.DictReader(rows.splitlines())}
            sites[one] = stack.enter_context(one.serving(folder, "--submissions"))
            sites[one].wait_for_languages()
        stored = {one: disk(folder / "r.db") for one, folder in folders.items()}
        measured = [[upload(sites[one], n, tokens[one][n]) for one in installs] for n in names]
        grown = [(disk(folders[one] / "r.db") - stored[one]) / repeats for one in installs]
    target = 0.9 if entries == 100 else None
    show(f"an upload's full rank among {entries:,}", target, *zip(*measured, strict=True))
    print("  disk:", " beside ".join(f"{size / 1000:,.0f} kB" for size in grown))


if __name__ == "__main__":
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    with from_the_command_line(__doc__, [100, 500, 1000]) as (installs, sizes, repeats):
        for entries in sizes:
            measure(installs, entries, repeats)
