"""Finds a bot to show stored positions to, and how it played in those results, if it did."""

from pathlib import Path

from msgspec.structs import replace

from referee.bots import manifest
from referee.bots.files import TooLarge
from referee.bots.manifest import Bot, Version
from referee.bots.references import Entries, find_bot, find_bots
from referee.bots.trust import is_own
from referee.bots.versions import Written, digest_of, locate
from referee.host.sandbox import Sandbox
from referee.league import sandboxing, vouching
from referee.league.context import Context
from referee.store.reader import Results


def bot_named(results: Results, given: str) -> Bot:
    """An entry as its files are now, or else whatever the reference leads to."""
    if not _is_entry(results, given):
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


def sandbox_for(
    context: Context, results: Results, bot: Bot, given: str, asked: bool | None
) -> tuple[Context, Sandbox | None]:
    """For the bot that was `given`, with the context that advises if it fails there.

    An entry that played in the sandbox is no more trusted now, whichever round is looked at.
    """
    rounds = map(results.settings_of, sorted(results.rounds, reverse=True))
    sandboxed = next((one for one in rounds if one.sandbox), None)
    played, way_round = bool(versions_of(results, bot)), ""
    stored = _is_entry(results, given)
    if played and asked is None and sandboxed:
        asked, way_round = True, "So it did in this league. If it is your own, pass --no-sandbox."
    elif played and asked is None:
        asked = results.plan.settings.sandbox_asked
        stored = stored or (asked is False and not is_own(bot, _is_pattern(results, given)))
    shown = sandboxed and sandboxed.located(results.path).sandbox
    sandbox = None if asked is False else shown or Sandbox()
    settings = replace(results.plan.settings, sandbox=sandbox, sandbox_asked=asked)
    entries = Entries([bot], [], {bot.name} if _is_pattern(results, given) else set(), [])
    # For an entry that must stay in the sandbox, `--trust` only vouches for the results file.
    deciding = context._replace(trust=False) if way_round else context
    decided = sandboxing.decided(deciding, settings, entries).sandbox
    vouching.vouch_to_start(context, results, bot, decided, stored=stored)
    settings = sandboxing.decide(deciding, settings, entries)
    return sandboxing.with_advice(context, settings, entries, way_round), settings.sandbox


def _is_entry(results: Results, given: str) -> bool:
    return given.casefold() in map(str.casefold, results.names.values())


def _is_pattern(results: Results, given: str) -> bool:
    if _is_entry(results, given):
        return False
    return bool(find_bots([given], Path(), intake=results.plan.settings.intake).matched)


def _digests_as(results: Results, archive: Bot) -> set[str]:
    """Its digest with each set of parameters that an archive has played with."""
    params = {one.bot.params for one in results.versions.values() if one.bot.kind == "archive"}
    return {digest_of(replace(archive, params=own), Written(), None) for own in params}
