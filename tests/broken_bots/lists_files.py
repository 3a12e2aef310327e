import os
import sys

from wire import play

print([n for n in range(3, 256) if os.path.exists(f"/dev/fd/{n}")], file=sys.stderr)
play()
