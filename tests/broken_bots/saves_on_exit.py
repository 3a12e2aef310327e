import atexit
import sys
import time

from wire import play

atexit.register(lambda: (time.sleep(0.03), print("saved", file=sys.stderr)))
play()
