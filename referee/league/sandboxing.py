"""Decides whether to sandbox, when the user has not said, and explains what follows from that.

Settings that say nothing are read with a sandbox. Only `decide` takes it away, so a command that
forgets to ask is safe.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from referee.bots.files import functions_folder
from referee.bots.manifest import Bot
from referee.bots.references import Entries
from referee.bots.samples import NEED_NETWORK
from referee.bots.trust import is_own, trust, trusted_list
from referee.errors import BadInput, CannotContinue
from referee.league.context import Context
from referee.schedule.settings import Settings

Strangers = Mapping[str, bool]  # by name, whether a pattern found it
_RISK = "Outside the sandbox, a bot can read and change your files, use the network, and cheat."
_CONFINED = "ran in the sandbox, where it has no network, and sees only its own files, read-only."
_MOST_NAMES = 10


def decide(context: Context, settings: Settings, entries: Entries) -> Settings:
    """For a command's own bots, before any has run. It also does what `--trust` asks."""
    trust_named(context, entries)
    settings = decided(context, settings, entries)
    require(context, settings, entries)
    return settings


def decided(context: Context, settings: Settings, entries: Entries) -> Settings:
    """Writes nothing and tries nothing."""
    if settings.sandbox_asked is None and not strangers_among(context, entries):
        return replace(settings, sandbox=None)
    return settings


def strangers_among(context: Context, entries: Entries) -> Strangers:
    """With `--trust`, as they will be once it has been done."""
    found = {bot.name: bot.name in entries.matched for bot in entries.bots}
    own = {bot.name for bot in entries.bots if _is_own(context, bot, found[bot.name])}
    return {name: matched for name, matched in found.items() if name not in own}


def trust_named(context: Context, entries: Entries) -> None:
    if not context.trust:
        return
    named = (bot for bot in entries.bots if bot.name not in entries.matched)
    for path in trust(bot for bot in named if not _is_function(context, bot)):
        context.watcher.notice(f"Trusted {path}. To undo that, take it out of {trusted_list()}.")
    if entries.matched:
        context.watcher.notice(
            f"--trust never trusts what a pattern found: {_names(sorted(entries.matched))}."
        )


def require(context: Context, settings: Settings, entries: Entries) -> None:
    """Refuses to go on if these bots are to be sandboxed, and cannot be here."""
    if settings.sandbox:
        with explaining(context, settings, entries):
            settings.sandbox.require()


@contextmanager
def explaining(context: Context, settings: Settings, entries: Entries) -> Iterator[None]:
    """Adds to a refusal why there is a sandbox that nobody asked for, and the way round it."""
    try:
        yield
    except BadInput as error:
        strangers = strangers_among(context, entries)
        if not (settings.sandbox and settings.sandbox_asked is None and strangers):
            raise
        raise BadInput(
            f"the sandbox is needed for bots that are not known to be yours: {_names(strangers)}\n"
            f"{error}\n{_way_round(strangers)} {_RISK}"
        ) from None


def require_own(context: Context, settings: Settings, newcomers: Entries) -> None:
    """For a league that goes on, which may be unsandboxed only since its bots were the user's."""
    if settings.sandbox or settings.sandbox_asked is False:
        return
    if strangers := strangers_among(context, newcomers):
        raise BadInput(
            f"{context.path}: this league has no sandbox, and these new or changed bots are not "
            f"known to be yours: {_names(strangers)}\nTo have everybody play again in the sandbox, "
            f"use `referee update` with --fresh. {_way_round(strangers)} {_RISK}"
        )


def with_advice(
    context: Context, settings: Settings, entries: Entries, way_round: str = ""
) -> Context:
    """The context with what to say if a bot that was named outright fails in the sandbox."""
    if not settings.sandbox:
        return context
    strangers = strangers_among(context, entries)
    if not way_round and settings.sandbox_asked:
        way_round = "If the bots are all your own, you can pass --no-sandbox."
    elif not way_round:
        way_round = f"Not known to be yours: {_names(strangers)}. {_way_round(strangers)}"
    named = (bot for bot in entries.bots if bot.name not in entries.matched)
    advice = {
        bot.name: f"{bot.name} {_CONFINED} {way_round}"
        for bot in named
        if bot.kind != "sample" or bot.path in NEED_NETWORK
    }
    return context._replace(advice=advice)


def with_later_advice(context: Context, settings: Settings, entries: Entries) -> Context:
    """The same for a league that goes on, which changes its mind only when it starts afresh."""
    option = "--no-sandbox" if settings.sandbox_asked or entries.matched else "--trust"
    way_round = f"If the bots are all your own, use `referee update` with --fresh and {option}."
    return with_advice(context, settings, entries, way_round)


@contextmanager
def advising(context: Context, name: str) -> Iterator[None]:
    """For work that fails only if this bot does."""
    try:
        yield
    except (BadInput, CannotContinue) as error:
        if advice := context.advice_for(name, str(error)):
            error.add_note(advice)
        raise


def _is_own(context: Context, bot: Bot, matched: bool) -> bool:
    return is_own(bot, matched) or (not matched and (context.trust or _is_function(context, bot)))


def _is_function(context: Context, bot: Bot) -> bool:
    if not context.path.name:  # the command has no results file
        return False
    return Path(bot.path).parent == functions_folder(context.path).resolve()


def _way_round(strangers: Strangers) -> str:
    if any(strangers.values()):
        return "If you trust all that the pattern can find, pass --no-sandbox."
    which = "that bot is" if len(strangers) == 1 else "those bots are"
    return f"If {which} your own, pass --trust, which is remembered."


def _names(names: Iterable[str]) -> str:
    every = list(names)
    more = f" and {len(every) - _MOST_NAMES} more" if len(every) > _MOST_NAMES else ""
    return ", ".join(every[:_MOST_NAMES]) + more
