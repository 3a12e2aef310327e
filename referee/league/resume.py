"""Finishes an interrupted round, wherever its project now lies."""

import os
from pathlib import Path

from msgspec.structs import replace

from referee import __version__
from referee.bots import manifest, samples
from referee.bots.confinement import unconfinable
from referee.bots.manifest import Bot, Version
from referee.bots.references import is_upload
from referee.bots.versions import copies
from referee.bots.versions.fingerprints import has_changed
from referee.bots.versions.locations import locate
from referee.errors import BadInput
from referee.league.admission import admit
from referee.league.context import Context
from referee.league.playing import located, play_round, workers_for
from referee.league.pool import Pool
from referee.league.uploads import require_inbox
from referee.schedule.plan import Plan
from referee.store import files, writer
from referee.store.connection import side_files
from referee.store.reader import Results, open_results

_UNUSABLE = "unusable"  # as a fingerprint, which no archive has


def resume(context: Context, *, allow_changed: bool, concurrency: int | None = None) -> None:
    """`concurrency` takes the place of the run's own, for what is left of it."""
    with open_results(context.path) as results:
        results.require_original("resume it")
        if results.complete and not os.path.exists(side_files(context.path)[0]):
            return
    with files.sole_writer(context.path), context.pool() as pool:
        with open_results(context.path) as results:
            complete = results.complete
            if not complete:
                plan, versions = _same_lineup(context, results, pool, allow_changed)
        with writer.open_writer(context.path, context.watcher.notice) as output:
            if complete:  # a reader kept it from becoming one file
                output.seal()
                return
            bots = {version.entry: version.bot for version in versions}
            plan = replace(plan, concurrency=concurrency or plan.concurrency)
            luck = plan.design.needs_luck
            with workers_for(context, list(bots.values()), pool, plan, luck=luck) as workers:
                output.revise(plan, versions)
                play_round(context, output, workers, bots)


def _same_lineup(
    context: Context, results: Results, pool: Pool, allow_changed: bool
) -> tuple[Plan, list[Version]]:
    """Every entry keeps its seat, since its tables are half played."""
    require_inbox(results)
    plan, lineup = located(results.plan, context.path), results.lineup()
    bots = _as_they_played(results, plan, lineup)
    changed = [bot.name for bot in bots if bot.fingerprint and has_changed(bot, context.path)]
    if changed and not allow_changed:
        raise BadInput(
            f"{context.path}: the files of {', '.join(changed)} have changed since the run began; "
            "put them back, or pass --allow-changed"
        )
    renewed = set(changed)
    bots = [_as_it_is_now(bot) if bot.name in renewed else bot for bot in bots]
    versions = []
    for was, found in zip(lineup, admit(context, plan, bots, results.written(), pool), strict=True):
        if found.refusal and not allow_changed:  # this machine may be what has changed
            raise BadInput(
                f"{found.bot.name} no longer starts: {found.refusal.reason}\n"
                "Mend that, or pass --allow-changed to let it take the faults."
            )
        bot = _to_take_faults(found.bot, plan, context.path) if found.refusal else found.bot
        bot = replace(bot, fingerprint=bot.fingerprint or was.bot.fingerprint)
        number, source = was.number, was.source
        if bot.name in renewed:
            number, source = results.versions_of(was.entry)[-1].number + 1, found.source
        versions.append(Version(was.entry, number, bot, plan.beside, source))
    numbers = {version.entry: version.number for version in versions}
    return replace(plan, lineup=numbers, changed=sorted({*plan.changed, *changed})), versions


def _as_they_played(results: Results, plan: Plan, lineup: list[Version]) -> list[Bot]:
    bots = [locate(version, results.path) for version in lineup]
    if plan.sandbox:
        unconfinable(bots, plan.sandbox, results.path, plan.source, ())
    # A sample's files change from release to release, but its play does not.
    upgraded = results.round.referee != __version__
    bots = [samples.renewed(bot) if upgraded and bot.kind == "sample" else bot for bot in bots]
    # Only the copy matters where a new version was turned away, and an upload never changes.
    superseded = {gone.bot for gone in plan.turned_away}
    return [
        copies.with_copy(bot, results.path) if bot.name in superseded or is_upload(bot) else bot
        for bot in bots
    ]


def _as_it_is_now(bot: Bot) -> Bot:
    try:
        return manifest.reread(bot)
    except BadInput:  # a withdrawn entry stays in its seat, and takes faults
        return replace(bot, fingerprint="")


def _to_take_faults(bot: Bot, plan: Plan, results: Path) -> Bot:
    """With no copy, it would start among its rivals' files."""
    if bot.kind == "archive" and not bot.copy:
        return copies.with_empty_copy(replace(bot, fingerprint=_UNUSABLE), results)
    if plan.sandbox and bot.kind != "sample" and not bot.copy:
        return copies.take_copy(bot, results)
    return bot
