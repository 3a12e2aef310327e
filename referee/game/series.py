"""A run of hands with running totals, and who wins it."""

from collections.abc import Sequence

from referee.game.chance import Seeded
from referee.game.hand import Hand
from referee.game.rules import Rules


class Series:
    """Two series with the same seed and place have the same dealers and the same cards."""

    def __init__(self, rules: Rules, seed: str, place: str) -> None:
        self.rules = rules
        self.number = 0  # of the hand being played
        self.totals = [0] * rules.players
        self._seed, self._place = seed, place
        self._first_dealer = Seeded(seed, f"dealer/{place}").below(rules.players)

    @property
    def over(self) -> bool:
        return self.number == self.rules.hands or 0 < self.rules.target <= max(self.totals)

    def deal(self) -> Hand:
        dealer = (self._first_dealer + self.number) % self.rules.players
        return Hand(self.rules, dealer, Seeded(self._seed, f"deal/{self._place}/{self.number}"))

    def add(self, scores: Sequence[int]) -> None:
        self.totals = [total + score for total, score in zip(self.totals, scores, strict=True)]
        self.number += 1


def series_winners(rules: Rules, totals: Sequence[int], faults: Sequence[int]) -> list[int]:
    """The seats with the best total among those with no fault. Several means a draw."""
    clean = [seat for seat, count in enumerate(faults) if not count]
    sign = rules.sign
    best = max([sign * totals[seat] for seat in clean], default=0)
    return [seat for seat in clean if sign * totals[seat] == best]
