"""Starts a run: admits its bots, makes its results file, and plays round 1."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from msgspec.structs import replace

from referee.entries.confinement import unconfinable
from referee.entries.manifest import Bot, Excluded
from referee.entries.references import as_text
from referee.entries.versions import copies
from referee.entries.versions.fingerprints import Version
from referee.errors import BadInput, Stopped
from referee.jobs.admission import Tried, try_out_all
from referee.jobs.rounds.playing import play_round, workers_for
from referee.jobs.watcher import Run
from referee.schedule.plan import first_round
from referee.schedule.tournament_file import Draft
from referee.store import files, writer
from referee.workers.pool import Pool


def start(run: Run, draft: Draft) -> None:
    files.check_unused(run.path)
    beside = as_text(run.path.resolve().parent)
    with _leaving_nothing_on_failure(run), Pool(run.jobs, run.watcher.tick) as pool:
        tried, excluded = admit(run, draft, pool)
        bots = [one.verdict for one in tried if isinstance(one.verdict, Bot)]
        own = {bot.name: one for bot, one in zip(bots, tried, strict=True)}
        numbers = {bot.name: entry for entry, bot in enumerate(bots)}
        design = draft.design.among(draft.entries.origins, numbers, draft.settings.series)
        plan = first_round(draft.settings, design, range(len(bots)), excluded)
        plan = replace(plan, beside=beside, skipped=draft.entries.skipped)
        versions = [
            Version(entry, 1, bot, beside, own[bot.name].source) for entry, bot in enumerate(bots)
        ]
        with workers_for(run, bots, pool, luck=design.needs_luck) as workers:
            files.make_folder_for(run.path)
            with files.sole_writer(run.path):
                writer.create(run.path, plan, versions, {name: own[name].written for name in own})
                copies.discard_unused(bots, run.path)
                with writer.open_writer(run.path, run.watcher.notice) as output:
                    play_round(run, output, workers, dict(enumerate(bots)))


def admit(run: Run, draft: Draft, pool: Pool) -> tuple[list[Tried], list[Excluded]]:
    settings, entries = draft.settings, draft.entries
    excluded = list(entries.excluded)
    for notice in entries.notices:
        run.watcher.notice(notice)
    if sandbox := settings.sandbox:
        sandbox.require()
        excluded += unconfinable(entries.bots, sandbox, run.path, settings.source, entries.matched)
    if sandbox or any(bot.kind == "archive" for bot in entries.bots):
        files.make_folder_for(run.path)
    refused = {exclusion.bot for exclusion in excluded}
    untried = [bot for bot in entries.bots if bot.name not in refused]
    tried = try_out_all(run, settings, untried, {}, pool)
    bots = [one for one in tried if isinstance(one.verdict, Bot)]
    excluded += [one.verdict for one in tried if isinstance(one.verdict, Excluded)]
    for exclusion in excluded:
        run.watcher.notice(f"Excluded {exclusion.bot}: {exclusion.reason}")
    if excluded and run.strict:
        raise Stopped(f"--strict: stopped, since {excluded[0].bot} was excluded")
    if excluded and (why := draft.design.cannot_do_without(excluded[0].bot)):
        raise BadInput(why)
    if len(bots) < (size := settings.rules.players):
        raise BadInput(f"too few bots: a table needs {size}, and {len(bots)} can play")
    return bots, excluded


@contextmanager
def _leaving_nothing_on_failure(run: Run) -> Iterator[None]:
    """Copies are taken before there is a results file, and are of no use without one."""
    new_folders = [folder for folder in run.path.parents if not os.path.exists(folder)]
    try:
        yield
    finally:
        if not os.path.lexists(run.path):
            with suppress(OSError):
                copies.discard_unused([], run.path)
                for folder in new_folders:
                    folder.rmdir()
