"""Go's standard library, compiled once, of which each sandboxed build gets a copy of its own.

Only the kit is ever built into this cache, and a bot's build can only read it.
"""

import hashlib
import shutil
from pathlib import Path

from filelock import FileLock

from referee.bots import folders
from referee.bots.languages import BUILT_IN, SAMPLES, stamp_of
from referee.bots.requirements.installing import cache_folder
from referee.host.build import run_build
from referee.host.event_loop import run_async
from referee.host.launch import Program
from referee.host.limits import Limits
from referee.host.sandbox import Sandbox


def warm(sandbox: Sandbox) -> Path | None:
    """None if it cannot be made, which only makes a build slower."""
    go = BUILT_IN["go"]
    key = hashlib.sha256(repr((stamp_of(go), sandbox.extra)).encode()).hexdigest()[:16]
    place = cache_folder() / f"go-cache-{key}"
    try:
        place.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{place}.lock"):
            if not place.exists():
                _fill(place, sandbox)
    except OSError:
        return None
    return place if place.exists() else None


def _fill(place: Path, sandbox: Sandbox) -> None:
    go = BUILT_IN["go"]
    with folders.scratch(place.parent) as aside:
        for name in (go.file, *go.library):
            shutil.copyfile(SAMPLES / go.sample / name, aside / name)
        build = (word.replace("{file}", go.file) for word in go.build)
        program = Program(("env", f"GOCACHE={aside / 'cache'}", *build), aside)
        if not run_async(run_build, program, Limits(), sandbox):
            (aside / "cache").rename(place)
