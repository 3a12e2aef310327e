"""Finds a bot to show stored positions to, and how it played in those results, if it did."""

from msgspec.structs import replace

from referee.bots import manifest
from referee.bots.files import TooLarge
from referee.bots.manifest import Bot, Version
from referee.bots.references import find_bot
from referee.bots.versions import Written, digest_of, locate, locate_path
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
    packed = _digests_as(results, bot) if bot.kind == "archive" else ()  # under any file name
    return [
        version
        for version in results.versions.values()
        if bot.path in (version.bot.path, locate(version, results.path).path)
        or (version.bot.kind == "archive" and version.bot.digest in packed)
    ]


def is_still(results: Results, bot: Bot, version: Version, written: Written) -> bool:
    """Whether this bot's files and parameters are now those of the version."""
    if bot.kind == "script":  # a pattern runs one with another option than a path does
        bot = replace(bot, command=version.bot.command)
    try:
        return digest_of(bot, written, results.path) == version.bot.digest
    except TooLarge:
        return False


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


def _digests_as(results: Results, archive: Bot) -> set[str]:
    """Its digest with each set of parameters that an archive has played with."""
    params = {one.bot.params for one in results.versions.values() if one.bot.kind == "archive"}
    return {digest_of(replace(archive, params=own), Written(), None) for own in params}
