"""A series between a person, in seat 0, and bots. Nothing is stored."""

import secrets
from collections.abc import Sequence
from pathlib import Path

from referee.errors import BadInput
from referee.game.presets import DEFAULT
from referee.game.rules import Rules
from referee.host.build import require_built
from referee.host.limits import Limits
from referee.host.manifest import Bot
from referee.host.player import hosting
from referee.tournament.entries import find_bots
from referee.tournament.match import Seat, Table, run_async
from referee.tournament.plan import Match
from referee.tournament.record import HandFault
from referee.tournament.settings import read_rules

OPPONENT = "sample:keeper"


def opponents(references: Sequence[str], rules: str | None) -> tuple[list[Bot], Rules, Limits]:
    """With no references, as many keepers as the smallest table needs."""
    if not references:
        references = [OPPONENT] * (read_rules(rules or DEFAULT, None)[0].players - 1)
    bots, excluded, _ = find_bots(references, Path())
    if excluded:
        raise BadInput(excluded[0].reason)
    return bots, *read_rules(rules or DEFAULT, len(bots) + 1)


def play(
    person: Seat,
    bots: list[Bot],
    rules: Rules,
    limits: Limits,
    seed: str | None,
    faults: list[HandFault],
) -> None:
    """The bots' faults are added to `faults` as each hand ends."""
    match = Match.casual(rules, limits, secrets.token_hex(16) if seed is None else seed)

    async def main() -> None:
        for bot in bots:
            await require_built(bot, limits, None)
        async with hosting(limits, None) as sit:
            table = Table(match, [person, *map(sit, bots)])
            table.faults = faults
            await table.play()

    run_async(main)
