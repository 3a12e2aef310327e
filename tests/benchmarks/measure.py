"""Times one command."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

REFEREE = [str(Path(sys.executable).with_name("referee"))]


class Measured(NamedTuple):
    seconds: float
    megabytes: float  # the most that any one of its processes held
    output: bytes  # its start, if there is a lot
    cpu_seconds: float  # of it and of every process that it waited for


def timed(command, folder, cores=None):
    everywhere = os.sched_getaffinity(0)
    with tempfile.TemporaryFile() as output:
        os.sched_setaffinity(0, cores or everywhere)
        began = perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=output)
        os.sched_setaffinity(0, everywhere)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = perf_counter() - began
        process.returncode = status
        assert status == 0, command
        output.seek(0)
        cpu = usage.ru_utime + usage.ru_stime
        return Measured(seconds, usage.ru_maxrss / 1024, output.read(1_000_000), cpu)
