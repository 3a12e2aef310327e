"""Starts a run, and finishes one that was interrupted, wherever its project now lies."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress

from referee.bots.manifest import Excluded
from referee.errors import BadInput, Stopped
from referee.league import sandboxing, vouching
from referee.league.admission import Admission, admit, discard_unused, screen
from referee.league.apply import apply, create, foresee_creating
from referee.league.changes import Change, Enter, NoteWritten, Refuse, Settle, StartAfresh
from referee.league.context import Context
from referee.league.forecast import Forecast, Preview, preview_of_first
from referee.league.lineup import Lineup, origin_of
from referee.league.play import play
from referee.league.pool import Pool
from referee.league.survey import stored_settings
from referee.league.workers import workers_for
from referee.schedule.settings import Settings
from referee.schedule.tournament_file import Draft
from referee.store import files
from referee.store.connection import side_files
from referee.store.reader import open_results
from referee.store.writer import open_writer

Announce = Callable[[Preview], None]  # is told what will be played, once the bots have been checked


def start(
    context: Context, draft: Draft, for_a_site: bool = False, announce: Announce | None = None
) -> None:
    """A site plays the round itself while it serves, and may open with too few bots for a table."""
    files.check_unused(context.path)
    entries = draft.entries
    settings = sandboxing.decide(context, draft.settings, entries)
    draft = Draft(settings, entries)
    if not for_a_site:
        context = sandboxing.with_advice(context, settings, entries)
    with _leaving_nothing_on_failure(context), context.pool() as pool:
        admitted, excluded = first_lineup(context, draft, pool, may_wait=for_a_site)
        changes: list[Change] = [
            *(Enter(one.bot, origin_of(one.bot.name, entries, settings)) for one in admitted),
            *map(Refuse, excluded),
            NoteWritten({one.bot.name: one.written for one in admitted}),
        ]
        with nullcontext() if for_a_site else workers_for(context, settings, pool) as workers:
            files.make_folder_for(context.path)
            with files.sole_writer(context.path):
                first = create(context.path, settings, changes)
                discard_unused(context.path)
                if announce:
                    announce(preview_of_first(first, []))
                if not for_a_site:
                    with open_writer(context.path, context.watcher.notice) as output:
                        play(context, output, pool, workers=workers)


def preview(context: Context, draft: Draft) -> Preview:
    """Builds nothing and writes nothing, so it supposes that every bot starts."""
    files.check_unused(context.path)
    entries = draft.entries
    settings = sandboxing.decided(context, draft.settings, entries)
    with sandboxing.explaining(context, settings, entries):
        hopeful, excluded = screen(entries, settings, context.path)
    news = [*entries.notices, *(f"New: {bot.name}" for bot in hopeful), *map(_told, excluded)]
    try:
        _require_enough(settings, len(hopeful), excluded)
    except BadInput:
        for said in news:
            context.watcher.notice(said)
        raise
    changes = (Enter(bot, origin_of(bot.name, entries, settings)) for bot in hopeful)
    return preview_of_first(foresee_creating(context.path, settings, changes), news)


def resume(context: Context, allow_changed: bool, concurrency: int | None = None) -> None:
    """`concurrency` takes the place of the run's own, for what is left of it."""
    with open_results(context.path) as results:
        results.require_original("resume it")
        # A finished run still has a log if a reader kept it from becoming one file.
        if results.complete and not os.path.exists(side_files(context.path)[0]):
            return
    with (
        files.sole_writer(context.path),
        context.pool() as pool,
        open_writer(context.path, context.watcher.notice) as output,
    ):
        with open_results(context.path) as results:
            complete = results.complete
        if complete:
            output.seal()
            return
        vouching.vouch(context.path, context.trust, context.watcher.notice)
        vouching.convert(output)
        if changes := _since_stopping(context, pool, allow_changed):
            apply(output, *changes)
            discard_unused(context.path)
        with open_results(context.path) as results:
            settings = stored_settings(results)
            present = Lineup(context, results, settings).present()
        play(sandboxing.with_later_advice(context, settings, present), output, pool, concurrency)


def first_lineup(
    context: Context, draft: Draft, pool: Pool, *, may_wait: bool = False
) -> tuple[list[Admission], list[Excluded]]:
    """Those that can play and those that cannot, unless too few are left."""
    settings, entries = draft.settings, draft.entries
    for notice in entries.notices:
        context.watcher.notice(notice)
    with sandboxing.explaining(context, settings, entries):
        hopeful, excluded = screen(entries, settings, context.path)
    if settings.sandbox or any(bot.kind == "archive" for bot in hopeful):
        files.make_folder_for(context.path)
    checked = admit(context, settings, hopeful, {}, pool)
    bots = [one for one in checked if not one.refusal]
    excluded += [one.refusal for one in checked if one.refusal]
    for exclusion in excluded:
        context.watcher.notice(_told(exclusion))
        context.advise(exclusion.bot, exclusion.output)
    if excluded and context.strict:
        raise Stopped(f"--strict: stopped, since {excluded[0].bot} was excluded")
    _require_enough(settings, len(bots), excluded, may_wait=may_wait)
    return bots, excluded


def _told(exclusion: Excluded) -> str:
    return f"Excluded {exclusion.bot}: {exclusion.reason}"


def _require_enough(
    settings: Settings, playing: int, excluded: list[Excluded], *, may_wait: bool = False
) -> None:
    if excluded and (why := settings.design.cannot_do_without(excluded[0].bot)):
        raise BadInput(why)
    if playing < (size := settings.rules.players) and not may_wait:
        raise BadInput(f"too few bots: a table needs {size}, and {playing} can play")


def _since_stopping(context: Context, pool: Pool, allow_changed: bool) -> list[Change]:
    """Gives every bot the start-up check again, and finds what has become of its files."""
    with open_results(context.path) as results:
        moment, settings = results.moment, stored_settings(results)
        lineup = Lineup(context, results, settings)
    present = lineup.present()
    if not settings.sandbox:  # in a sandboxed league, `--trust` only vouches for the file
        sandboxing.trust_named(context, present)
    changed = lineup.reread()
    if changed and not allow_changed:
        raise BadInput(
            f"{context.path}: the files of {', '.join(changed)} have changed since the run began; "
            "put them back, or pass --allow-changed"
        )
    sandboxing.require_own(context, settings, lineup.newcomers(present.matched))
    lineup.admit(pool)
    failed = lineup.check_again(lineup.playing(moment.out), pool, with_uploads=False)
    if failed and not allow_changed:  # this machine may be what has changed
        raise BadInput(
            f"{failed[0].bot} no longer starts: {failed[0].reason}\n"
            "Mend that, or pass --allow-changed to go on without it."
        )
    changes = lineup.changes()
    if not lineup.touched:
        return changes
    for change in changes:
        if isinstance(change, Refuse):
            name, reason = change.refusal.bot, change.refusal.reason
            said = f"Rejected the new {name}" if change.plays_on else f"Excluded {name}"
            context.watcher.notice(f"{said}: {reason}")
            if not change.plays_on and (why := settings.design.cannot_do_without(name)):
                raise BadInput(why)
    if lineup.admitted and settings.design.ends_early:  # its verdict must rest on one pair of bots
        changes.append(StartAfresh())
    if moment.state.deciding and (asked := moment.state.settling):
        changes.append(Settle(asked.places, asked.margin, asked.max_hands))
    with open_results(context.path) as results:
        Forecast(results, changes).require_a_table()
    return changes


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
