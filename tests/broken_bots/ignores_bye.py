import signal
import time

from wire import play

signal.signal(signal.SIGTERM, signal.SIG_IGN)
play()
time.sleep(600)
