"""How long a person waits for a bot on a site, and what 30 people cost the league:

    python -m tests.benchmarks.games [--seconds N] [--against BOT] [idle] [round]

`idle` is one person on an idle site, and `round` is 30 at once while the league plays. With
neither, it measures both. Run it on two quiet cores, as with `taskset -c 0,1`.

Everybody in the crowd sits down at the same moment, and then moves about every two seconds, which
is quicker than people play. Each plays the starter bot, sent as from the editor, unless `--against`
names another. Memory is the proportional size of the site's whole tree.
"""

import argparse
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from statistics import median, quantiles

import psutil

from tests.benchmarks.measure import REFEREE
from tests.benchmarks.trials import STARTER, contest, pace
from tests.served import bearer
from tests.support import wait_until

THINKING_SECONDS = 2


class Person:
    def __init__(self, site, token, against):
        self.starts, self.replies, self.faults = [], [], 0
        self._site, self._token, self._against, self._game = site, token, against, None

    def act(self):
        site, began = self._site, time.monotonic()
        if self._game and self._game["turn"]:
            waits, reply = self.replies, site.move(self._token, self._game)
        elif self._against:
            waits, reply = self.starts, site.begin_game(self._token, against=self._against)
        else:
            sent = {"headers": bearer(self._token), "files": {"file": ("bot.py", STARTER)}}
            waits, reply = self.starts, site.post("/api/games", **sent)
        waits.append(time.monotonic() - began)
        self._game = reply.raise_for_status().json()
        self.faults += len(self._game["faults"])

    def play_until(self, end):
        while (then := time.monotonic() + random.uniform(0, 2 * THINKING_SECONDS)) < end:
            time.sleep(max(0, then - time.monotonic()))
            self.act()


def megabytes(site):
    held = 0
    for process in [psutil.Process(site.process.pid), *site.descendants()]:
        with suppress(psutil.NoSuchProcess):
            held += process.memory_full_info().pss
    return held / 2**20


def show(people):
    for label, waits in (
        ("to begin a game", [wait for one in people for wait in one.starts]),
        ("for a reply", [wait for one in people for wait in one.replies]),
    ):
        most = quantiles(waits, n=20, method="inclusive")[-1] if len(waits) > 1 else waits[0]
        print(
            f"  {label:16} median {median(waits):6.3f} s, 95% within {most:6.3f} s, "
            f"longest {max(waits):6.3f} s, of {len(waits):,}"
        )
    print(f"  Their bots had {sum(one.faults for one in people)} faults.")
    print(f"  load average {os.getloadavg()[0]:.1f}", flush=True)


def idle(against):
    print("One person, on an idle site")
    with contest(REFEREE) as (site, tokens):
        person, cpu = Person(site, tokens[0], against), site.process.cpu_seconds()
        while len(person.starts) < 3:
            person.act()
        each = (site.process.cpu_seconds() - cpu) / len(person.replies)
    print(f"  A reply took {1000 * each:.1f} ms of CPU, with its share of the game's start.")
    show([person])


def in_a_round(against, seconds):
    with contest(REFEREE, in_a_round=True) as (site, tokens):
        print(f"{len(tokens)} at once, during a round")
        # Or a request could go out on a spare connection just as the site closes that as idle.
        site.headers["Connection"] = "close"
        people = [Person(site, token, against) for token in tokens]
        so_far = pace(site)
        time.sleep(seconds / 2)
        usual, before = wait_until(so_far), megabytes(site)  # The standings may be further behind.
        with ThreadPoolExecutor(len(people)) as threads:
            list(threads.map(Person.act, people))
            so_far, end = pace(site), time.monotonic() + seconds
            list(threads.map(lambda one: one.play_until(end), people))
        kept, each = so_far() / usual, (megabytes(site) - before) / len(people)
        table = site.table()
    assert not table["complete"], "the round ended before the games did"
    faults = sum(one["faults"] for one in table["standings"])
    print(f"  The league kept {kept:.0%} of its pace while they played, with {faults} faults.")
    print(f"  A game took {each:.0f} MB, with its bot.")
    show(people)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--seconds", type=int, default=60, help="for which the crowd plays")
    parser.add_argument("--against")
    given = parser.parse_args()
    if not set(given.parts) <= {"idle", "round"}:
        parser.error("choose from idle, round")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or a checkout is compiled at every start
    if "idle" in (parts := given.parts or ["idle", "round"]):
        idle(given.against)
    if "round" in parts:
        in_a_round(given.against, given.seconds)
