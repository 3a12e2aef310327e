"""Sends a bot exactly what one seat was sent, and notes where it now chooses differently."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple, Protocol

import trio
from msgspec.structs import replace

from referee.errors import BadInput
from referee.game.view import SeatView
from referee.host import manifest
from referee.host.build import require_built
from referee.host.fault import Fault
from referee.host.limits import DAY_MS
from referee.host.log import Log
from referee.host.manifest import Bot
from referee.host.player import hosting
from referee.results.export import faults_by_hand
from referee.results.reader import HandId, Results
from referee.results.retrace import stored_moves, up_to
from referee.tournament.entries import find_bot
from referee.tournament.match import hello_for, run_async

if TYPE_CHECKING:
    from referee.protocol import Message

_PATIENCE_SECONDS = 10


class Asked(NamedTuple):
    hand: HandId
    message: Message
    then: str | Fault | None  # what came of it in the run


class Listener(Protocol):
    def printed(self, output: bytes) -> None: ...

    def waiting(self) -> None: ...

    def answered(self, asked: Asked, now: str | Fault, seconds: float) -> None: ...


def cast(results: Results, hand: HandId, into: str, seen_as: str | None) -> tuple[Bot, int]:
    """The bot to start, by its name in the results or by a reference, and the seat it takes."""
    seated = results.plan.match(hand.match).bots
    if into.casefold() in map(str.casefold, results.names):
        bot = manifest.reread(results.plan.bots[results.find_bot(into)])
    else:
        bot = find_bot(into)
    if seen_as:
        return bot, results.find_seat(hand, seen_as)
    at_fault = [f.seat for f in faults_by_hand(results.faults(hand.match))[hand[1:]]]
    same_name = [seat for seat, was in enumerate(seated) if was.name == bot.name]
    same_files = [seat for seat, was in enumerate(seated) if was.path == bot.path]
    for seats in (same_name, same_files, at_fault):
        if len(seats) == 1:
            return bot, seats[0]
    names = ", ".join(was.name for was in seated)
    raise BadInput(f"whose seat should {bot.name} take? Add --as with one of: {names}")


def rerun(results: Results, last: HandId, bot: Bot, seat: int, listener: Listener) -> bool:
    """Returns whether the bot got through without a fault."""
    plan = results.plan
    faults = faults_by_hand(results.faults(last.match))[last[1:]]
    if any(found.seat == seat and found.fault.kind == "out" for found in faults):
        raise BadInput(f"seat {seat} sat out hand {last}, so it was sent nothing")
    # An entry that played in the sandbox is no more trusted now.
    sandbox = plan.sandbox if bot.path in {entry.path for entry in plan.bots} else None
    if sandbox:
        sandbox.require()
    limits = replace(plan.limits, move_ms=DAY_MS, start_ms=DAY_MS)

    async def feed() -> bool:
        await require_built(bot, limits, sandbox)
        async with hosting(limits, sandbox) as sit:
            player = sit(bot)
            player.log = _Echo(listener)
            for asked in _sent(results, last, seat):
                kind = asked.message["type"]
                if kind == "bye":
                    await player.leave(asked.message)
                    break
                before = player.seconds
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(_grow_impatient, listener)
                    now = await (player.start if kind == "hello" else player.choose)(asked.message)
                    nursery.cancel_scope.cancel()
                if now or asked.then:
                    listener.answered(asked, now or "ready", player.seconds - before)
                if isinstance(now, Fault):
                    return False
        return True

    return run_async(feed)


def _sent(results: Results, last: HandId, seat: int) -> Iterator[Asked]:
    """Every message to the one process that played `last`, and then a `bye`."""
    match = results.plan.match(last.match)
    faults = {(f.series, f.number): f for f in results.faults(last.match) if f.seat == seat}
    restart = max((place for place in faults if place < last[1:]), default=(-1, -1))
    banks = dict(results.summary(last.match).seats[seat].banks)
    bank, turns, greeted = match.limits.bank_ms, 0, False
    view = SeatView(seat)
    for series, hand, row in up_to(results, last):
        here, found = HandId(last.match, *row[:2]), faults.get(row[:2])
        if row[:2] > restart and not greeted:
            view, greeted = SeatView(seat), True
            failed = found.fault if found and found.at is None else None
            yield Asked(here, hello_for(match, seat), failed)
        view.begin(series, hand)
        stopped = bool(found and found.at is None)
        for move in stored_moves(hand, row):
            if hand.seat == seat and len(hand.legal) > 1 and not stopped:
                bank = banks.get(turns, bank)
                turns += 1
                stopped = bool(found and found.at == len(hand.log))
                turn = view.turn(bank)
                if greeted:
                    yield Asked(here, turn, found.fault if found and stopped else move)
        view.finish()
    yield Asked(last, view.bye(), None)


async def _grow_impatient(listener: Listener) -> None:
    await trio.sleep(_PATIENCE_SECONDS)
    listener.waiting()


class _Echo(Log):
    def __init__(self, listener: Listener) -> None:
        super().__init__()
        self._listener = listener

    def add(self, output: bytes) -> None:
        self._listener.printed(output)
