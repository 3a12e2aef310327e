"""What the runner's workers do for the league and the staff. Each may be killed, and done again."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from referee.bots.manifest import Version
from referee.bots.versions import locate
from referee.errors import BadInput, CannotContinue
from referee.league.admission import admit, intact
from referee.league.apply import apply
from referee.league.changes import Refuse, SeatLate, SetUnchecked
from referee.league.context import Context
from referee.league.update import check_bots
from referee.league.upload_check import Outdated, Provided
from referee.store.private import PrivateFolder
from referee.store.private.actions import Action
from referee.store.reader import open_results, read_present
from referee.store.writer import open_writer

_NICENESS = 10


def check_applied(path: Path) -> None:
    """Gives the start-up check that the settings which the staff have applied call for."""
    was = read_present(path)
    if not was.state.unchecked:
        return
    if sandbox := was.settings.located(path).sandbox:
        sandbox.require()  # here, where its failure means trying again
    same = Provided(
        lambda now: (now.settings, now.state.unchecked) == (was.settings, was.state.unchecked)
    )
    with open_writer(path) as output:
        try:
            apply(output, same, *check_bots(path))
        except Outdated:
            raise
        except BadInput as error:  # a file has changed since, so the staff must apply it again
            apply(output, same, SetUnchecked(""))
            text = f"Could not check the tournament file's bots: {error}"
            PrivateFolder(path).actions.record("referee", Action("note", None, {"text": text}))


def seat_late(path: Path) -> None:
    waiting = PrivateFolder(path).uploads.waiting()
    with open_writer(path) as output:
        apply(output, SeatLate({upload.name for upload in waiting}))


def admit_again(context: Context, version: Version) -> None:
    """For one that has lost its copy. Files that have changed since are never let in by this."""
    path, name = context.path, version.bot.name
    with open_results(path) as results:
        settings, written = results.plan.settings.located(path), results.written()
        entry = results.moment.entries[name]
    bot = locate(version, path)
    (found,) = admit(context, settings, [bot], written, None)
    if found.bot.digest != version.bot.digest:
        raise CannotContinue(f"its copy is gone, and {bot.path} is missing or has changed")
    if found.refusal:
        same = Provided(
            lambda now: version.number in (now.entry(name).version, now.entry(name).latest)
        )
        with open_writer(path) as output:
            apply(output, same, Refuse(found.refusal, upload=entry.upload))
    elif not intact(version, settings, path):
        raise CannotContinue("its copy could not be kept")


def audit(path: Path) -> Any:
    """What `referee audit --format json` prints, less the samples that the organiser entered."""
    from referee.display.terminal.audit import show

    def niced() -> Any:
        if sys.platform == "linux":  # where only this thread is changed, and not the worker
            os.nice(_NICENESS)
        with open_results(path) as results:
            found, bots = json.loads(show(results, "json")), [one.bot for one in results.lineup()]
            own = {*results.plan.settings.baselines, *(b.name for b in bots if b.kind == "sample")}
        return found | {"unchanged": [one for one in found["unchanged"] if one["bot"] not in own]}

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(niced).result()
