"""The argument marks them, so that a test can look for them."""

import subprocess
import sys

from wire import play

SLEEPER = ["sh", "-c", "sleep 600; :", sys.argv[1]]
subprocess.Popen(SLEEPER)
subprocess.Popen(SLEEPER, start_new_session=True)
subprocess.Popen(SLEEPER, start_new_session=True, env={})
subprocess.run(["sh", "-c", '"$@" &', "-", *SLEEPER], start_new_session=True)  # an orphan
play()
