"""Before play, each bot is built and greeted once. One that fails is excluded, with the reason."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import asdict, replace

from referee.entries import samples
from referee.entries.build import build
from referee.entries.manifest import Bot, Excluded
from referee.entries.requirements.installing import install
from referee.entries.versions import copies, files
from referee.entries.versions.fingerprints import files_of, fingerprint
from referee.errors import BadInput
from referee.game.faults import Fault
from referee.game.rules import Rules
from referee.game.view import SeatView, hello
from referee.host.event_loop import run_async
from referee.host.limits import Limits
from referee.host.player import hosting
from referee.host.sandbox import Sandbox


class Trial(NamedTuple):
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


def try_out(trial: Trial) -> list[Bot | Excluded]:
    """Each bot with its fingerprint, if it passed."""
    if trial.bots[0].kind == "archive":
        return [_admit_archive(bot, trial) for bot in trial.bots]
    built: dict[tuple[str, ...], Fault | None] = {}
    for bot in trial.bots:
        # One with a fingerprint is built already, but a sample's build may have left the cache.
        if bot.build not in built and (not bot.fingerprint or bot.kind == "sample"):
            built[bot.build] = build(bot, trial.limits, trial.sandbox)
    verdicts = [_admit(bot, built.get(bot.build), trial) for bot in trial.bots]
    # An unconfined bot may write to its folder as it starts, so this comes after every greeting.
    return [
        _with_fingerprint(one, trial) if isinstance(one, Bot) and not one.copy else one
        for one in verdicts
    ]


def _admit_archive(bot: Bot, trial: Trial) -> Bot | Excluded:
    if bot.copy:
        return _admit(bot, None, trial)
    assert trial.results
    try:
        bot = copies.unpack(bot, trial.results)
    except BadInput as error:
        return Excluded(bot.name, str(error).removeprefix(f"{bot.path}: "))
    verdict = _admit(bot, build(bot, trial.limits, trial.sandbox) or too_large(bot), trial)
    (copies.keep if isinstance(verdict, Bot) else copies.discard)(bot)
    return verdict


def too_large(bot: Bot) -> Fault | None:
    """For one that has been built."""
    try:
        files_of(bot, None)
    except files.TooLarge as error:
        return Fault("build", str(error))
    return None


def _admit(bot: Bot, fault: Fault | None, trial: Trial) -> Bot | Excluded:
    if trial.sandbox and trial.results and not (fault or bot.copy or bot.kind == "sample"):
        try:
            bot = copies.take_copy(bot, trial.results)
        except files.TooLarge as error:
            return Excluded(bot.name, str(error))
    greeted = fault or install(bot, trial.limits) or run_async(_greet, bot, trial)
    if isinstance(greeted, Bot):
        return greeted
    return Excluded(bot.name, greeted.in_brief, greeted.stderr or greeted.got)


def _with_fingerprint(bot: Bot, trial: Trial) -> Bot | Excluded:
    try:
        return replace(bot, fingerprint=fingerprint(bot, trial.results))
    except files.TooLarge as error:
        return Excluded(bot.name, str(error))


async def _greet(bot: Bot, trial: Trial) -> Bot | Fault:
    async with hosting(trial.limits, trial.sandbox) as seat:
        player = seat(samples.program_of(bot), bot.wire)
        fault = await player.start(hello(trial.rules, 0, 0, asdict(trial.limits)))
        await player.leave(SeatView(0).bye())
    return fault or replace(bot, reuse=player.offers_reuse)
