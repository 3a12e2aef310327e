"""Arguments: milliseconds of CPU time, and on how many of its first turns."""

import sys
import time

from wire import before


def compute():
    end = time.process_time() + int(sys.argv[1]) / 1000
    while time.process_time() < end:
        pass


before(compute, range(int(sys.argv[2]) + 1))
