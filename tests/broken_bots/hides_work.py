"""After greeting, computes in a child that it never waits for. Its argument is a file to make."""

import os
import signal
import sys
import time

from wire import play, send


def hello(_):
    send({"type": "ready"})
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    if not os.fork():
        while time.process_time() < 0.5:
            pass
        open(sys.argv[1], "w").close()
        os._exit(0)


play(hello=hello)
