"""After greeting, computes for 300 ms in brief children that it never waits for, and says so.

Its arguments are how it disowns them, and how many milliseconds each lives.
"""

import ctypes
import os
import signal
import struct
import sys
import time

from wire import play, send

how, each = sys.argv[1], float(sys.argv[2]) / 1000
SA_NOCLDWAIT = 2


def hello(_):
    send({"type": "ready"})
    if how == "ignored":
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    elif how == "flagged":
        action = struct.pack("136xi12x", SA_NOCLDWAIT)
        assert ctypes.CDLL(None).sigaction(signal.SIGCHLD, action, None) == 0
    for _ in range(round(0.3 / each)):
        ended, running = os.pipe()
        if not os.fork():
            if how != "orphaned" or not os.fork():
                while time.process_time() < each:
                    pass
            os._exit(0)
        os.close(running)
        os.read(ended, 1)
        os.close(ended)
        if how in ("orphaned", "waited"):
            os.wait()
    print("done", file=sys.stderr, flush=True)


play(hello=hello)
