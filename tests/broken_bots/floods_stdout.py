import os

from wire import before

before(lambda: os.execvp("yes", ["yes", "x"]))
