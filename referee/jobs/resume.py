"""Finishes an interrupted round, wherever its project now lies."""

import os
from contextlib import suppress

from msgspec.structs import replace

from referee import __version__
from referee.entries import manifest, samples
from referee.entries.confinement import unconfinable
from referee.entries.manifest import Bot
from referee.entries.versions import copies
from referee.entries.versions.fingerprints import Version, has_changed
from referee.entries.versions.locations import locate
from referee.errors import BadInput
from referee.jobs.admission import try_out_all
from referee.jobs.context import Context
from referee.jobs.rounds.playing import located, play_round, workers_for
from referee.schedule.plan import Plan
from referee.store import files, writer
from referee.store.connection import side_files
from referee.store.reader import Results, open_results
from referee.workers.pool import Pool

_UNUSABLE = "unusable"  # as a fingerprint, which no archive has


def resume(context: Context, *, allow_changed: bool) -> None:
    with open_results(context.path) as results:
        results.require_original("resume it")
        if results.complete and not os.path.exists(side_files(context.path)[0]):
            return
    with files.sole_writer(context.path), context.pool() as pool:
        with open_results(context.path) as results:
            complete = results.complete
            if not complete:
                plan, versions = _readmit(context, results, pool, allow_changed)
        with writer.open_writer(context.path, context.watcher.notice) as output:
            if complete:  # a reader kept it from becoming one file
                output.seal()
                return
            bots = {version.entry: version.bot for version in versions}
            luck = plan.design.needs_luck
            with workers_for(context, list(bots.values()), pool, luck=luck) as workers:
                output.revise(plan, versions)
                play_round(context, output, workers, bots)


def _readmit(
    context: Context, results: Results, pool: Pool, allow_changed: bool
) -> tuple[Plan, list[Version]]:
    plan, lineup = located(results.plan, context.path), results.lineup()
    bots = [locate(version, context.path) for version in lineup]
    if plan.sandbox:
        plan.sandbox.require()
        unconfinable(bots, plan.sandbox, context.path, plan.source, ())
    # A sample's files change from release to release, but its play does not.
    upgraded = results.round.referee != __version__
    bots = [samples.renewed(bot) if upgraded and bot.kind == "sample" else bot for bot in bots]
    # Where a new version was turned away, it is the copy of the earlier one that plays.
    superseded = {gone.bot for gone in plan.turned_away}
    bots = [copies.with_copy(bot, context.path) if bot.name in superseded else bot for bot in bots]
    changed = [bot.name for bot in bots if bot.fingerprint and has_changed(bot, context.path)]
    if changed and not allow_changed:
        raise BadInput(
            f"{context.path}: the files of {', '.join(changed)} have changed since the run began; "
            "put them back, or pass --allow-changed"
        )
    for place, bot in enumerate(bots):
        if bot.name in changed:
            with suppress(BadInput):  # a withdrawn entry stays in its seat, and takes faults
                bots[place] = manifest.reread(bot)
        elif bot.kind == "archive" or (plan.sandbox and bot.kind != "sample"):
            bots[place] = copies.with_copy(bot, context.path)
    versions = []
    tried = try_out_all(context, plan, bots, results.written(), pool)
    for was, bot, (verdict, source, _) in zip(lineup, bots, tried, strict=True):
        if isinstance(verdict, Bot):
            bot = verdict
        elif not allow_changed:  # this machine may be what has changed
            raise BadInput(
                f"{verdict.bot} no longer starts: {verdict.reason}\n"
                "Mend that, or pass --allow-changed to let it take the faults."
            )
        elif bot.kind == "archive" and not bot.copy:  # or it would start among its rivals' files
            bot = copies.with_empty_copy(replace(bot, fingerprint=_UNUSABLE), context.path)
        elif plan.sandbox and bot.kind != "sample" and not bot.copy:
            bot = copies.take_copy(bot, context.path)
        bot = replace(bot, fingerprint=bot.fingerprint or was.bot.fingerprint)
        newest = max(number for entry, number in results.versions if entry == was.entry)
        number, source = (newest + 1, source) if bot.name in changed else (was.number, was.source)
        versions.append(Version(was.entry, number, bot, plan.beside, source))
    numbers = {version.entry: version.number for version in versions}
    return replace(plan, lineup=numbers, changed=sorted({*plan.changed, *changed})), versions
