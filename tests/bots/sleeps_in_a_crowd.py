"""Sleeps for so many milliseconds a move, while 30 threads wake every millisecond."""

import sys
import time
from threading import Thread

from wire import before


def fidget():
    while True:
        time.sleep(0.001)


for _ in range(30):
    Thread(target=fidget, daemon=True).start()
before(lambda: time.sleep(int(sys.argv[1]) / 1000), range(10_000))
