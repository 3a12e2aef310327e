"""Finds a bot to show stored positions to, and how it played in those results, if it did."""

from referee.bots import manifest
from referee.bots.manifest import Bot, Version
from referee.bots.references import find_bot
from referee.bots.versions.fingerprints import fingerprint
from referee.bots.versions.locations import locate, locate_path
from referee.host.sandbox import Sandbox
from referee.store.reader import Results


def bot_named(results: Results, given: str) -> Bot:
    """An entry as its files are now, or else whatever the reference leads to."""
    if given.casefold() not in map(str.casefold, results.names.values()):
        return find_bot(given, results.plan.settings.intake)
    results.require_original(f"start {given}")
    newest = results.versions_of(results.find_bot(given))[-1]
    return manifest.reread(locate(newest, results.path))


def versions_of(results: Results, bot: Bot) -> list[Version]:
    """Those that played from this bot's place."""
    packed = fingerprint(bot, None) if bot.kind == "archive" else None  # under any file name
    return [
        version
        for version in results.versions.values()
        if bot.path in (version.bot.path, locate(version, results.path).path)
        or version.bot.fingerprint == packed
    ]


def sandbox_for(results: Results, bot: Bot, *, always: bool = False) -> Sandbox | None:
    """An entry that played in the sandbox is no more trusted now, whichever round is looked at."""
    if not (always or versions_of(results, bot)):
        return None
    sandbox = Sandbox() if always else None
    for settings in map(results.settings_of, sorted(results.rounds, reverse=True)):
        if was := settings.sandbox:
            sandbox = Sandbox(
                tuple(locate_path(p, settings.beside, results.path) for p in was.extra)
            )
            break
    if sandbox:
        sandbox.require()
    return sandbox
