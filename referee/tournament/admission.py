"""Before play, each bot is built and greeted once. One that fails is excluded, with the reason."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import asdict, replace

from referee.errors import BadInput
from referee.game.rules import Rules
from referee.game.view import SeatView, hello
from referee.host import files, samples
from referee.host.build import build
from referee.host.fault import Fault
from referee.host.limits import Limits
from referee.host.manifest import Bot
from referee.host.player import hosting
from referee.host.sandbox import Sandbox
from referee.tournament.match import run_async
from referee.tournament.plan import Excluded, Plan
from referee.tournament.pool import Pool


class Trial(NamedTuple):
    bots: list[Bot]  # with one home, so that their builds must not overlap
    rules: Rules
    limits: Limits
    sandbox: Sandbox | None
    results: Path | None = None


def admit(plan: Plan, results: Path, pool: Pool) -> Iterator[Bot | Excluded]:
    """Each of the plan's bots, in any order: with its fingerprint if it passed."""
    trials = [
        Trial(own, plan.rules, plan.limits, plan.sandbox, results) for own in by_home(plan.bots)
    ]
    for verdicts in pool.map(try_out, trials):
        yield from verdicts


def by_home(bots: list[Bot]) -> list[list[Bot]]:
    homes: dict[Path, list[Bot]] = {}
    for bot in bots:
        homes.setdefault(samples.home_of(bot), []).append(bot)
    return list(homes.values())


def try_out(trial: Trial) -> list[Bot | Excluded]:
    built: dict[tuple[str, ...], Fault | None] = {}
    faults = []
    for bot in trial.bots:
        # One with a fingerprint is built already, but a sample's build may have left the cache.
        if bot.build not in built and (not bot.fingerprint or bot.kind == "sample"):
            built[bot.build] = run_async(build, bot, trial.limits, trial.sandbox)
        faults.append(built.get(bot.build) or run_async(_greet, bot, trial))
    verdicts: list[Bot | Excluded] = []
    for bot, fault in zip(trial.bots, faults, strict=True):
        try:
            verdicts.append(
                Excluded(bot.name, fault.in_brief, fault.stderr or fault.got)
                if fault
                else replace(bot, fingerprint=fingerprint(bot, trial.results))
            )
        except files.TooLarge as error:
            verdicts.append(Excluded(bot.name, str(error)))
    return verdicts


async def _greet(bot: Bot, trial: Trial) -> Fault | None:
    async with hosting(trial.limits, trial.sandbox) as seat:
        player = seat(bot)
        fault = await player.start(hello(trial.rules, 0, 0, asdict(trial.limits)))
        await player.leave(SeatView(0).bye())
    return fault


def own_files(home: Path, results: Path | None) -> list[Path]:
    """A bot's files, less any results that were written among them."""

    def is_results(path: Path) -> bool:
        file = path.with_name(path.name.removesuffix(".lock").removesuffix("-journal") or "_")
        return file == results or (file.parent == home / "results" and file.suffix == ".db")

    return list(files.walk(home, is_results))


def fingerprint(bot: Bot, results: Path | None) -> str:
    if bot.kind == "sample":
        return files.digest(samples.FOLDER / bot.path)
    home = Path(bot.path)
    if bot.kind == "inline":
        # Its folder is the tournament's, so only the files that it names are its own.
        named = [home / word for word in (*bot.command, *bot.build)]
        return files.digest(home, [path.resolve() for path in named if os.path.isfile(path)])
    return files.digest(home, own_files(home, results))


def unconfinable(plan: Plan, results: Path, matched: Collection[str]) -> list[Excluded]:
    """The entries found by a glob that the sandbox could not keep from a secret.

    Any other such bot, or a secret that all bots could read, is the organiser's to put right.
    """
    assert plan.sandbox
    homes = {bot.name: Path(bot.path) for bot in plan.bots if bot.kind != "sample"}
    secrets = {results: "the results file"}
    if plan.source:
        secrets[Path(plan.source)] = "the tournament file"
    secrets = {home: f"the bot {name}" for name, home in homes.items()} | secrets
    for folder in plan.sandbox.readable():
        for secret, what in secrets.items():
            if secret.is_relative_to(folder):
                raise BadInput(f"sandbox: {what} is in {folder}, which every bot can read; move it")
    refused = []
    for name, home in homes.items():
        for secret, what in secrets.items():
            if home in secret.parents or (home == secret and not what.startswith("the bot")):
                reason = f"cannot be confined, since its folder holds {what}"
                if name not in matched:
                    raise BadInput(f"sandbox: {name} {reason}; give it a folder of its own")
                refused.append(Excluded(name, reason))
                break
    return refused
