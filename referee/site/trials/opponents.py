"""Whom a trial may be against: a Python sample, a baseline, or the entrant's playing version."""

from functools import cache
from pathlib import Path

from referee.bots import samples
from referee.bots.manifest import Version
from referee.errors import BadInput
from referee.store.private import PrivateFolder, Upload
from referee.store.reader import Results, open_results

MINE = "mine"
DEFAULT = "sample:keeper"


def opponent_named(path: Path, name: str, given: str) -> str:
    """As a trial stores it. The refusal is the same for another entrant as for nobody."""
    wanted = given.strip().casefold() or DEFAULT
    if wanted in python_samples():
        return wanted
    if wanted == MINE:
        playing_upload(PrivateFolder(path), name)
        return MINE
    with open_results(path) as results:
        known = baselines(results)
    for one in sorted(known, key=lambda one: one != given.strip()):
        if one.casefold() == wanted:
            return one
    choices = ", ".join([MINE, *known, *python_samples()])
    raise BadInput(f"A trial cannot be against that bot. Choose one of these: {choices}.")


@cache
def python_samples() -> list[str]:
    bots = [samples.sample(name) for name in samples.names() if name not in samples.NEED_NETWORK]
    return [f"sample:{bot.name}" for bot in bots if bot.command[0] == "{python}" and not bot.build]


def baselines(results: Results) -> dict[str, Version]:
    moment = results.moment
    entries = ((name, moment.entries.get(name)) for name in moment.settings.baselines)
    return {
        name: results.version(moment.ids[name], entry.version)
        for name, entry in entries
        if entry and entry.plays and entry.version and entry.origin != "upload"
    }


def playing_upload(private: PrivateFolder, name: str) -> Upload:
    if accepted := [one for one in private.uploads.of(name) if one.state == "accepted"]:
        return accepted[-1]
    raise BadInput("You have no playing version yet. Hand one in, or choose another opponent.")
