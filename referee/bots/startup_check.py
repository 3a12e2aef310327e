"""Before play, each bot is built and started once. One that fails is excluded, with the reason."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import asdict, replace

from referee.bots import samples
from referee.bots.build import build, too_large
from referee.bots.manifest import Bot, Excluded
from referee.bots.requirements.installing import install
from referee.bots.versions import copies, files
from referee.bots.versions.fingerprints import fingerprint
from referee.errors import BadInput
from referee.game.faults import Fault
from referee.game.rules import Rules
from referee.game.view import SeatView, hello
from referee.host.event_loop import run_async
from referee.host.limits import Limits
from referee.host.player import hosting
from referee.host.sandbox import Sandbox


class StartupCheck(NamedTuple):
    bots: list[Bot]  # with one home, so that their builds must not overlap
    rules: Rules
    limits: Limits
    sandbox: Sandbox | None
    results: Path | None = None  # beside which a confined bot is copied, or an archive unpacked


def by_home(bots: list[Bot]) -> list[list[Bot]]:
    homes: dict[Path, list[Bot]] = {}
    for bot in bots:
        homes.setdefault(samples.home_of(bot), []).append(bot)
    return list(homes.values())


def run_check(check: StartupCheck) -> list[Bot | Excluded]:
    """Each bot with its fingerprint, if it passed."""
    if check.bots[0].kind == "archive":
        return [_check_archive(bot, check) for bot in check.bots]
    built: dict[tuple[str, ...], Fault | None] = {}
    for bot in check.bots:
        # One with a fingerprint is built already, but a sample's build may have left the cache.
        if bot.build not in built and (not bot.fingerprint or bot.kind == "sample"):
            built[bot.build] = build(bot, check.limits, check.sandbox)
    verdicts = [_check_built(bot, built.get(bot.build), check) for bot in check.bots]
    # An unconfined bot may write to its folder as it starts, so this comes after all have started.
    return [
        _with_fingerprint(one, check) if isinstance(one, Bot) and not one.copy else one
        for one in verdicts
    ]


def _check_archive(bot: Bot, check: StartupCheck) -> Bot | Excluded:
    if bot.copy:
        return _check_built(bot, None, check)
    assert check.results
    try:
        bot = copies.unpack(bot, check.results)
    except BadInput as error:
        return Excluded(bot.name, str(error).removeprefix(f"{bot.path}: "))
    verdict = _check_built(bot, build(bot, check.limits, check.sandbox) or too_large(bot), check)
    (copies.keep if isinstance(verdict, Bot) else copies.discard)(bot)
    return verdict


def _check_built(bot: Bot, fault: Fault | None, check: StartupCheck) -> Bot | Excluded:
    if check.sandbox and check.results and not (fault or bot.copy or bot.kind == "sample"):
        try:
            bot = copies.take_copy(bot, check.results)
        except files.TooLarge as error:
            return Excluded(bot.name, str(error))
    started = fault or install(bot, check.limits) or run_async(_start, bot, check)
    if isinstance(started, Bot):
        return started
    return Excluded(bot.name, started.in_brief, started.stderr or started.got)


def _with_fingerprint(bot: Bot, check: StartupCheck) -> Bot | Excluded:
    try:
        return replace(bot, fingerprint=fingerprint(bot, check.results))
    except files.TooLarge as error:
        return Excluded(bot.name, str(error))


async def _start(bot: Bot, check: StartupCheck) -> Bot | Fault:
    async with hosting(check.limits, check.sandbox) as seat:
        player = seat(samples.program_of(bot), bot.wire)
        fault = await player.start(hello(check.rules, 0, 0, asdict(check.limits)))
        await player.leave(SeatView(0).bye())
    return fault or replace(bot, reuse=player.offers_reuse)
