"""A series between a person, in seat 0, and bots."""

import secrets
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import asdict, replace

from referee.bots.build import prepared
from referee.bots.manifest import Bot
from referee.bots.references import find_bots
from referee.bots.samples import program_of
from referee.errors import BadInput
from referee.game.faults import Fault, HandFault
from referee.game.match import Deals, Finished, Match
from referee.game.view import Bye, Hello, Turn
from referee.host.event_loop import run_async
from referee.host.player import hosting
from referee.league import sandboxing
from referee.league.context import Context
from referee.league.match import Seat, play_live
from referee.schedule.tournament_file import Draft, Flags, GivenSettings
from referee.tools.recording import Recording

OPPONENT = "sample:keeper"


class Quit(Exception):
    """The person has left the table."""


def gather(references: Sequence[str], flags: Flags) -> Draft:
    """The table seats all who are named. With none, it is the smallest, and keepers fill it."""
    given = GivenSettings(None, flags)
    wanted = references or [OPPONENT] * (given.rules_and_limits()[0].players - 1)
    entries = find_bots(wanted, Path(), sandboxed=given.sandbox is not None, intake=given.intake)
    if entries.excluded:
        raise BadInput(f"{entries.excluded[0].bot}: {entries.excluded[0].reason}")
    settings = given.settings(len(entries.bots) + 1)
    name = "A series played by hand"
    return Draft(replace(settings, name=name, series=1, series_per_match=1), entries)


def play(
    context: Context,
    person: Seat,
    draft: Draft,
    faults: list[HandFault],
    out: Recording | None = None,
) -> None:
    """The bots' faults are added to `faults` as each hand ends. `Quit` reaches the caller."""
    settings, bots = sandboxing.decide(context, *draft), draft.entries.bots
    context = sandboxing.with_advice(context, settings, draft.entries)
    limits, sandbox = settings.limits, settings.sandbox
    seed = secrets.token_hex(16) if settings.seed is None else settings.seed
    match = Match(settings.rules, asdict(limits), Deals.casual(seed))
    you, ready = _Recorded(person), list[Bot]()

    async def main() -> None:
        async with hosting(limits, sandbox) as sit:
            players = [sit(program_of(bot), bot.wire) for bot in ready]

            def finished(hand: Finished) -> None:
                for seat in {one.seat for one in hand.faults} - {one.seat for one in faults}:
                    output = next(one.fault.stderr for one in hand.faults if one.seat == seat)
                    context.advise(bots[seat - 1].name if seat else "", output)
                faults.extend(hand.faults)
                if out:
                    out.add(hand, match, you.decisions, players)
                if you.left:
                    raise Quit

            await play_live(match, [you if out else person, *players], finished)

    with ExitStack() as stack:
        if out:
            stack.enter_context(out.storing(replace(settings, seed=seed), bots))
        for bot in bots:
            with sandboxing.advising(context, bot.name):
                ready.append(stack.enter_context(prepared(bot, limits, sandbox)))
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
