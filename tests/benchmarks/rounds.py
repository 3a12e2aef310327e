"""How `table` and an idle `update` fare as a league of 60 goes on. It takes about a minute:

    python -m tests.benchmarks.rounds

The league has the default settings, and one entry changes in each round. Its scores are simulated,
since neither command reads a hand.
"""

import tempfile
from pathlib import Path
from random import Random
from statistics import median

from msgspec.structs import replace

from referee.entries.versions import sources
from referee.entries.versions.fingerprints import Version
from referee.schedule import next_round
from referee.schedule.plan import first_round
from referee.schedule.tournament_file import read_draft
from referee.store import writer
from referee.store.reader import open_results
from referee.store.records import PlayedMatch
from tests.analysis.simulation import blocks_of, league
from tests.benchmarks.measure import REFEREE, timed

BOT = "from referee.bot import run\nrun(lambda view: view.legal[0])\n"


def play(path, plan, versions):
    summaries = league(blocks_of(plan), lambda bot, _: 10 + bot / 6, Random(plan.round))
    with writer.open_writer(path, print) as output:
        output.revise(plan, versions)
        output.store([PlayedMatch(one, [], [], [b"", b""]) for one in summaries])
        output.complete(plan)


def begin(folder, path):
    for number in range(60):
        (home := folder / "entries" / f"bot{number}").mkdir(parents=True)
        (home / "bot.py").write_text(BOT)
        (home / "bot.toml").write_text('command = "{python} bot.py"')
    (folder / "t.toml").write_text('bots = ["entries/*"]')
    settings, design, entries = read_draft(folder / "t.toml", {})
    versions = []
    for entry, bot in enumerate(entries.bots):
        source = sources.source_of(bot, sources.listing(bot, sources.Written(), path))
        versions.append(Version(entry, 1, bot, str(folder), source))
    plan = replace(first_round(settings, design, range(60), []), beside=str(folder))
    writer.create(path, plan, versions)
    play(path, plan, [])
    return plan, versions


def change(path, last, version):
    number = last.lineup[version.entry] + 1
    plan = replace(
        last,
        round=last.round + 1,
        first_match=last.first_match + last.match_count,
        lineup=last.lineup | {version.entry: number},
    )
    old = next_round.reusable(last.tables, plan.lineup)
    with open_results(path) as results:
        progress = next_round.progress_of(old, results.matches_at(old))
    plan = next_round.with_tables(plan, last, old, progress)
    play(path, plan, [replace(version, number=number)])
    return plan


def main(folder):
    plan, versions = begin(folder, folder / "100.db")
    (folder / "1.db").write_bytes((folder / "100.db").read_bytes())
    for number in range(99):
        plan = change(folder / "100.db", plan, versions[number % 60])
    for command in ("table", "update"):
        both = [[*REFEREE, command, name] for name in ("1.db", "100.db")]
        times = [[timed(one, folder).seconds for one in both] for _ in range(5)]
        first, last = map(median, zip(*times, strict=True))
        print(
            f"{command}: {first:.2f} s after 1 round, {last:.2f} s after 100: {last / first:.2f}×"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch).resolve())
