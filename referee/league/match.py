"""Plays one match live: its steps are answered by seats, which may have to be waited for."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager, ExitStack
from math import inf
from typing import NamedTuple, Protocol

import trio
from msgspec.structs import asdict, replace

from referee.bots.manifest import Bot
from referee.bots.samples import program_of
from referee.game.faults import Fault, HandFault
from referee.game.match import Ask, Deals, Finished, Greet, Match
from referee.game.rules import Rules
from referee.game.view import Bye, Hello, Turn
from referee.host.cores import one_core
from referee.host.event_loop import run_async
from referee.host.idle import IdleBots, most_kept
from referee.host.limits import Limits
from referee.host.player import Player, hosting
from referee.host.sandbox import Sandbox
from referee.schedule.matches import MatchRecord
from referee.schedule.settings import Settings
from referee.store.records import HandRow, PlayedMatch, SeatRecord, Summary, hand_row


class MatchJob(NamedTuple):
    """All that a worker needs to play one match."""

    record: MatchRecord
    bots: list[Bot]  # by seat
    deals: Deals
    rules: Rules
    limits: Limits
    sandbox: Sandbox | None = None
    pin: bool = False
    reuse: bool = False
    greeted: Callable[[], object] = bool  # called once its bots have started
    leaving: frozenset[int] = frozenset()  # the entries whose bots are not worth keeping after it
    scored: Callable[[HandRow, list[HandFault]], object] | None = None  # called after each hand
    seconds: float = inf  # after which it is cut short by `trio.TooSlowError`, even within a move


def job_for(settings: Settings, seed: str, match: MatchRecord, bots: list[Bot]) -> MatchJob:
    deals = match.dealt_by(seed, settings.duplicate)
    conditions = settings.rules, settings.limits, settings.sandbox
    return MatchJob(match, bots, deals, *conditions, settings.pin, settings.reuse)


class Seat(Protocol):
    """Whoever makes a seat's moves: a bot's process, a person, or a script."""

    bank_left_ms: int

    async def start(self, hello: Hello) -> Fault | None: ...

    async def choose(self, turn: Turn) -> str | Fault: ...

    async def leave(self, bye: Bye) -> object: ...


Seating = Callable[[Match, Sequence[Player]], Sequence[Seat]]  # puts seats in front of players


class Worker(AbstractContextManager["Worker"]):
    """Plays one match after another, and keeps the bots that allow it."""

    def __init__(self) -> None:
        self._idle = IdleBots()
        self._core = ExitStack()  # held while any bot is kept, since they stay on it

    def __exit__(self, *_: object) -> None:
        self.close()

    def play(self, job: MatchJob, seating: Seating | None = None) -> PlayedMatch:
        if job.pin and not self._idle:
            self._core.enter_context(one_core())
        try:
            return run_async(_play_bots, job, self._idle, seating)
        finally:
            if not self._idle:
                self._core.close()

    def close(self) -> None:
        with self._core:
            if self._idle:
                run_async(self._idle.aclose)


_OURS = Worker()  # in a pool's process


def play_next(job: MatchJob) -> PlayedMatch:
    """For a pool's process, which is to call `finish` in the end."""
    return _OURS.play(job)


def finish(_: object) -> None:
    _OURS.close()


def play_match(job: MatchJob) -> PlayedMatch:
    with Worker() as worker:
        return worker.play(job)


async def play_live(
    match: Match,
    seats: Sequence[Seat],
    finished: Callable[[Finished], object] = bool,
    greeted: Callable[[], object] = bool,
) -> None:
    async def greet(seat: int) -> None:
        if fault := await seats[seat].start(match.hello(seat)):
            match.fail(seat, fault)

    for step in match.steps():
        if type(step) is Ask:
            player = seats[step.seat]
            match.answer(await player.choose(match.turn(player.bank_left_ms)))
        elif type(step) is Finished:
            finished(step)
        elif type(step) is Greet:
            async with trio.open_nursery() as nursery:
                for seat in step.seats:
                    nursery.start_soon(greet, seat)
            greeted()
    async with trio.open_nursery() as nursery:
        for seat, player in enumerate(seats):
            nursery.start_soon(player.leave, match.bye(seat))


async def _play_bots(job: MatchJob, idle: IdleBots, seating: Seating | None) -> PlayedMatch:
    match = Match(job.rules, asdict(job.limits), job.deals)
    hands: list[HandRow] = []
    faults: list[HandFault] = []
    began = trio.current_time()

    def keep(finished: Finished) -> None:
        hands.append(hand_row(finished))
        faults.extend(finished.faults)
        if job.scored:
            job.scored(hands[-1], finished.faults)

    async with hosting(job.limits, job.sandbox) as seat:
        players = [seat(program_of(bot), bot.wire) for bot in job.bots]
        deals: set[Hashable] = {(job.deals.seed, place) for place in job.deals.series.values()}
        limits = replace(job.limits, bank_ms=0)  # which each hello gives anew
        keys = [
            (replace(bot, name="", params=(), overridden=()), limits, job.sandbox)
            for bot in job.bots
        ]
        reuse = job.reuse and most_kept() > 0
        kept = [idle.take(key, deals) if reuse else None for key in keys]
        for player, one, entry in zip(players, kept, job.record.entries, strict=True):
            player.may_be_kept = reuse and entry not in job.leaving
            player.parked = one.process if one else None
        seated = seating(match, players) if seating else players
        with trio.fail_after(job.seconds):
            await play_live(match, seated, keep, job.greeted)
        for player, key, one in zip(players, keys, kept, strict=True):
            if process := player.release():
                seen = one.seen if one and process is one.process else set()
                seen |= deals
                await idle.put(key, process, seen)
    seats = [
        SeatRecord(entry, player.decisions, player.seconds, player.slowest, player.banks)
        for entry, player in zip(job.record.entries, players, strict=True)
    ]
    logs = [player.log.contents() for player in players]
    summary = Summary(job.record, seats, match.totals, trio.current_time() - began)
    return PlayedMatch(summary, hands, faults, logs)
