"""An entrant's latest builds, so that a file which is tried and then handed in is built once.

Each entrant has a folder of their own, which no build and no bot is shown. A build is copied into
it before its bot first starts, and is only ever copied out again.
"""

import hashlib
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from referee.bots import copies, folders
from referee.bots.languages import stamp_of
from referee.bots.manifest import Bot, language_row
from referee.game.faults import Fault

_KEPT = 2


def build_once(bot: Bot, kept: Path, build: Callable[[], Fault | None]) -> Fault | None:
    """`bot` has its digest and an unbuilt copy. `kept` is from `copies.kept_builds_of`."""
    language, copy = language_row(bot), Path(bot.copy)
    # A build that its author wrote may put its own folder's path into what it makes.
    if not (language and bot.build):
        return build()
    key = repr((bot.digest, bot.source, stamp_of(language)))
    place = kept / hashlib.sha256(key.encode()).hexdigest()[:32]
    kept.mkdir(parents=True, exist_ok=True)
    with FileLock(kept / "lock"):
        if place.exists():
            folders.remove(copy)
            copies.copy_files(place, copy)
            return None
    if (fault := build()) or not kept.exists():  # its entrant may have been forgotten meanwhile
        return fault
    with FileLock(kept / "lock"):
        folders.remove(aside := kept / "new")  # left by a check that was killed
        builds = sorted(filter(Path.is_dir, kept.iterdir()), key=lambda one: -one.stat().st_mtime)
        for old in builds[_KEPT - 1 :]:
            folders.remove(old.rename(aside))  # so that half a build never has a whole one's name
        if not place.exists():
            copies.copy_files(copy, aside)
            aside.rename(place)
    return None
