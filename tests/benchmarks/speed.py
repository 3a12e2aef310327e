"""Decisions a second, against the floor. Run it on a quiet Linux machine with two cores or more:

    python tests/benchmarks/speed.py [ROUNDS]

The floor is a blocking write and read of real `turn` messages, encoded each time, to the same
two instant bots, all on one core. Rounds are interleaved, and each figure is a median.
"""

import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
from binascii import a2b_base64, b2a_base64
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from time import perf_counter

import msgpack
import trio
from measure import REFEREE, timed
from msgspec.structs import asdict

from referee.game.match import Deals, Match
from referee.game.presets import resolve
from referee.host.limits import Limits
from referee.league.match import play_live

pack = msgpack.Packer().pack

INSTANT = "from referee.bot import run\nrun(lambda view: view.legal[0], reuse=True)\n"
TOURNAMENT = """
bots = [{bots}]
seed = 1
series = {series}
rules = {{hands = 100}}
"""
RECORDER = """{name = "%s", command = "sh -c 'tee %s.$$.lines | $0 instant.py' {python}"}"""


def record(folder):
    """The lines that each of two bots was sent in one real match."""
    bots = ", ".join(RECORDER % (name, name) for name in "ab")
    one_match_each = "reuse = false" + TOURNAMENT.format(bots=bots, series=10)
    (folder / "record.toml").write_text(one_match_each)
    timed([*REFEREE, "run", "record.toml", "--jobs", "1"], folder)
    recordings = []
    for name in "ab":
        lines = max(folder.glob(f"{name}.*.lines"), key=os.path.getsize).read_bytes().splitlines()
        recordings.append([msgpack.unpackb(a2b_base64(line)) for line in lines[:-1]])
    return recordings


@contextmanager
def greeted_bots(folder, recordings, core):
    """The pipes to and from two instant bots, on one core with this process."""
    everywhere = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {core})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    bots = [subprocess.Popen([sys.executable, "instant.py"], cwd=folder, **pipes) for _ in "ab"]
    ends = [(bot.stdin.fileno(), bot.stdout.fileno()) for bot in bots]
    for (to_bot, from_bot), (hello, *_) in zip(ends, recordings, strict=True):
        os.write(to_bot, b2a_base64(pack(hello)))
        os.read(from_bot, 400)
    yield ends
    for bot in bots:
        bot.communicate()
    os.sched_setaffinity(0, everywhere)


def floor(ends, recordings):
    """Start-up is left out, so this is the most that any referee could do with these bots."""
    turns = [
        (*end, turn)
        for both in zip(*(recording[1:] for recording in recordings), strict=False)
        for end, turn in zip(ends, both, strict=True)
    ] * 4
    began = perf_counter()
    for to_bot, from_bot, turn in turns:
        os.write(to_bot, b2a_base64(pack(turn)))
        os.read(from_bot, 400)
    return len(turns) / (perf_counter() - began)


def floor_on(folder, recordings, core):
    with greeted_bots(folder, recordings, core) as ends:
        return floor(ends, recordings)


def floor_on_both(folder, recordings, cores):
    """What the machine itself gains from a second core. Like a run, it waits for the slower."""
    with multiprocessing.get_context("fork").Pool(2) as pool:
        return 2 * min(pool.starmap(floor_on, [(folder, recordings, core) for core in cores]))


class BareSeat:
    """The floor's write and read, with no clock, and with the reply neither decoded nor checked."""

    bank_left_ms, decisions = 5000, 0

    def __init__(self, to_bot, from_bot):
        self.to_bot, self.from_bot = to_bot, from_bot

    async def start(self, hello):
        pass

    async def choose(self, turn):
        os.write(self.to_bot, b2a_base64(pack(turn)))
        os.read(self.from_bot, 400)
        self.decisions += 1
        return turn["legal"][0]

    async def leave(self, bye):
        pass


def floor_with_rules(ends):
    """What is left once the game has to be played, before any hosting, storage or start-up."""
    seats = [BareSeat(*end) for end in ends]
    match = Match(resolve("classic", 2, {"hands": 100}), asdict(Limits()), Deals.casual("1", 30))
    began = perf_counter()
    trio.run(play_live, match, seats)
    return sum(seat.decisions for seat in seats) / (perf_counter() - began)


def whole_run(folder, cores):
    command = [*REFEREE, "run", "bench.toml", "--format", "json", "--jobs", str(len(cores))]
    run = timed(command, folder, cores)
    result = json.loads(run.output)
    assert not any(bot["faults"] for bot in result["standings"])
    size = (folder / result["results"]).stat().st_size
    return result["decisions"] / run.seconds, size / result["hands"]


def main(rounds):
    cores = sorted(os.sched_getaffinity(0))[:2]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "instant.py").write_text(INSTANT)
        bots = '"instant.py", "instant.py"'
        (folder / "bench.toml").write_text(TOURNAMENT.format(bots=bots, series=20))
        recordings = record(folder)
        rows = []
        for _ in range(rounds):
            with greeted_bots(folder, recordings, cores[0]) as ends:
                bare = floor_with_rules(ends)
                least = floor(ends, recordings)
            one, size = whole_run(folder, cores[:1])
            two, _ = whole_run(folder, cores)
            both = floor_on_both(folder, recordings, cores)
            ratios = one / least, two / one, bare / least, both / least
            rows.append((least, one, two, size, *ratios))
        commands = [[sys.executable, "-c", f"import {m}"] for m in ("msgpack", "referee.bot")]
        commands.append([*REFEREE, "--help"])
        starts = [[timed(c, folder).seconds * 1000 for c in commands] for _ in range(rounds * 4)]
    least, one, two, size, share, gain, bare, both = map(median, zip(*rows, strict=True))
    alone, ours, help_ms = map(median, zip(*starts, strict=True))
    print(f"the floor        {least:8,.0f} decisions a second")
    print(f"with the rules   {bare:8.2f} of the floor, with no clock, checks, storage or start-up")
    print(f"--jobs 1         {one:8,.0f}, {share:.2f} of the floor")
    print(f"--jobs 2         {two:8,.0f}, {gain:.2f} times --jobs 1")
    print(f"two floors       {both:8.2f} times one")
    print(f"referee.bot      {ours - alone:8.1f} ms more than msgpack")
    print(f"referee --help   {help_ms:8.0f} ms")
    print(f"results file     {size:8.0f} bytes a hand")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 7)
