"""How long a trial takes on an idle site, and when 30 students ask at once during a round:

python -m tests.benchmarks.trials

It takes about two minutes. Run it on two cores, as with `taskset -c 0,1`.
"""

import os
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil

from tests.served import bot, invite, open_league, served
from tests.support import Referee, wait_until

STUDENTS = [f"student{n}" for n in range(30)]
STARTER = (Path(__file__).parents[2] / "referee/site/templates/starter.py.txt").read_text()
IDLE = 'bots = ["sample:keeper", "sample:dump"]\nsandbox = true\n'
BUSY = f"{IDLE}series = 100000\n"


def load():
    return f"load average {os.getloadavg()[0]:.1f}"


def alone(site, token, label, source):
    server, began = psutil.Process(site.process.pid), time.monotonic()
    before = sum(server.cpu_times()[2:4])
    answer = site.tried(token, source)
    took, cpu = time.monotonic() - began, sum(server.cpu_times()[2:4]) - before
    print(f"{label}: {took:.1f} s ({cpu:.1f} s of CPU), {answer['hands']} hands, {load()}")


def pace(site):
    """A function that gives the league's hands a second since now."""
    began, hands = time.monotonic(), site.table()["hands"]
    return lambda: (site.table()["hands"] - hands) / (time.monotonic() - began)


def crowd(site, tokens):
    wait_until(lambda: site.table()["hands"])
    so_far = pace(site)
    time.sleep(8)
    wait_until(so_far)  # on a busy machine, the standings can be further behind than that
    usual, so_far, began = so_far(), pace(site), time.monotonic()
    asked = {token: site.try_out(token, STARTER).json()["id"] for token in tokens}
    waits, hands = [], []
    while asked:
        time.sleep(0.3)
        for token, number in list(asked.items())[:4]:  # they are answered in turn
            if (answer := site.trial(token, number))["state"] != "waiting":
                assert (answer["state"], answer["faults"]) == ("done", 0), answer
                waits.append(time.monotonic() - began)
                hands.append(answer["hands"])
                del asked[token]
    faults = [one["faults"] for one in site.table()["standings"]]
    print(
        f"{len(waits)} at once: first {waits[0]:.0f} s, median {median(waits):.0f} s, "
        f"last {waits[-1]:.0f} s; {min(hands)} to {max(hands)} hands each; the league kept "
        f"{so_far() / usual:.0%} of its pace, with faults {faults}; {load()}"
    )


def main():
    with tempfile.TemporaryDirectory() as folder:
        referee = Referee(Path(folder))
        (token,) = open_league(referee, "ann", settings=IDLE).values()
        with served(referee, "--submissions") as site:
            alone(site, token, "A syntax error", "def choose(:\n")
            alone(site, token, "A fault in every hand", bot(each_move="view.playz"))
            alone(site, token, "The starter", STARTER)
    with tempfile.TemporaryDirectory() as folder:
        referee = Referee(Path(folder))
        file = referee.write("t.toml", BUSY)
        with served(referee, "--submissions", "--out", "r.db", results=file) as site:
            crowd(site, invite(referee, *STUDENTS).values())


if __name__ == "__main__":
    main()
