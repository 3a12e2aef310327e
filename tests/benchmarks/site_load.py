"""100 readers on a league of 60 while it plays a round. It takes about five minutes:

python -m tests.benchmarks.site_load

The league has the usual 7,080 matches and 70,800 series, which is what the table is made from,
but one hand a series. The entrant's bot computes for half its time a move, and has no bank.
"""

import tempfile
import time
from pathlib import Path
from random import Random
from statistics import quantiles

import psutil
import trio

from tests.served import bot, open_league, served
from tests.support import Referee, wait_until

READERS, SECONDS = 100, 60
BOTS = [f"sample:keeper@suit_weight={n / 4}" for n in range(59)]
LEAGUE = f"bots = {BOTS}\nsandbox = true\nrules.hands = 1\nlimits.bank_ms = 0\n"
THINKS = "end = time.process_time() + 0.05\n    while time.process_time() < end: pass"


async def read(port, path, first, waits):
    """On a new connection each time, and with no cache. A late start counts as waiting."""
    for due in (first + 2 * n for n in range(SECONDS // 2)):
        await trio.sleep_until(due)
        async with await trio.open_tcp_stream("127.0.0.1", port) as stream:
            asked = f"GET {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"
            await stream.send_all(asked.encode())
            reply = b"".join([chunk async for chunk in stream])
        assert reply.startswith(b"HTTP/1.1 200")
        waits.append((trio.current_time() - due) * 1000)


async def crowd(port, path):
    waits, random = [], Random(1)
    async with trio.open_nursery() as nursery:
        for _ in range(READERS):
            nursery.start_soon(read, port, path, trio.current_time() + 2 * random.random(), waits)
    return waits


def measure(site, label, path):
    server, before = psutil.Process(site.process.pid), site.table()["hands"]
    server.cpu_percent()
    cuts = quantiles(trio.run(crowd, site.base_url.port, path), n=100)
    print(
        f"{label}, {path}: median {cuts[49]:.0f}, 95th {cuts[94]:.0f}, 99th {cuts[98]:.0f} ms;"
        f" the web process took {server.cpu_percent():.0f}% of a core and"
        f" {server.memory_info().rss / 2**20:.0f} MB;"
        f" {site.table()['hands'] - before} new hands",
        flush=True,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        referee = Referee(Path(folder))
        [token] = open_league(referee, "entrant", settings=LEAGUE).values()
        with served(referee, "--submissions") as site:
            measure(site, "at rest", "/")
            began = time.monotonic()
            site.hand_in(token, bot(each_move=THINKS))
            checked = time.monotonic() - began
            wait_until(lambda: site.standing("entrant").get("hands"), 600)
            print(f"checked in {checked:.1f} s, and ranked in {time.monotonic() - began:.0f} s")
            for path in ("/", "/api/table"):
                measure(site, "in play", path)
            table = site.table()
        assert not table["complete"]
        print(f"faults: {sum(one['faults'] for one in table['standings'])}")
