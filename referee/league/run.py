"""Starts a run: admits its bots, makes its results file, and plays round 1."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from msgspec.structs import replace

from referee.bots.manifest import Excluded
from referee.bots.references import Entries
from referee.errors import BadInput, Stopped
from referee.league.admission import Admission, admit, discard_unused, screen
from referee.league.apply import create
from referee.league.changes import Change, Enter, NoteWritten, Refuse
from referee.league.context import Context
from referee.league.play import play
from referee.league.pool import Pool
from referee.schedule.plan import Origin
from referee.schedule.tournament_file import Draft
from referee.store import files
from referee.store.writer import open_writer


def start(context: Context, draft: Draft, for_a_site: bool = False) -> None:
    """A site plays the round itself while it serves, and may open with too few bots for a table."""
    files.check_unused(context.path)
    entries = draft.entries
    design = draft.settings.design.named(entries.origins)
    settings = replace(draft.settings, design=design, skipped=entries.skipped)
    with _leaving_nothing_on_failure(context), context.pool() as pool:
        admitted, excluded = first_lineup(context, draft, pool, may_wait=for_a_site)
        changes: list[Change] = [
            *(Enter(one.bot, origin_of(one.bot.name, entries)) for one in admitted),
            *map(Refuse, excluded),
            NoteWritten({one.bot.name: one.written for one in admitted}),
        ]
        files.make_folder_for(context.path)
        with files.sole_writer(context.path):
            create(context.path, settings, changes)
            discard_unused(context.path)
            if not for_a_site:
                with open_writer(context.path, context.watcher.notice) as output:
                    play(context, output, pool)


def resume(context: Context, allow_changed: bool, concurrency: int | None = None) -> None:
    """`concurrency` takes the place of the run's own, for what is left of it."""
    with (
        files.sole_writer(context.path),
        context.pool() as pool,
        open_writer(context.path, context.watcher.notice) as output,
    ):
        play(context, output, pool, concurrency)


def origin_of(name: str, entries: Entries) -> Origin:
    return "matched" if name in entries.matched else "named"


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
    if excluded and (why := settings.design.cannot_do_without(excluded[0].bot)):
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
                discard_unused(context.path)
                for folder in new_folders:
                    folder.rmdir()
