"""The one way into a league: a bot is built and started once, and is given its digest.

What a refusal leads to is the caller's choice.
"""

import os
import shutil
from bisect import bisect_left
from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path

from referee.bots import copies, samples
from referee.bots.manifest import Bot, Excluded, Version
from referee.bots.references import Entries
from referee.bots.requirements.installing import packages_of
from referee.bots.startup_check import Admission as Admission
from referee.bots.startup_check import StartupCheck, by_home, check_versions
from referee.bots.versions import Written, locate
from referee.errors import BadInput, CannotContinue
from referee.host.sandbox import Sandbox
from referee.host.slips import is_compilers_error
from referee.league.context import Context
from referee.league.pool import Pool
from referee.schedule.settings import Settings
from referee.store.private import PrivateFolder
from referee.store.reader import Results, open_results, read_present

_FULL_BYTES = 1024**2


def screen(entries: Entries, settings: Settings, results: Path) -> tuple[list[Bot], list[Excluded]]:
    """Parts the entries that may have the start-up check from those that are refused before it."""
    refused = list(entries.excluded)
    if sandbox := settings.sandbox:
        refused += cannot_be_sandboxed(
            entries.bots, sandbox, results, settings.source, entries.matched
        )
    names = {one.bot for one in refused}
    return [bot for bot in entries.bots if bot.name not in names], refused


def cannot_be_sandboxed(
    bots: list[Bot], sandbox: Sandbox, results: Path, tournament: str, matched: Collection[str]
) -> list[Excluded]:
    """Those among the `matched`, which a glob found. `tournament` is its file, if any.

    Any other such bot, or a secret that all bots could read, is the organiser's to put right.
    """
    homes = {bot.name: bot.path for bot in bots if bot.kind != "sample"}
    files = {str(results.resolve()): "the results file"}
    if tournament:
        files[tournament] = "the tournament file"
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


def admit(
    context: Context,
    settings: Settings,
    bots: list[Bot],
    written: Mapping[str, Written],
    pool: Pool | None = None,
    kept: Path | None = None,
) -> list[Admission]:
    """In the order of the bots. `written` is by name. With no pool, it works in this process.

    A stored version whose copy is whole is only started. Any other bot is read as its files are
    now, so its digest may not be the one that it came with. `kept` is the folder of kept builds,
    if the bots are one entrant's.
    """
    if not bots:
        return []
    # This only saves building many bots in vain, since a refusal has the sandbox tried anyway.
    if settings.sandbox and len(bots) > 1:
        settings.sandbox.require()
    context.watcher.stage("Building bots", len(bots))
    checks = [
        (
            StartupCheck(own, settings.rules, settings.limits, settings.sandbox, kept),
            [written.get(bot.name, Written()) for bot in own],
            context.path.resolve(),
        )
        for own in by_home(bots)
    ]
    by_name = {}
    for some in pool.map(_check, checks) if pool else map(_check, checks):
        for one in some:
            by_name[one.bot.name] = one
            context.watcher.advance()
    if refusals := [one.refusal for one in by_name.values() if one.refusal]:
        rule_out_the_machine(refusals, settings, context.path)
    return [by_name[bot.name] for bot in bots]


def rule_out_the_machine(refusals: list[Excluded], settings: Settings, results: Path) -> None:
    """A bot's own words are not enough, or any bot could stop a run."""
    # A compiler that found a slip has run, so the sandbox works. To fake one harms only oneself.
    if settings.sandbox and not all(is_compilers_error(one.output) for one in refusals):
        settings.sandbox.require()
    folder = next(one for one in results.resolve().parents if one.exists())
    # A bot that has been built needs no room to start, whatever it says.
    builds = [one for one in refusals if one.reason.startswith("build failed")]
    no_space = any("No space left on device" in one.output for one in builds)
    # A failed build's files have been removed by now, so this is the room that it had.
    needed = settings.limits.build_mb * 1024**2 if no_space else _FULL_BYTES
    if shutil.disk_usage(folder).free < needed:
        raise CannotContinue(f"the disk of {folder} is too full to build and start bots")


def intact(version: Version, settings: Settings, results: Path) -> Bot | None:
    """Its bot, ready to play, or None if it must be admitted again.

    The files of a bot that runs in place are not read here, since `Edits` watches those.
    """
    bot = locate(version, results)
    if copies.is_needed(bot, settings.sandbox):
        ready = copies.built(bot, results)
    else:
        ready = bot if samples.home_of(bot).exists() else None
    try:
        if ready:
            packages_of(ready)
    except CannotContinue:
        return None
    return ready


def discard_unused(results: Path) -> None:
    """Removes the copies that no entry's present version needs. Hold `sole_writer` meanwhile.

    Uploads may be being checked, and so may the organiser's bots on a site.
    """
    copies.discard_all_but(partial(_needs, results), results)
    if copies.folder_of(results).exists() and not (
        os.path.exists(results) and read_present(results).state.hosted
    ):
        copies.remove_folder_if_empty(results)


def present_versions(results: Results) -> list[Version]:
    """Those of the entries that are out too, since they may come back."""
    moment = results.moment
    entries = list(moment.entries.items())
    if moment.state.final and not moment.state.final.played:  # which may yet be stopped
        before = results.before_fresh_start().entries.items()
        entries += [(name, one) for name, one in before if one.late and moment.entries[name].latest]
    seats = ((moment.ids[name], n) for name, one in entries for n in (one.version, one.latest) if n)
    return [results.version(*seat) for seat in dict.fromkeys(seats)]


def _needs(path: Path) -> copies.Needs:
    if not os.path.exists(path):  # a run that could not start
        return copies.Needs(set(), lambda _: False)
    # An upload is entered before it stops waiting, so in this order it is never missed by both.
    waiting = {copies.owner_named(name) for name in _with_waiting_uploads(path)}
    challenged = PrivateFolder(path).trials.rivals_waiting()
    with open_results(path) as results:
        moment, needed = results.moment, present_versions(results)
        # A challenge plays on against the version that it began with, unless the rival is out.
        needed += [results.version(*one) for one in challenged if one.entry in moment.lineup]
        places = {copies.place_of(one.bot, path) for one in needed}
    if not moment.state.unchecked:
        return copies.Needs(places, waiting.__contains__)
    # Any name may be that of a new bot of the organiser's, but for an entrant's or a forgotten one.
    entrants = {
        copies.owner_named(name)
        for name, entry in moment.entries.items()
        if entry.origin == "upload" or (entry.status != "playing" and not entry.origin)
    }
    return copies.Needs(places, lambda owner: owner in waiting or owner not in entrants)


def _with_waiting_uploads(path: Path) -> list[str]:
    return [upload.name for upload in PrivateFolder(path).uploads.waiting()]


def _check(job: tuple[StartupCheck, list[Written], Path]) -> list[Admission]:
    return check_versions(*job)
