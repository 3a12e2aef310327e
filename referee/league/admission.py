"""The one way into a round: a bot is built unless it has been, and has the start-up check.

What a refusal leads to is the caller's choice.
"""

import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from msgspec.structs import asdict, replace

from referee.bots import samples
from referee.bots.confinement import unconfinable
from referee.bots.manifest import Bot, Excluded
from referee.bots.references import Entries
from referee.bots.requirements.installing import packages_of
from referee.bots.startup_check import StartupCheck, by_home, run_check
from referee.bots.versions import copies, files, sources
from referee.bots.versions.fingerprints import has_changed
from referee.bots.versions.likeness import likeness_of
from referee.bots.versions.sources import Written
from referee.errors import CannotContinue
from referee.game.rules import OPTIONS
from referee.league.context import Context
from referee.league.pool import Pool
from referee.schedule.settings import Settings

_SLOW_SECONDS = 1
_FULL_BYTES = 1024**2
_NEARLY_FULL_BYTES = 256 * 1024**2  # a failed build's files have been removed by now


class Admission(NamedTuple):
    bot: Bot  # ready to play, unless it was refused
    refusal: Excluded | None
    source: str
    written: Written


def terms_of(settings: Settings) -> dict[str, object]:
    """The rules and limits under which a bot is admitted, by their keys in a tournament file."""
    rules = settings.rules
    terms = {key: getattr(rules, key) for key in ("preset", *OPTIONS)} | asdict(settings.limits)
    return {"table_size": rules.players, **terms, "duplicate": settings.duplicate}


def screen(entries: Entries, settings: Settings, results: Path) -> tuple[list[Bot], list[Excluded]]:
    """Parts the entries that may have the start-up check from those that are refused before it."""
    refused = list(entries.excluded)
    if sandbox := settings.sandbox:
        refused += unconfinable(entries.bots, sandbox, results, settings.source, entries.matched)
    names = {one.bot for one in refused}
    return [bot for bot in entries.bots if bot.name not in names], refused


def admit(
    context: Context,
    settings: Settings,
    bots: list[Bot],
    written: Mapping[str, Written],
    pool: Pool,
) -> list[Admission]:
    """In the order of the bots. `written` is by name.

    A bot that has a fingerprint is not built again, unless what was built is gone.
    """
    if not bots:
        return []
    if settings.sandbox:
        settings.sandbox.require()
    context.watcher.stage("Building bots", len(bots))
    terms = settings.rules, settings.limits, settings.sandbox, context.path.resolve()
    checks = [
        (StartupCheck(own, *terms), [written.get(bot.name, Written()) for bot in own])
        for own in by_home([_as_built(bot, settings, context.path) for bot in bots])
    ]
    by_name = {}
    for some in pool.map(_check, checks):
        for one in some:
            by_name[one.bot.name] = one
            context.watcher.advance()
    if refusals := [one.refusal for one in by_name.values() if one.refusal]:
        rule_out_the_machine(refusals, settings, context.path)
    return [by_name[bot.name] for bot in bots]


def rule_out_the_machine(refusals: list[Excluded], settings: Settings, results: Path) -> None:
    """A bot's own words are not enough, or any bot could stop a run."""
    if settings.sandbox:
        settings.sandbox.require()
    folder = next(one for one in results.resolve().parents if one.exists())
    no_space = any("No space left on device" in one.output for one in refusals)
    if shutil.disk_usage(folder).free < (_NEARLY_FULL_BYTES if no_space else _FULL_BYTES):
        raise CannotContinue(f"the disk of {folder} is too full to build and start bots")


def intact(bot: Bot, settings: Settings, results: Path) -> Bot | None:
    """A bot that was admitted before, ready to play, if all that it needs is still in place."""
    if bot.kind == "sample":
        return bot if samples.home_of(bot).exists() else None
    bot = _with_copy(bot, settings, results)
    try:
        packages_of(bot)
    except CannotContinue:
        return None
    return bot if bot.copy else None


def _with_copy(bot: Bot, settings: Settings, results: Path) -> Bot:
    plays_from_copy = bot.kind == "archive" or (settings.sandbox and bot.kind != "sample")
    return copies.with_copy(bot, results) if plays_from_copy and not bot.copy else bot


def _as_built(bot: Bot, settings: Settings, results: Path) -> Bot:
    if not bot.fingerprint:
        return bot
    bot = _with_copy(bot, settings, results)
    # With other files and no copy, what its build made may be gone.
    return bot if bot.copy or not has_changed(bot, results) else replace(bot, fingerprint="")


def _check(job: tuple[StartupCheck, list[Written]]) -> list[Admission]:
    """Also notes which of its files each bot wrote itself."""
    check, written = job
    assert check.results
    try:
        before = [
            sources.listing(b, w, check.results) for b, w in zip(check.bots, written, strict=True)
        ]
    except files.TooLarge as error:
        return [Admission(bot, Excluded(bot.name, str(error)), "", Written()) for bot in check.bots]
    began = monotonic()
    verdicts = run_check(check)
    slow = monotonic() - began > _SLOW_SECONDS
    done = []
    for bot, verdict, own, earlier in zip(check.bots, verdicts, before, written, strict=True):
        source, now = sources.source_of(bot, own), sources.after(bot, own, earlier, check.results)
        if isinstance(verdict, Excluded):
            refusal = replace(verdict, source=source) if slow else verdict
            done.append(Admission(bot, refusal, source, now))
            continue
        if not (bot.fingerprint and bot.likeness):
            with suppress(files.TooLarge):  # it has grown since its fingerprint, which will serve
                verdict = replace(verdict, likeness=likeness_of(verdict, now, check.results))
        done.append(Admission(verdict, None, source, now))
    return done
