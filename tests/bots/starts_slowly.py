import time

from wire import play

time.sleep(0.6)
play()
