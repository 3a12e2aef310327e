"""A position from the real engine, as the playouts take it, and what it is worth."""

from collections.abc import Sequence
from copy import copy
from hashlib import blake2b

from referee.arrays.state import GAME, OPTIONS, card_numbers, load, new_records, options_of
from referee.game.cards import DECK
from referee.game.chance import Seeded
from referee.game.hand import Hand
from referee.game.rules import Rules
from referee.results.luck.playouts import add_scores

import numpy as np  # isort: skip  after `playouts`, which says how to install it

Draws = list[tuple[int, str]]  # each seat, and the card that it took


def draws_since(hand: Hand, at: int) -> Draws:
    """Those of a move that began at this place in the log, unless they left nothing to chance."""
    draws: Draws = []
    for event in hand.log[at:]:
        if event.full["kind"] == "reshuffle":
            draws = []  # they took all that there was
        elif event.full["kind"] == "draw":
            draws.append((event.full["seat"], event.full["card"]))
    return [] if hand.outcome else draws


class Prospect:
    """A position with some draws taken back, so that it is the same whichever cards came."""

    def __init__(self, hand: Hand, draws: Draws, without: Sequence[str] = ()) -> None:
        """`without` is cards to leave out of the stock."""
        before = copy(hand)
        before.hands, before.stock = [cards.copy() for cards in hand.hands], hand.stock.copy()
        for seat, card in draws:
            before.hands[seat].remove(card)
            before.stock.append(card)
            before._newest = DECK[0]  # until the playouts draw it again
        for card in without:
            before.stock.remove(card)
        before.stock.sort()
        self.games = new_records(3, GAME)  # two are for the playouts to work in
        load(self.games, before)
        self.takers = np.array([seat for seat, _ in draws], np.int64)


class Estimator:
    def __init__(self, rules: Rules, playouts: int, whim: int) -> None:
        self._options = new_records(1, OPTIONS)
        self._options[0] = options_of(rules)
        self._players, self._playouts, self._whim = rules.players, playouts, whim

    def scores(self, prospect: Prospect, seed: int, known: Sequence[str] = ()) -> list[float]:
        """What each seat can expect, if the next cards of the stock are those that are `known`."""
        totals = np.zeros(self._players, np.int64)
        position = prospect.games, self._options, prospect.takers, card_numbers(known)
        add_scores(*position, seed, self._playouts, self._whim, totals)
        return [total / self._playouts for total in totals.tolist()]


def seed_of(hand: Hand, prospect: Prospect) -> int:
    """Seatings that play alike get the same playouts, and so cancel exactly. The deal is in it so
    that a common position does not repeat one error."""
    key = repr(hand.dealt).encode() + prospect.games[:1].tobytes() + prospect.takers.tobytes()
    return int.from_bytes(blake2b(key, digest_size=7).digest())


# Compiles now, so that forked workers do not each do so.
_rules = Rules("", 2)
Estimator(_rules, 1, 1).scores(Prospect(Hand(_rules, 0, Seeded("", "")), []), 0)
