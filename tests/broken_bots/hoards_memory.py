"""Arguments: megabytes, how many children, and whether they share it or each hold their own."""

import os
import sys
import time

from wire import before

megabytes, children, shared = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3] == "shared"
held = []


def hoard():
    held.append(b"x" * (megabytes << 20))
    for _ in range(children):
        if not os.fork():
            held.append(shared or b"y" * (megabytes << 20))
            time.sleep(600)
    time.sleep(float(sys.argv[4]))


before(hoard)
