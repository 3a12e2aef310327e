"""The luck of stored hands: what each seat could expect after a draw, less what it could before.

The deal is one such step, and so is a run of forced draws. Each has a mean of zero however the
bots play, since where a step ends never depends on a card that is still to come.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import asdict

from referee.game.hand import Hand
from referee.game.match import Deals, Match
from referee.game.rules import Rules
from referee.host.limits import Limits
from referee.results.hands.stored_moves import follow
from referee.results.luck.positions import Estimator, Prospect, draws_since, seed_of
from referee.schedule.matches import MatchRecord
from referee.schedule.measures import LUCK_PARTS
from referee.store.connection import Damaged
from referee.store.reader import Results
from referee.store.records import HandRow

_PLAYOUTS = 160
_WHIM = 2


class Dealt(NamedTuple):
    """A stored match, as much of it as its luck depends on."""

    rules: Rules
    limits: Limits
    deals: Deals
    hands: list[HandRow]

    def match(self) -> Match:
        return Match(self.rules, asdict(self.limits), self.deals, every_move=True)


def dealt_in(results: Results, match: MatchRecord) -> Dealt:
    settings = results.settings_of(match.round)
    deals = match.dealt_by(results.seed_of(match.round), settings.duplicate)
    return Dealt(settings.rules, settings.limits, deals, results.hands(match.id))


def _weight(rules: Rules) -> float:
    """Estimates are noisy, and more so in a long hand, so it is best to take off only a part."""
    if rules.countdown:
        return 0.5 if rules.players == 2 else 0.1
    return 0.8


@dataclass
class _Step:
    prospect: Prospect
    seed: int
    cards: list[str]


def luck_of_match(dealt: Dealt) -> list[list[int]]:
    """By series and seat, what luck added to the score, in `LUCK_PARTS` of a point."""
    match, estimator = dealt.match(), Estimator(dealt.rules, _PLAYOUTS, _WHIM)
    parts = _weight(dealt.rules) * LUCK_PARTS
    luck = {number: [0] * dealt.rules.players for number in dealt.deals.series}
    for row in dealt.hands:
        if row.series not in luck:
            raise Damaged(f"series {row.series} is not part of it")
        steps = {id(step): step for _, step in _steps(match, row) if step}
        for step in steps.values():
            before = estimator.scores(step.prospect, step.seed)
            after = estimator.scores(step.prospect, step.seed, step.cards)
            for seat, (was, now) in enumerate(zip(before, after, strict=True)):
                luck[row.series][seat] += round((now - was) * parts)
    return list(luck.values())


class Expectation(NamedTuple):
    """After the deal or a move. The lists are by seat."""

    expected: list[float]
    luck: list[float] | None  # what its cards added to the score, if it had any


def moments(dealt: Dealt, row: HandRow) -> Iterator[Expectation]:
    """Their luck adds up to that of the hand."""
    estimator, weight = Estimator(dealt.rules, _PLAYOUTS, _WHIM), _weight(dealt.rules)
    last, expected = None, list[float]()
    for hand, step in _steps(dealt.match(), row):
        if hand.outcome:
            yield Expectation([*map(float, hand.outcome.scores)], None)
        elif step is None:
            prospect = Prospect(hand, [])
            yield Expectation(estimator.scores(prospect, seed_of(hand, prospect)), None)
        else:
            before = expected if step is last else estimator.scores(step.prospect, step.seed)
            expected = estimator.scores(step.prospect, step.seed, step.cards)
            luck = [(now - was) * weight for was, now in zip(before, expected, strict=True)]
            yield Expectation(expected, luck)
        last = step


def _steps(match: Match, row: HandRow) -> Iterator[tuple[Hand, _Step | None]]:
    """After the deal and each move: the step that its cards began or were added to, if any."""
    hand = match.jump_to(row.series, row.number)
    yield hand, _deal(hand)
    step, at, forced = None, 0, False
    for _ in follow(match, row, []):
        if len(hand.log) > at:
            draws = draws_since(hand, at)
            cards = [card for _, card in draws]
            if step and forced and len(draws) == len(hand.log) - at:
                step.cards += cards
            elif draws:
                prospect = Prospect(hand, draws)
                step = _Step(prospect, seed_of(hand, prospect), cards)
            else:
                step = None
            yield hand, step
        at, forced = len(hand.log), len(hand.legal) == 1


def _deal(hand: Hand) -> _Step | None:
    """Given the cards that were turned up, any of the others could have been dealt to anyone."""
    if len({*hand.buried}) < len(hand.buried):  # one card twice, or two of a kind?
        return None
    draws = [(seat, card) for seat, cards in enumerate(hand.dealt) for card in cards]
    prospect = Prospect(hand, draws, without=hand.buried)
    return _Step(prospect, seed_of(hand, prospect), [card for _, card in draws])
