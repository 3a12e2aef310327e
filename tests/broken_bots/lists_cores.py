import os
import sys

from wire import play

print(*sorted(os.sched_getaffinity(0)), file=sys.stderr)
play()
