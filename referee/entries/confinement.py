"""Which entries the sandbox could not keep from a secret."""

from collections.abc import Collection
from pathlib import Path

from referee.entries.manifest import Bot, Excluded
from referee.errors import BadInput
from referee.host.sandbox import Sandbox


def unconfinable(
    bots: list[Bot], sandbox: Sandbox, results: Path, source: str, matched: Collection[str]
) -> list[Excluded]:
    """Those among the `matched`, which a glob found. `source` is the tournament file, if any.

    Any other such bot, or a secret that all bots could read, is the organiser's to put right.
    """
    homes = {bot.name: Path(bot.path) for bot in bots if bot.kind != "sample"}
    secrets = {results.resolve(): "the results file"}
    if source:
        secrets[Path(source)] = "the tournament file"
    secrets = {home: f"the bot {name}" for name, home in homes.items()} | secrets
    for folder in sandbox.readable():
        for secret, what in secrets.items():
            if secret.is_relative_to(folder):
                raise BadInput(f"sandbox: {what} is in {folder}, which every bot can read; move it")
    refused = []
    for name, home in homes.items():
        for secret, what in secrets.items():
            if home in secret.parents or (home == secret and not what.startswith("the bot")):
                reason = f"cannot be confined, since its folder holds {what}"
                if name not in matched:
                    raise BadInput(f"sandbox: {name} {reason}; give it a folder of its own")
                refused.append(Excluded(name, reason))
                break
    return refused
