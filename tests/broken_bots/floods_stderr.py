import sys

from wire import before

before(lambda: print("FIRST", "x" * 10_000_000, "LAST", file=sys.stderr))
