"""Plays hands, and chooses those that between them reach every situation."""

from collections.abc import Iterator, Sequence
from copy import copy
from itertools import count, cycle
from random import Random
from typing import Any, NamedTuple, TypeVar, cast

from referee.game.chance import Seeded
from referee.game.hand import Hand
from referee.game.rules import Rules
from referee.results.vectors import steering
from referee.results.vectors.situations import CAP, Watch, allowed

T = TypeVar("T")

_SEARCH_MOVES = 500_000  # after which a situation is taken to be out of reach
_STEERED_MOVES = 400  # in one hand, unless it is to reach the cap
_STRETCH = 20  # moves that are taken back together, when a hand ends short of the cap
_RETRIES = 200
_STARVED = (steering.using_up_a_suit, steering.stalling)  # whose draws are of no use


class Vector(NamedTuple):
    line: dict[str, Any]
    reached: set[str]
    effort: int  # in moves, counting those taken back


class _Recorded(Seeded):
    def __init__(self, seed: str, place: str) -> None:
        super().__init__(seed, place)
        self.shuffles: list[list[Any]] = []

    def shuffled(self, items: Sequence[T]) -> list[T]:
        cards = super().shuffled(items)
        self.shuffles.append(cards.copy())
        return cards

    def copy(self) -> "_Recorded":
        twin = copy(self)
        twin.shuffles = [*self.shuffles[:-1], self.shuffles[-1].copy()]
        return twin


def covering(rules: Rules, seed: str) -> list[Vector]:
    """A few hands that reach all that could be found, the one that adds most first."""
    missing, found, moves = set(allowed(rules)), [], 0
    for number, steer in enumerate(cycle([steering.ordinary, *steering.STEERINGS])):
        if not missing or moves > _SEARCH_MOVES + 5 * rules.max_moves:
            break
        stall = CAP in missing and steer is steering.stalling
        steered = rules.max_moves if stall else _STEERED_MOVES
        vector = _played(rules, seed, f"search {number}", steer, steered)
        moves += vector.effort + 20  # a deal takes time too
        if vector.reached & missing:
            missing -= vector.reached
            found.append(vector)
    chosen, wanted = [], set(allowed(rules)) - missing
    while wanted:
        chosen.append(max(found, key=lambda one: len(one.reached & wanted)))
        wanted -= chosen[-1].reached
    return chosen


def further(rules: Rules, seed: str) -> Iterator[Vector]:
    """Hands without end, of which every fourth is steered."""
    steerings = cycle(steering.STEERINGS)
    for number in count(1):
        steer = steering.ordinary if number % 4 else next(steerings)
        yield _played(rules, seed, f"further {number}", steer, _STEERED_MOVES)


def _played(rules: Rules, seed: str, place: str, steer: steering.Steering, steered: int) -> Vector:
    random, chance = Random(f"{seed} {place}"), _Recorded(seed, place)
    hand = Hand(rules, random.randrange(rules.players), chance)
    watch, steps = Watch(hand), list[dict[str, Any]]()
    chance.shuffles = [hand.stock.copy()]
    retries = _RETRIES if steered == rules.max_moves else 0
    saved, effort = list[Watch](), 0
    while not hand.outcome:
        if retries and len(steps) == len(saved) * _STRETCH:
            saved.append(watch.copy())
        stocks, effort = cast(_Recorded, hand.chance).shuffles, effort + 1
        if len(steps) == steered:
            steer = steering.ordinary
        move = max(hand.legal, key=lambda move: steer(hand, move) + random.random())
        if move == "draw" and steer in _STARVED:
            # Nobody has seen the stock, so it may as well have been shuffled this way.
            one, top = steering.useless_card(hand, random), len(hand.stock) - 1
            for stock in (hand.stock, stocks[-1]):
                stock[one], stock[top] = stock[top], stock[one]
        steps.append({"seat": hand.seat, "legal": hand.legal, "move": move})
        before = len(stocks)
        watch.play(move)
        if stocks[before:]:
            steps[-1]["reshuffles"] = slice(before, len(stocks))  # whose order may yet change
        if retries and not hand.legal and CAP not in watch.reached:
            back = max(0, len(saved) - random.randint(1, 4))
            watch, retries = saved[back], retries - 1
            hand = watch.hand
            del saved[back:], steps[back * _STRETCH :]
    stocks = cast(_Recorded, hand.chance).shuffles
    for step in steps:
        if "reshuffles" in step:
            step["reshuffles"] = stocks[step["reshuffles"]]
    line = {
        "rules": rules.as_sent(),
        "players": rules.players,
        "dealer": hand.dealer,
        "hands": hand.dealt,
        "starter": hand.starter,
        "stock": stocks[0],
        "steps": steps,
    }
    return Vector(line | hand.outcome._asdict(), watch.reached, effort)
