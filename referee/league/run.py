"""Starts a run: admits its bots, makes its results file, and plays round 1."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from msgspec.structs import replace

from referee.bots.manifest import Excluded, Version
from referee.bots.references import as_text
from referee.bots.versions import copies
from referee.errors import BadInput, Stopped
from referee.league.admission import Admission, admit, screen
from referee.league.context import Context
from referee.league.playing import play_round, workers_for
from referee.league.pool import Pool
from referee.schedule.plan import first_round
from referee.schedule.tournament_file import Draft
from referee.store import files, writer


def start(context: Context, draft: Draft, *, for_a_site: bool = False) -> None:
    """A site plays the round itself while it serves, and may open with too few bots for a table."""
    files.check_unused(context.path)
    beside = as_text(context.path.resolve().parent)
    with _leaving_nothing_on_failure(context), context.pool() as pool:
        admitted, excluded = first_lineup(context, draft, pool, may_wait=for_a_site)
        bots = [one.bot for one in admitted]
        own = {one.bot.name: one for one in admitted}
        numbers = {bot.name: entry for entry, bot in enumerate(bots)}
        design = draft.design.among(draft.entries.origins, numbers, draft.settings.series)
        plan = first_round(draft.settings, design, range(len(bots)), excluded)
        plan = replace(plan, beside=beside, skipped=draft.entries.skipped)
        versions = [
            Version(entry, 1, bot, beside, own[bot.name].source) for entry, bot in enumerate(bots)
        ]
        ours = None if for_a_site else plan
        with workers_for(context, bots, pool, ours, luck=design.needs_luck) as workers:
            files.make_folder_for(context.path)
            with files.sole_writer(context.path):
                writer.create(
                    context.path, plan, versions, {name: own[name].written for name in own}
                )
                copies.discard_unused(bots, context.path)
                with writer.open_writer(context.path, context.watcher.notice) as output:
                    if not (for_a_site and plan.tables):
                        play_round(context, output, workers, dict(enumerate(bots)))


def first_lineup(
    context: Context, draft: Draft, pool: Pool, *, may_wait: bool = False
) -> tuple[list[Admission], list[Excluded]]:
    """Those that can play and those that cannot, unless too few are left."""
    settings, entries = draft.settings, draft.entries
    for notice in entries.notices:
        context.watcher.notice(notice)
    hopeful, excluded = screen(entries, settings, context.path)
    if settings.sandbox or any(bot.kind == "archive" for bot in hopeful):
        files.make_folder_for(context.path)
    checked = admit(context, settings, hopeful, {}, pool)
    bots = [one for one in checked if not one.refusal]
    excluded += [one.refusal for one in checked if one.refusal]
    for exclusion in excluded:
        context.watcher.notice(f"Excluded {exclusion.bot}: {exclusion.reason}")
    if excluded and context.strict:
        raise Stopped(f"--strict: stopped, since {excluded[0].bot} was excluded")
    if excluded and (why := draft.design.cannot_do_without(excluded[0].bot)):
        raise BadInput(why)
    if len(bots) < (size := settings.rules.players) and not may_wait:
        raise BadInput(f"too few bots: a table needs {size}, and {len(bots)} can play")
    return bots, excluded


@contextmanager
def _leaving_nothing_on_failure(context: Context) -> Iterator[None]:
    """Copies are taken before there is a results file, and are of no use without one."""
    new_folders = [folder for folder in context.path.parents if not os.path.exists(folder)]
    try:
        yield
    finally:
        if not os.path.lexists(context.path):
            with suppress(OSError):
                copies.discard_unused([], context.path)
                for folder in new_folders:
                    folder.rmdir()
