"""One match, as steps for a caller to answer. This is the only loop over series, hands and moves.

    for step in match.steps():
        if isinstance(step, Ask):
            match.answer(choose(match.turn(bank_left_ms)))

A seat is asked only when it has a choice. After a fault the referee stands in for the rest of
that hand, with the first legal move, and the seat starts afresh at the next deal.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import add
from typing import NamedTuple

from referee.game import view
from referee.game.chance import Seeded
from referee.game.faults import Fault, HandFault, charged
from referee.game.hand import Hand, Outcome
from referee.game.rules import Rules
from referee.game.series import Series


class Deals(NamedTuple):
    """Which cards a match is dealt. A place names one use of the seed."""

    seed: str
    series: Mapping[int, str]  # the place of each, by its number
    bots: str  # the place of the bots' own seeds

    @classmethod
    def casual(cls, seed: str, series: int = 1) -> "Deals":
        """For a match outside any schedule."""
        return cls(seed, {number: f"0/{number}" for number in range(series)}, "bot/0/0")


class Greet(NamedTuple):
    """These seats are to be started and sent `hello`. Call `fail` for any that cannot play."""

    seats: list[int]


class Ask(NamedTuple):
    """This seat has a choice. Call `answer`."""

    seat: int


class Forced(NamedTuple):
    """The referee is about to make a move for this seat: its only one, or as its stand-in."""

    seat: int
    move: str


class Finished(NamedTuple):
    series: int
    number: int
    hand: Hand
    outcome: Outcome
    scores: list[int]  # with fault penalties
    faults: list[HandFault]


Step = Greet | Ask | Forced | Finished


@dataclass(slots=True)
class SeriesTotals:
    """The lists are by seat."""

    hands: int
    totals: list[int]  # with fault penalties
    won: list[int]
    faults: list[int]
    # Those of `won` that the referee finished after a fault. It is empty if there was no fault.
    stand_in_wins: tuple[int, ...] = field(default=(), kw_only=True)

    def own_wins(self, seat: int) -> int:
        return self.won[seat] - (self.stand_in_wins[seat] if self.stand_in_wins else 0)

    def add(self, finished: Finished) -> None:
        self.hands += 1
        self.totals = [*map(add, self.totals, finished.scores)]
        if finished.outcome.winner is not None:
            self.won[finished.outcome.winner] += 1
        for found in finished.faults:
            self.faults[found.seat] += 1
            wins = list(self.stand_in_wins or [0] * len(self.won))
            wins[found.seat] += found.seat == finished.outcome.winner
            self.stand_in_wins = tuple(wins)


class Match:
    hand: Hand
    series: Series
    series_number: int

    def __init__(
        self, rules: Rules, limits: Mapping[str, int], deals: Deals, *, every_move: bool = False
    ) -> None:
        """With `every_move`, the steps include `Forced`."""
        self.rules = rules
        self.totals: list[SeriesTotals] = []  # of each series so far
        self.faults: dict[int, HandFault] = {}  # in this hand, by seat
        self.sitting_out: set[int] = set()
        self._limits, self._deals, self._every_move = limits, deals, every_move
        self._seats = range(rules.players)
        self._views = [view.SeatView(seat) for seat in self._seats]
        self._asks = [Ask(seat) for seat in self._seats]
        self._stopped = set(self._seats)
        self._fault_counts = [0] * rules.players

    def steps(self) -> Iterator[Step]:
        for _ in self.hands():
            yield from self.hand_steps()

    def hands(self) -> Iterator[Hand]:
        """Deals each hand. Take all its `hand_steps`, or `abandon` it, before the next."""
        for number in self._deals.series:
            self._begin_series(number)
            yield from self._hands_left()

    def resume(self) -> Iterator[Step]:
        """The rest of this series, for a copy made at an `Ask`: `steps` cannot be copied."""
        yield from self.hand_steps(begun=True)
        for _ in self._hands_left():
            yield from self.hand_steps()

    def jump_to(self, series: int, number: int) -> Hand:
        """Deals one hand out of turn, as if the match began there. The cards are the same."""
        self._begin_series(series)
        self.series.number = number
        self.hand = self.series.deal()
        return self.hand

    def hand_steps(self, *, begun: bool = False) -> Iterator[Step]:
        hand, views, asks, every_move = self.hand, self._views, self._asks, self._every_move
        if not begun:
            self.faults = {}
            if self._stopped and (seats := self._restart()):
                yield Greet(seats)
            for seen in views:
                seen.begin(self.series, hand)
        faults = self.faults
        while legal := hand.legal:
            if len(legal) > 1 and hand.seat not in faults:
                yield asks[hand.seat]
                continue
            if every_move:
                yield Forced(hand.seat, legal[0])
            hand.play(legal[0])
        for seen in views:
            seen.finish()
        yield self._finish()

    def hello(self, seat: int) -> view.Hello:
        seed = Seeded(self._deals.seed, f"{self._deals.bots}/{seat}").below(2**31)
        return view.hello(self.rules, seat, seed, self._limits, len(self._deals.series))

    def turn(self, bank_left_ms: int) -> view.Turn:
        """For the seat that is asked. It takes the news, so call it once for each `Ask`."""
        return self._views[self.hand.seat].turn(bank_left_ms)

    def bye(self, seat: int) -> view.Bye:
        return self._views[seat].bye()

    def answer(self, answer: str | Fault) -> None:
        if isinstance(answer, Fault):
            self._note(self.hand.seat, len(self.hand.log), answer)
        else:
            self.hand.play(answer)

    def fail(self, seat: int, fault: Fault) -> None:
        """For a seat that could not be greeted."""
        self._note(seat, None, fault)

    def abandon(self, at_fault: Sequence[int]) -> None:
        """Passes over a hand whose record is broken. It scores nothing, but its faults count."""
        self._count_faults(at_fault)
        self.series.add([0] * self.rules.players)

    def _begin_series(self, number: int) -> None:
        self.series_number = number
        self.series = Series(self.rules, self._deals.seed, self._deals.series[number])
        none = [0] * self.rules.players
        self.totals.append(SeriesTotals(0, none, none.copy(), none.copy()))

    def _hands_left(self) -> Iterator[Hand]:
        while not self.series.over:
            self.hand = self.series.deal()
            yield self.hand

    def _restart(self) -> list[int]:
        """The stopped seats that may play again."""
        allowed, seats = self._limits["faults_per_match"], sorted(self._stopped)
        self._stopped.clear()
        for seat in seats:
            self._views[seat] = view.SeatView(seat)
            if self._fault_counts[seat] >= allowed:
                self.sitting_out.add(seat)
                detail = f"sat out after reaching faults_per_match = {allowed}"
                self.fail(seat, Fault("out", detail))
        return [seat for seat in seats if seat not in self.faults]

    def _note(self, seat: int, at: int | None, fault: Fault) -> None:
        self.faults[seat] = HandFault(self.series_number, self.series.number, seat, at, fault)

    def _count_faults(self, seats: Sequence[int]) -> None:
        self._stopped.update(seats)
        for seat in seats:
            self._fault_counts[seat] += 1

    def _finish(self) -> Finished:
        outcome, faults = self.hand.outcome, []
        assert outcome
        scores = outcome.scores
        if self.faults:
            faults = sorted(self.faults.values())
            self._count_faults([*self.faults])
            penalty = self._limits["fault_penalty"]
            scores = [
                charged(scores[s], s in self.faults, self.rules, penalty) for s in self._seats
            ]
        finished = Finished(
            self.series_number, self.series.number, self.hand, outcome, scores, faults
        )
        self.totals[-1].add(finished)
        self.series.add(outcome.scores)  # which bots see, so it leaves out fault penalties
        return finished
