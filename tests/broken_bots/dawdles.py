"""Arguments: milliseconds to sleep, and on one turn in how many."""

import sys
import time

from wire import before

every = int(sys.argv[2])
before(lambda: time.sleep(int(sys.argv[1]) / 1000), range(every, 100_000, every))
