"""Arguments: milliseconds, and on how many of its first turns."""

import sys
import time

from wire import before

before(lambda: time.sleep(int(sys.argv[1]) / 1000), range(int(sys.argv[2]) + 1))
