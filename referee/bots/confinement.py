"""Which entries the sandbox could not keep from a secret."""

import os
from bisect import bisect_left
from collections.abc import Collection
from pathlib import Path

from referee.bots.manifest import Bot, Excluded
from referee.errors import BadInput
from referee.host.sandbox import Sandbox


def unconfinable(
    bots: list[Bot], sandbox: Sandbox, results: Path, source: str, matched: Collection[str]
) -> list[Excluded]:
    """Those among the `matched`, which a glob found. `source` is the tournament file, if any.

    Any other such bot, or a secret that all bots could read, is the organiser's to put right.
    """
    homes = {bot.name: bot.path for bot in bots if bot.kind != "sample"}
    files = {str(results.resolve()): "the results file"}
    if source:
        files[source] = "the tournament file"
    secrets = {home: f"the bot {name}" for name, home in homes.items()} | files
    in_order = sorted(secrets)

    def within(folder: str) -> str | None:
        """Paths that begin alike are sorted together, so one look is enough."""
        start = os.path.join(folder, "")
        place = bisect_left(in_order, start)
        return next((secrets[p] for p in in_order[place : place + 1] if p.startswith(start)), None)

    for folder in map(str, sandbox.readable()):
        if what := secrets.get(folder) or within(folder):
            raise BadInput(f"sandbox: {what} is in {folder}, which every bot can read; move it")
    refused = []
    for name, home in homes.items():
        if what := within(home) or files.get(home):
            reason = f"cannot be sandboxed, since its folder holds {what}"
            if name not in matched:
                raise BadInput(f"sandbox: {name} {reason}; give it a folder of its own")
            refused.append(Excluded(name, reason))
    return refused
