"""Where a bot loses by choosing differently from a coach, as shares of the whole difference.

A difference is priced as the seat's lead after the coach's move, less its lead after its own.
Both come from playouts with every card known, so one price has hindsight in it, but a sum has not.

The prices add up to the gap between the two only if the playouts go on as the coach and the rivals
would. They go on by a quick rule instead, so a `Review` gives out shares, and never points.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from math import fsum, sqrt
from typing import Literal, NamedTuple, get_args

from referee.game.hand import Hand
from referee.game.moves import NameSuit, Play, parse
from referee.game.rules import Rules
from referee.results.hands.stored_moves import faults_by_hand, follow, match_of
from referee.results.luck.positions import Estimator, Prospect, draws_since, seed_of
from referee.results.stats.bounds import DOUBT, critical
from referee.schedule.matches import MatchRecord
from referee.store.reader import Results
from referee.store.records import HandId

Kind = Literal["card", "wild", "suit", "draw", "call"]
Situation = Literal["rival_nearly_out", "big_hand", "empty_stock", "other"]
Verdict = Literal["weakness", "strength", "unclear"]
Advice = Mapping[HandId, Mapping[int, str]]  # the coach's moves where they differ, by number

NEARLY_OUT = 2  # cards, at most
_PLAYOUTS = 64
_WHIM = 8
_EXAMPLES = 3


class Difference(NamedTuple):
    hand: HandId
    move: int  # as `replay` numbers it
    seat: int
    kind: Kind
    cost: float  # in points, until a `Review` puts it on the scale of its shares
    made: str
    advised: str
    top: str
    suit: str  # to follow
    cards: list[str]
    rivals: list[int]  # how many cards each holds, clockwise from the bot
    stock: int
    situations: list[Situation]


class Cost(NamedTuple):
    """A share of the difference, which is positive when the coach is better."""

    times: int
    cost: float
    low: float | None
    high: float | None
    examples: list[Difference]  # the bot's worst mistakes

    @property
    def verdict(self) -> Verdict:
        if self.low is None or self.high is None or self.low <= 0 <= self.high:
            return "unclear"
        return "weakness" if self.cost > 0 else "strength"


def kind_of(made: str, advised: str) -> Kind:
    one, other = parse(made), parse(advised)
    if isinstance(one, NameSuit):
        return "suit"
    if not (isinstance(one, Play) and isinstance(other, Play)):
        return "draw"
    if one.named != other.named:
        return "suit" if one.named and other.named else "wild"
    return "call" if one.card == other.card else "card"


def big_hand(rules: Rules) -> int:
    """The fewest cards that make one."""
    return rules.hand_size + 3


def situations_of(rules: Rules, held: int, fewest: int, stock: int) -> list[Situation]:
    holds: dict[Situation, bool] = {
        "rival_nearly_out": fewest <= NEARLY_OUT,
        "big_hand": held >= big_hand(rules),
        "empty_stock": not stock,
    }
    return [situation for situation in holds if holds[situation]] or ["other"]


def differences(results: Results, record: MatchRecord, advice: Advice) -> Iterator[Difference]:
    match, faults = match_of(results, record), faults_by_hand(results.faults(record.id))
    estimator = Estimator(match.rules, _PLAYOUTS, _WHIM)
    for here, moves in advice.items():
        hand = match.jump_to(here.series, here.number)
        steps = follow(match, results.hand(here), faults[here[1:]])
        for number, made in enumerate((move for _, move in steps if isinstance(move, str)), 1):
            if advised := moves.get(number):
                seed = seed_of(hand, Prospect(hand, []))  # one for both, so that chance cancels
                better, own = (_lead(estimator, hand, move, seed) for move in (advised, made))
                kind, cards = kind_of(made, advised), hand.hands[hand.seat].copy()
                counts, stock = [*map(len, hand.hands)], len(hand.stock)
                rivals = counts[hand.seat + 1 :] + counts[: hand.seat]
                situations = situations_of(hand.rules, len(cards), min(rivals), stock)
                position = hand.top, hand.suit, cards, rivals, stock, situations
                yield Difference(
                    here, number, hand.seat, kind, better - own, made, advised, *position
                )


def _lead(estimator: Estimator, hand: Hand, move: str, seed: int) -> float:
    after = hand.copy()
    after.play(move)
    if after.outcome:
        scores = [*map(float, after.outcome.scores)]
    else:
        scores = estimator.scores(Prospect(after, draws_since(after, len(hand.log))), seed)
    own = scores.pop(hand.seat)
    return hand.rules.sign * (own - sum(scores) / len(scores))


def _costliest(item: tuple[str, Cost]) -> tuple[bool, float]:
    return not item[1].times, -item[1].cost


class Review:
    """The seatings of one series share their cards, so together they are one observation.

    Add every match before reading any cost.
    """

    def __init__(self, bot: str, coach: str) -> None:
        self.bot, self.coach = bot, coach
        self.decisions = 0
        self._hands: Counter[tuple[int, int, int]] = Counter()
        self._found: list[tuple[tuple[int, int, int], Difference]] = []

    def add(
        self, match: MatchRecord, hands: list[int], decisions: int, found: list[Difference]
    ) -> None:
        """`hands` is how many were reviewed in each series, from the first."""
        self.decisions += decisions
        for series, count in enumerate(hands, match.first_series):
            self._hands[match.round, match.deals, series] += count
        self._found += [((match.round, match.deals, one.hand.series), one) for one in found]

    @property
    def hands(self) -> int:
        return self._hands.total()

    @property
    def whole(self) -> Cost:
        return self._cost(lambda _: True)

    @property
    def priced(self) -> list[Difference]:
        """In the order of play. Their costs, divided by the hands, add up to the whole."""
        return sorted(one for _, one in self._shares)

    @property
    def kinds(self) -> dict[Kind, Cost]:
        """The costliest first. `call` is there only if it came up, since most rules have none."""
        costs = {kind: self.within(None, kind) for kind in get_args(Kind)}
        listed = (item for item in costs.items() if item[1].times or item[0] != "call")
        return dict(sorted(listed, key=_costliest))

    @property
    def situations(self) -> dict[Situation, Cost]:
        """The costliest first, and `other` last. They overlap, so they need not add up."""
        costs = {situation: self.within(situation) for situation in get_args(Situation)}
        other = costs.pop("other")
        return {**dict(sorted(costs.items(), key=_costliest)), "other": other}

    def kinds_in(self, situation: Situation) -> dict[Kind, Cost]:
        """Those that came up, the costliest first."""
        costs = ((kind, self.within(situation, kind)) for kind in get_args(Kind))
        return dict(sorted((item for item in costs if item[1].times), key=_costliest))

    def within(self, situation: Situation | None, kind: Kind | None = None) -> Cost:
        return self._cost(
            lambda one: situation in (None, *one.situations) and kind in (None, one.kind)
        )

    @cached_property
    def _shares(self) -> list[tuple[tuple[int, int, int], Difference]]:
        """The unit is the sum of the kinds without their signs, since their net may be nothing."""
        kinds = ([one.cost for _, one in self._found if one.kind == k] for k in get_args(Kind))
        unit = fsum(abs(fsum(costs)) for costs in kinds) / self.hands
        scale = 1 / unit if unit else 0.0
        return [(series, one._replace(cost=one.cost * scale)) for series, one in self._found]

    def _cost(self, counts: Callable[[Difference], bool]) -> Cost:
        by_series, found = defaultdict(list), []
        for series, one in self._shares:
            if counts(one):
                by_series[series].append(one.cost)
                found.append(one)
        mean, n = fsum(one.cost for one in found) / self.hands, len(self._hands)
        mistakes = (one for one in found if one.cost > 0)
        telling = sorted(mistakes, key=lambda one: (-one.cost, one))[:_EXAMPLES]
        if n < 2:
            return Cost(len(found), mean, None, None, telling)
        squares = fsum((fsum(by_series[key]) - mean * k) ** 2 for key, k in self._hands.items())
        radius = critical(DOUBT, n - 1) * sqrt(squares * n / (n - 1)) / self.hands
        return Cost(len(found), mean, mean - radius, mean + radius, telling)
