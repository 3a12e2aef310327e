"""Tries bots out on the workers, and notes which of their files they wrote themselves."""

from collections.abc import Mapping
from contextlib import suppress
from time import monotonic
from typing import NamedTuple

from msgspec.structs import asdict, replace

from referee.entries.manifest import Bot, Excluded
from referee.entries.startup_check import StartupCheck, by_home, run_check
from referee.entries.versions import files, sources
from referee.entries.versions.likeness import likeness_of
from referee.entries.versions.sources import Written
from referee.game.rules import OPTIONS
from referee.jobs.context import Context
from referee.schedule.settings import Settings
from referee.workers.pool import Pool

_SLOW_SECONDS = 1


class Tried(NamedTuple):
    verdict: Bot | Excluded
    source: str
    written: Written


def terms_of(settings: Settings) -> dict[str, object]:
    """The rules and limits under which a bot is admitted, by their keys in a tournament file."""
    rules = settings.rules
    terms = {key: getattr(rules, key) for key in ("preset", *OPTIONS)} | asdict(settings.limits)
    return {"table_size": rules.players, **terms, "duplicate": settings.duplicate}


def try_out_all(
    context: Context,
    settings: Settings,
    bots: list[Bot],
    written: Mapping[str, Written],
    pool: Pool,
) -> list[Tried]:
    """In the order of the bots. `written` is by name."""
    context.watcher.stage("Building bots", len(bots))
    terms = settings.rules, settings.limits, settings.sandbox, context.path.resolve()
    trials = [
        (StartupCheck(own, *terms), [written.get(bot.name, Written()) for bot in own])
        for own in by_home(bots)
    ]
    tried = {}
    for some in pool.map(_try_out, trials):
        for one in some:
            tried[one.verdict.name if isinstance(one.verdict, Bot) else one.verdict.bot] = one
            context.watcher.advance()
    return [tried[bot.name] for bot in bots]


def _try_out(job: tuple[StartupCheck, list[Written]]) -> list[Tried]:
    trial, written = job
    assert trial.results
    try:
        before = [
            sources.listing(b, w, trial.results) for b, w in zip(trial.bots, written, strict=True)
        ]
    except files.TooLarge as error:
        return [Tried(Excluded(bot.name, str(error)), "", Written()) for bot in trial.bots]
    began = monotonic()
    verdicts = run_check(trial)
    slow = monotonic() - began > _SLOW_SECONDS
    tried = []
    for bot, verdict, own, earlier in zip(trial.bots, verdicts, before, written, strict=True):
        source = sources.source_of(bot, own)
        if slow and isinstance(verdict, Excluded):
            verdict = replace(verdict, source=source)
        now = sources.after(bot, own, earlier, trial.results)
        if isinstance(verdict, Bot) and not (bot.fingerprint and bot.likeness):
            with suppress(files.TooLarge):  # it has grown since its fingerprint, which will serve
                verdict = replace(verdict, likeness=likeness_of(verdict, now, trial.results))
        tried.append(Tried(verdict, source, now))
    return tried
