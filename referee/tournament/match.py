"""One match: a seating plays a block of series.

A seat is asked only when it has a choice. After a fault the referee stands in for the rest of
that hand, with the first legal move, and the seat starts afresh at the next deal.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Protocol, TypeVar, TypeVarTuple

import trio
from msgspec.structs import asdict

from referee.game.hand import Hand
from referee.game.series import Series
from referee.game.view import SeatView, hello
from referee.host.cores import one_core
from referee.host.fault import Fault
from referee.host.player import hosting
from referee.tournament.plan import Match
from referee.tournament.record import (
    HandFault,
    HandRow,
    Played,
    SeatRecord,
    SeriesTotals,
    Summary,
    charged,
    hand_row,
)

if TYPE_CHECKING:
    from referee.protocol import Message

T = TypeVar("T")
Args = TypeVarTuple("Args")


class Seat(Protocol):
    """Whoever makes a seat's moves: a bot's process, a person, or a script."""

    running: bool
    bank_left_ms: int

    async def start(self, hello: Message) -> Fault | None: ...

    async def choose(self, turn: Message) -> str | Fault: ...

    async def leave(self, bye: Message) -> object: ...


def play_match(match: Match) -> Played:
    """What a worker runs, here or on a cluster."""
    with one_core() if match.pin else nullcontext():
        return run_async(_play_bots, match)


def run_async(main: Callable[[*Args], Awaitable[T]], *args: *Args) -> T:
    """`trio.run`, but an error or a Ctrl-C comes out as itself, not inside nested groups."""
    try:
        return trio.run(main, *args)
    except BaseExceptionGroup as group:
        error: BaseException = group
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        raise error from None


async def _play_bots(match: Match) -> Played:
    async with hosting(match.limits, match.sandbox) as seat:
        players = [seat(bot) for bot in match.bots]
        table = Table(match, players)
        await table.play()
    seats = [
        SeatRecord(place, player.decisions, player.seconds, player.slowest, player.banks)
        for place, player in zip(match.seats, players, strict=True)
    ]
    logs = [player.log.contents() for player in players]
    return Played(Summary(match.id, seats, table.series), table.hands, table.faults, logs)


def hello_for(match: Match, seat: int) -> Message:
    return hello(match.rules, seat, match.bot_seed(seat), asdict(match.limits))


class Table:
    def __init__(self, match: Match, seats: Sequence[Seat]) -> None:
        self.hands: list[HandRow] = []
        self.series: list[SeriesTotals] = []
        self.faults: list[HandFault] = []
        self._match = match
        self._seats = seats
        self._views = [SeatView(seat) for seat in range(len(seats))]
        self._fault_counts: Counter[int] = Counter()

    async def play(self) -> None:
        for number in self._match.series_numbers:
            series = self._match.series(number)
            totals = SeriesTotals.empty(len(self._seats))
            while not series.over:
                hand = series.deal()
                faults = await self._play_hand(series, hand)
                assert hand.outcome
                scores = charged(hand.outcome.scores, faults, self._match)
                totals.add(scores, hand.outcome.winner, faults)
                self.hands.append(hand_row(number, series.number, hand, scores))
                for seat, (at, fault) in sorted(faults.items()):
                    self.faults.append(HandFault(number, series.number, seat, at, fault))
                    self._fault_counts[seat] += 1
                series.add(hand.outcome.scores)
            self.series.append(totals)
        async with trio.open_nursery() as nursery:
            for player, view in zip(self._seats, self._views, strict=True):
                nursery.start_soon(player.leave, view.bye())

    async def _play_hand(self, series: Series, hand: Hand) -> dict[int, tuple[int | None, Fault]]:
        seats, views = self._seats, self._views
        faults: dict[int, tuple[int | None, Fault]] = {}
        if not all(player.running for player in seats):
            async with trio.open_nursery() as nursery:
                for seat, player in enumerate(seats):
                    if not player.running:
                        nursery.start_soon(self._start, seat, faults)
        for view in views:
            view.begin(series, hand)
        while legal := hand.legal:
            seat = hand.seat
            if len(legal) == 1 or seat in faults:
                hand.play(legal[0])
                continue
            player = seats[seat]
            move = await player.choose(views[seat].turn(player.bank_left_ms))
            if isinstance(move, str):
                hand.play(move)
            else:
                faults[seat] = len(hand.log), move
        for view in views:
            view.finish()
        return faults

    async def _start(self, seat: int, faults: dict[int, tuple[int | None, Fault]]) -> None:
        self._views[seat] = SeatView(seat)
        allowed = self._match.limits.faults_per_match
        if self._fault_counts[seat] >= allowed:
            faults[seat] = (
                None,
                Fault("out", f"sat out after reaching faults_per_match = {allowed}"),
            )
        elif fault := await self._seats[seat].start(hello_for(self._match, seat)):
            faults[seat] = None, fault
