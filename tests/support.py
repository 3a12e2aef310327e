"""What tests of every kind share."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests import forked, trusting

ROOT = Path(__file__).resolve().parent.parent
COMMAND = [sys.executable, "-c", trusting.PROGRAM]


class Referee:
    """Runs the real command in one folder."""

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *words, status=0, input="", **options):
        words = [str(word) for word in words]
        if forked.AVAILABLE and not options:
            done = forked.run(words, self.folder, input)
        else:
            options |= {"capture_output": True, "encoding": "utf-8", "timeout": 600}
            done = subprocess.run([*COMMAND, *words], cwd=self.folder, input=input, **options)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback (most" not in done.stderr or "--into" in words, done.stderr
        return done

    def json(self, *words, **options):
        return json.loads(self(*words, "--format", "json", **options).stdout)

    def export(self, results):
        return [json.loads(line) for line in self("export", results).stdout.splitlines()]

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path


def require(present, reason):
    """Skips a test that needs something a user may lack. In CI, nothing may be lacking."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def require_programs(*programs):
    for program in programs:
        require(shutil.which(program), f"needs {program} on the PATH")


def local_cluster(folder, workers=1):
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        local_directory=str(folder),
        silence_logs=50,
    )


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def as_released(hand):
    """An exported hand without the keys that later releases added."""
    return {key: value for key, value in hand.items() if key != "round"}


def digest_of_hands(hands):
    lines = "".join(json.dumps(as_released(hand)) + "\n" for hand in hands)
    return hashlib.sha256(lines.encode()).hexdigest()[:16]
