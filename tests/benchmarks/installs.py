"""For the benchmarks of large leagues, which measure this install and another in one run.

`--beside REFEREE CHECKOUT` names the other's command and its checkout, whose own test helpers make
up its leagues. `--keep FOLDER` keeps those leagues for the next run.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tests.benchmarks.measure import REFEREE, Counted
from tests.served import Site
from tests.support import ROOT


class Install(NamedTuple):
    referee: Path
    checkout: Path
    leagues: Path

    def python(self, code, *words):
        """A command to run in its checkout."""
        return [self.referee.with_name("python"), "-c", code, *map(str, words)]

    def run(self, code, *words):
        subprocess.run(self.python(code, *words), cwd=self.checkout, check=True)

    def league(self, name, code, *words):
        """A fresh copy of the folder that `code` fills, which is given it as its first argument."""
        folder, kept = self.leagues / name, self.leagues / f"{name}.kept"
        shutil.rmtree(folder, ignore_errors=True)
        if kept.exists():
            return shutil.copytree(kept, folder, symlinks=True)
        folder.mkdir(parents=True)
        self.run(code, folder, *words)
        shutil.copytree(folder, kept, symlinks=True)
        return folder

    @contextmanager
    def serving(self, folder, *options):
        command, log = [self.referee, "serve", "r.db", "--port", "0", *options], folder / "log"
        with (
            log.open("w") as stderr,
            Counted(command, cwd=folder, stdout=subprocess.PIPE, stderr=stderr, text=True) as site,
        ):
            try:
                with Site(site, log) as client:
                    yield client
            finally:
                site.terminate()


@contextmanager
def from_the_command_line(usage, sizes):
    """The installs, with this one first, the sizes of league, and the number of repeats."""
    parser = argparse.ArgumentParser(usage=f"{usage}\n{__doc__}")
    parser.add_argument("sizes", nargs="*", type=int, default=sizes)
    parser.add_argument("--beside", nargs=2, type=os.path.abspath, metavar=("REFEREE", "CHECKOUT"))
    parser.add_argument("--keep", type=os.path.abspath, metavar="FOLDER")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or a checkout is compiled at every start
    with tempfile.TemporaryDirectory() as scratch:
        leagues = Path(given.keep or scratch).resolve()
        installs = [Install(Path(*REFEREE), ROOT, leagues / "this")]
        if given.beside:
            installs.append(Install(*map(Path, given.beside), leagues / "other"))
        yield installs, given.sizes, given.repeats


def cpu_at_rest(site):
    """The CPU seconds of its whole tree, once it has nothing left to do."""
    before = None
    while (now := site.process.cpu_seconds()) - (before or 0) > 0.06 or before is None:
        before = now
        time.sleep(1)
    return now


def show(row, target, ours, theirs=None):
    """Each install has a list of repeats, which are pairs of seconds and CPU seconds."""
    for label, repeats in ((row, ours), ("  the other install", theirs)):
        if repeats:
            seconds, cpu = map(median, zip(*repeats, strict=True))
            print(f"{label:48}{seconds:7.2f} s{cpu:8.2f} s of CPU")
    if theirs:
        pairs = list(zip(ours, theirs, strict=True))
        wait, cpu = (median(one[n] / other[n] for one, other in pairs) for n in (0, 1))
        aim = f"   (at most {target})" if target else ""
        print(f"{'  as a share of that':48}{wait:7.2f}{cpu:10.2f}{aim}")
    print(f"  load average {os.getloadavg()[0]:.1f}", flush=True)
