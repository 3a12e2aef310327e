"""What `breakpoint()` calls in a bot under `replay --into`, where stdin and stdout are the wire.

It runs in the bot's own Python, which may lack this package, so it stands alone in its folder.
"""

import os
import pdb
import sys
from functools import lru_cache


def start(*_: object, **__: object) -> None:
    if debugger := _debugger():
        debugger.set_trace(sys._getframe(1))


@lru_cache
def _debugger() -> "pdb.Pdb | None":
    why_not = os.environ.get("REFEREE_NO_DEBUGGER")
    if not why_not:
        try:
            keyboard = os.open(os.environ["REFEREE_TERMINAL"], os.O_RDONLY)
        except OSError as error:
            why_not = f"the terminal cannot be opened: {error.strerror}"
        else:
            # Through stderr, its words stay in order with whatever the bot prints.
            return pdb.Pdb(stdin=os.fdopen(keyboard), stdout=sys.stderr, nosigint=True)
    print(f"breakpoint() is skipped, since {why_not}.", file=sys.stderr, flush=True)
    return None
