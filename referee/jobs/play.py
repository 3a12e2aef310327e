"""A series between a person, in seat 0, and bots. Nothing is stored."""

import secrets
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import asdict

from referee.entries.build import prepared
from referee.entries.manifest import Bot, Intake
from referee.entries.references import find_bots
from referee.entries.samples import program_of
from referee.errors import BadInput
from referee.game.faults import HandFault
from referee.game.match import Deals, Match
from referee.game.presets import DEFAULT
from referee.game.rules import Rules
from referee.host.event_loop import run_async
from referee.host.limits import Limits
from referee.host.player import hosting
from referee.host.sandbox import Sandbox
from referee.schedule.tournament_file import read_intake, read_rules, read_sandbox
from referee.workers.play import Seat, play_live

OPPONENT = "sample:keeper"


class Opponents(NamedTuple):
    bots: list[Bot]
    rules: Rules
    limits: Limits
    sandbox: Sandbox | None
    notices: list[str]


def gather(
    references: Sequence[str],
    preset: str | None,
    confined: bool,
    intake: Intake,
    move_ms: int | None = None,
) -> Opponents:
    """With no references, as many keepers as the smallest table needs."""
    preset = preset or DEFAULT
    wanted = references or [OPPONENT] * (read_rules(preset, None)[0].players - 1)
    if sandbox := read_sandbox(preset, confined):
        sandbox.require()
    intake = read_intake(preset, intake)
    entries = find_bots(wanted, Path(), confined=sandbox is not None, intake=intake)
    bots, excluded = entries.bots, entries.excluded
    if excluded:
        raise BadInput(f"{excluded[0].bot}: {excluded[0].reason}")
    notices = entries.notices if references else []
    return Opponents(bots, *read_rules(preset, len(bots) + 1, move_ms), sandbox, notices)


def play(person: Seat, opponents: Opponents, seed: str | None, faults: list[HandFault]) -> None:
    """The bots' faults are added to `faults` as each hand ends."""
    bots, rules, limits, sandbox, _ = opponents
    deals = Deals.casual(secrets.token_hex(16) if seed is None else seed)

    async def main() -> None:
        async with hosting(limits, sandbox) as sit:
            seats = [person, *(sit(program_of(bot), bot.wire) for bot in bots)]
            match = Match(rules, asdict(limits), deals)
            await play_live(match, seats, lambda finished: faults.extend(finished.faults))

    with ExitStack() as stack:
        bots = [stack.enter_context(prepared(bot, limits, sandbox)) for bot in bots]
        run_async(main)
