"""What a site would hold against an upload, apart from how it plays."""

import os
from pathlib import Path

from referee.bots.archives.members import what_to_leave_out
from referee.bots.manifest import Bot
from referee.game.faults import Fault

UNCONFINED = (
    "It was checked outside the sandbox. On the site it has no network, even to build, and sees "
    "only its own files, which it cannot change in play."
)
_MB = 1024 * 1024


def past_upload_limit(bot: Bot, upload_mb: int) -> Fault | None:
    if not os.path.isfile(bot.path) or (size := os.path.getsize(bot.path)) <= upload_mb * _MB:
        return None
    said = f"it is {size / _MB:,.1f} MB, and the limit for an upload is {upload_mb:,} MB"
    if bot.kind == "archive":
        said += f"; {what_to_leave_out(Path(bot.path))}"
    return Fault("start", said)
