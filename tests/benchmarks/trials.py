"""How long "Try it" keeps students waiting, beside another install in the same run:

    python -m tests.benchmarks.trials [--beside REFEREE] [--repeats N] [idle] [crowd] [round]

`idle` is one student on an idle site, `crowd` is 30 at once, and `round` is the same crowd while
the league plays. With none of them, it measures all three. A crowd can take an older release
minutes. Run it on two quiet cores, as with `taskset -c 0,1`.

Each install serves the contest that its own `new --contest` writes, and both try this checkout's
starter bot. CPU time is that of the site's whole tree, sandboxed bots and any round included.
"""

import argparse
import csv
import os
import re
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tests.benchmarks.measure import REFEREE, Counted
from tests.served import Site
from tests.support import ROOT, wait_until

STUDENTS = [f"student{n}" for n in range(30)]
STARTER = (ROOT / "referee/bots/starter.py.txt").read_text()


def has_ended(answer):
    return answer["state"] != "waiting"


def has_a_hand(answer):
    return bool(answer["watch"])


def has_a_figure(answer):
    return answer["advantage"] is not None and (answer["hands"] >= 500 or has_ended(answer))


# Each row has what it waits for, and the most that it should take of release 0f17f0b's time.
BROKEN = {"a syntax error": (has_ended, 0.35)}
ALONE = {
    "the first hand to watch": (has_a_hand, 0.07),
    "a first figure, from 500 hands": (has_a_figure, 0.2),
    "the verdict": (has_ended, 0.5),
}
TOGETHER = {
    "everybody has a hand to watch": (has_a_hand, 0.15),
    "the last verdict": (has_ended, 0.4),
}


class Wait(NamedTuple):
    seconds: float
    cpu_seconds: float
    hands: int  # the fewest that any of the answers had by then


@contextmanager
def contest(referee, in_a_round=False):
    """The site, and its students' tokens."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, log = Path(scratch), Path(scratch, "serve.log")

        def run(*words):
            command = [*referee, *words]
            return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)

        run("new", "--contest", "c")
        if in_a_round:  # The baselines' round then outlasts the crowd.
            file = folder / "c/contest.toml"
            file.write_text(re.sub(r"(?m)^series = \d+", "series = 20000", file.read_text()))
        serve = [*referee, "serve", "c/contest.toml", "--submissions", "--port", "0"]
        with (
            log.open("w") as stderr,
            Counted(serve, cwd=folder, stdout=subprocess.PIPE, stderr=stderr, text=True) as server,
        ):
            try:
                with Site(server, log) as site:
                    wait_until(lambda: site.table()["hands" if in_a_round else "complete"], 600)
                    site.wait_for_languages()
                    rows = run("invite", "c/contest.db", *STUDENTS).stdout.splitlines()
                    tokens = [row["token"] for row in csv.DictReader(rows)]
                    site.tried(tokens[0], "def choose(:\n")  # which fills the caches
                    yield site, tokens
            finally:
                server.terminate()


def waits(site, tokens, source, rows):
    """They all try it at once. A row's wait ends when the last of them has seen it."""
    began, cpu = time.monotonic(), site.process.cpu_seconds()
    with ThreadPoolExecutor(len(tokens)) as threads:
        replies = threads.map(lambda token: site.try_out(token, source).raise_for_status(), tokens)
        asked = {token: reply.json()["id"] for token, reply in zip(tokens, replies, strict=True)}
    seen = {row: {} for row in rows}
    while asked:
        # Answering costs the site time too, so a long wait is looked at less often.
        time.sleep(max(0.015 * len(asked), (time.monotonic() - began) / 40))
        for token, number in list(asked.items()):
            answer = site.trial(token, number)
            now = Wait(time.monotonic() - began, site.process.cpu_seconds() - cpu, answer["hands"])
            for row, (shows, _) in rows.items():
                if shows(answer):
                    seen[row].setdefault(token, now)
            if has_ended(answer):
                expected = "done" if source == STARTER else "failed"
                assert (answer["state"], answer["faults"]) == (expected, 0), answer
                del asked[token]
    assert all(len(some) == len(tokens) for some in seen.values()), seen
    return {
        row: max(some.values())._replace(hands=min(one.hands for one in some.values()))
        for row, some in seen.items()
    }


def show(rows, ours, theirs=None):
    """Each install has a list of repeats. A share is the median of the repeats' own shares."""
    for row, (_, target) in rows.items():
        for label, repeats in ((row, ours), ("  the other install", theirs)):
            if repeats:
                seconds, cpu, hands = map(median, zip(*(one[row] for one in repeats), strict=True))
                print(f"  {label:32}{seconds:7.2f} s{cpu:8.2f} s of CPU{hands:7,.0f} hands")
        if theirs:
            pairs = [(one[row], other[row]) for one, other in zip(ours, theirs, strict=True)]
            wait = median(one.seconds / other.seconds for one, other in pairs)
            cpu = median(one.cpu_seconds / other.cpu_seconds for one, other in pairs)
            print(f"  {'  as a share of that':32}{wait:7.2f}{cpu:10.2f}   (at most {target})")
    print(f"  load average {os.getloadavg()[0]:.1f}", flush=True)


def idle(installs, repeats):
    print("One student, on an idle site")
    with ExitStack() as stack:
        sites = [stack.enter_context(contest(referee)) for referee in installs]
        measured = [[] for _ in sites]
        for _ in range(repeats):
            for (site, (token, *_)), so_far in zip(sites, measured, strict=True):
                broken = waits(site, [token], "def choose(:\n", BROKEN)
                so_far.append(broken | waits(site, [token], STARTER, ALONE))
    show(BROKEN | ALONE, *measured)


def pace(site):
    """A function that gives the league's hands a second since now."""
    began, hands = time.monotonic(), site.table()["hands"]
    return lambda: (site.table()["hands"] - hands) / (time.monotonic() - began)


def crowd_at_rest(referee):
    with contest(referee) as (site, tokens):
        return waits(site, tokens, STARTER, TOGETHER)


def crowd_in_a_round(referee):
    with contest(referee, in_a_round=True) as (site, tokens):
        so_far = pace(site)
        time.sleep(8)
        usual, so_far = wait_until(so_far), pace(site)  # The standings may be further behind.
        measured, kept = waits(site, tokens, STARTER, TOGETHER), so_far() / usual
        table = site.table()
    assert not table["complete"], "the round ended before the crowd did"
    faults = sum(one["faults"] for one in table["standings"])
    who = "this" if referee == REFEREE else "the other"
    print(f"  With {who} install, the league kept {kept:.0%} of its pace, with {faults} faults.")
    return measured


def main(parts, installs, repeats):
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or a checkout is compiled at every start
    if "idle" in parts:
        idle(installs, repeats)
    for part, when, crowd in (
        ("crowd", "on an idle site", crowd_at_rest),
        ("round", "during a round", crowd_in_a_round),
    ):
        if part in parts:
            print(f"{len(STUDENTS)} at once, {when}")
            show(TOGETHER, *([crowd(referee)] for referee in installs))


if __name__ == "__main__":
    parser, every_part = argparse.ArgumentParser(usage=__doc__), ["idle", "crowd", "round"]
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--beside", type=os.path.abspath)
    parser.add_argument("--repeats", type=int, default=3, help="of the idle rows")
    given = parser.parse_args()
    if not set(given.parts) <= set(every_part):
        parser.error(f"choose from {', '.join(every_part)}")
    others = [[given.beside]] if given.beside else []
    main(given.parts or every_part, [REFEREE, *others], given.repeats)
