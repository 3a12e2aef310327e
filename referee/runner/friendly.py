"""A series between a person, in seat 0, and bots. Nothing is stored."""

import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from referee.errors import BadInput
from referee.game.presets import DEFAULT
from referee.game.rules import Rules
from referee.host.build import require_built
from referee.host.limits import Limits
from referee.host.manifest import Bot
from referee.host.player import hosting
from referee.host.sandbox import Sandbox
from referee.tournament.entries import find_bots
from referee.tournament.match import Seat, Table, run_async
from referee.tournament.plan import Match
from referee.tournament.record import HandFault
from referee.tournament.settings import read_rules, read_sandbox

OPPONENT = "sample:keeper"


class Company(NamedTuple):
    bots: list[Bot]
    rules: Rules
    limits: Limits
    sandbox: Sandbox | None


def gather(references: Sequence[str], preset: str | None, confined: bool) -> Company:
    """With no references, as many keepers as the smallest table needs."""
    preset = preset or DEFAULT
    if not references:
        references = [OPPONENT] * (read_rules(preset, None)[0].players - 1)
    if sandbox := read_sandbox(preset, confined):
        sandbox.require()
    bots, excluded, *_ = find_bots(references, Path(), confined=sandbox is not None)
    if excluded:
        raise BadInput(f"{excluded[0].bot}: {excluded[0].reason}")
    return Company(bots, *read_rules(preset, len(bots) + 1), sandbox)


def play(person: Seat, company: Company, seed: str | None, faults: list[HandFault]) -> None:
    """The bots' faults are added to `faults` as each hand ends."""
    bots, rules, limits, sandbox = company
    match = Match.casual(rules, limits, secrets.token_hex(16) if seed is None else seed)

    async def main() -> None:
        for bot in bots:
            await require_built(bot, limits, sandbox)
        async with hosting(limits, sandbox) as sit:
            table = Table(match, [person, *map(sit, bots)])
            table.faults = faults
            await table.play()

    run_async(main)
