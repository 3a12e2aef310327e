"""Times one command, and counts the CPU time of its whole tree of processes."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from referee.host.cpu_counter import open_counter

REFEREE = [str(Path(sys.executable).with_name("referee"))]


class Counted(subprocess.Popen):
    """The kernel counts its whole tree, since `wait4` and `/proc` miss the inside of a sandbox."""

    def __init__(self, command, **options):
        # The command is held back until the counter is open, so that every child inherits it.
        held = ["sh", "-c", 'read -r _ && exec "$@"', "sh", *command]
        super().__init__(held, stdin=subprocess.PIPE, **options)
        with self.stdin:
            self._counter = open_counter(self.pid)
            assert self._counter is not None, "this system refuses perf_event_open"
            os.write(self.stdin.fileno(), b"\n")

    def cpu_seconds(self):
        return int.from_bytes(os.read(self._counter, 8), sys.byteorder) / 1e9

    def __exit__(self, *error):
        os.close(self._counter)
        super().__exit__(*error)


class Measured(NamedTuple):
    seconds: float
    megabytes: float  # the most that any one of its processes held
    output: bytes  # its start, if there is a lot
    cpu_seconds: float  # of its whole tree, sandboxed bots included


def timed(command, folder, cores=None):
    everywhere = os.sched_getaffinity(0)
    with tempfile.TemporaryFile() as output:
        os.sched_setaffinity(0, cores or everywhere)
        with Counted(command, cwd=folder, stdout=output) as process:
            began = perf_counter()
            os.sched_setaffinity(0, everywhere)
            _, status, usage = os.wait4(process.pid, 0)
            seconds, cpu = perf_counter() - began, process.cpu_seconds()
            process.returncode = status
        assert status == 0, command
        output.seek(0)
        return Measured(seconds, usage.ru_maxrss / 1024, output.read(1_000_000), cpu)
