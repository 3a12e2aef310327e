"""A series between a person, in seat 0, and bots."""

import secrets
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import asdict

from referee.bots.build import prepared
from referee.bots.manifest import Bot, Intake
from referee.bots.references import find_bots
from referee.bots.samples import program_of
from referee.errors import BadInput
from referee.game.faults import Fault, HandFault
from referee.game.match import Deals, Finished, Match
from referee.game.presets import DEFAULT
from referee.game.rules import Rules
from referee.game.view import Bye, Hello, Turn
from referee.host.event_loop import run_async
from referee.host.limits import Limits
from referee.host.player import hosting
from referee.host.sandbox import Sandbox
from referee.league.match import Seat, play_live
from referee.schedule.settings import Settings
from referee.schedule.tournament_file import read_intake, read_rules, read_sandbox
from referee.tools.recording import Recording

OPPONENT = "sample:keeper"


class Quit(Exception):
    """The person has left the table."""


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


def play(
    person: Seat,
    opponents: Opponents,
    seed: str | None,
    faults: list[HandFault],
    out: Recording | None = None,
) -> None:
    """The bots' faults are added to `faults` as each hand ends. `Quit` reaches the caller."""
    bots, rules, limits, sandbox, _ = opponents
    seed = secrets.token_hex(16) if seed is None else seed
    match = Match(rules, asdict(limits), Deals.casual(seed))
    you = _Recorded(person)

    async def main() -> None:
        async with hosting(limits, sandbox) as sit:
            players = [sit(program_of(bot), bot.wire) for bot in ready]

            def finished(hand: Finished) -> None:
                faults.extend(hand.faults)
                if out:
                    out.add(hand, match, you.decisions, players)
                if you.left:
                    raise Quit

            await play_live(match, [you if out else person, *players], finished)

    with ExitStack() as stack:
        if out:
            settings = Settings(
                name="A series played by hand",
                seed=seed,
                rules=rules,
                limits=limits,
                series=1,
                series_per_match=1,
                sandbox=sandbox,
            )
            stack.enter_context(out.storing(settings, bots))
        ready = [stack.enter_context(prepared(bot, limits, sandbox)) for bot in bots]
        run_async(main)


class _Recorded:
    """Only whole hands can be stored, so the referee finishes the one that the person leaves."""

    bank_left_ms = 0

    def __init__(self, person: Seat) -> None:
        self._person, self.decisions, self.left = person, 0, False

    async def start(self, hello: Hello) -> Fault | None:
        return await self._person.start(hello)

    async def leave(self, bye: Bye) -> object:
        return await self._person.leave(bye)

    async def choose(self, turn: Turn) -> str | Fault:
        try:
            move = await self._person.choose(turn)
        except Quit:
            self.left = True
            return Fault("crash", "left the table")
        self.decisions += 1
        return move
