"""A position from the real engine, as the playouts take it, and what it is worth."""

from collections.abc import Sequence
from hashlib import blake2b

from referee.analysis.luck.playouts import NONE, as_array, total_scores
from referee.game.cards import DECK, JOKERS, RANKS, SUITS
from referee.game.hand import Hand
from referee.game.rules import CHOICES, OPTIONS, Rules

Draws = list[tuple[int, str]]  # each seat, and the card that it took

_RANKS = {rank: place for place, rank in enumerate([*RANKS, *JOKERS])} | {"": NONE}
_SUITS = SUITS[::-1]  # a tie goes to the last, and most bots take the first legal move
_CODE = {card: 16 * _SUITS.index(card[1]) + _RANKS[card[0]] for card in DECK}.__getitem__
# The options that playouts follow, or that make no difference to them.
_HEEDED = {"skip", "reverse", "draw_two", "stack_draws", "reverse_skips", "draw_limit", "wild"}
_HEEDED |= {"play_after_draw", "empty_stock", "scoring", "countdown", "values", "last_card_draw"}
_HEEDED |= {"hand_size", "decks", "ranks", "single_ranks", "jokers", "wild_starter"}
_HEEDED |= {"bury_specials", "voluntary_draw", "hands", "target"}


def ignored(rules: Rules) -> list[str]:
    """The options in force that the playouts know nothing of, or not all."""
    usual = Rules("", 2)
    changed = [name for name in OPTIONS if getattr(rules, name) != getattr(usual, name)]
    rarely_met = {"max_moves"} if rules.max_moves >= usual.max_moves else set()
    return [name for name in changed if name not in _HEEDED | rarely_met]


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
        rules, hands = hand.rules, [cards.copy() for cards in hand.hands]
        stock, takers = hand.stock.copy(), []
        for seat, card in draws:
            hands[seat].remove(card)
            stock.append(card)
            takers.append(seat)
        for card in without:
            stock.remove(card)
        takers += sorted(hand.uncalled) * rules.last_card_draw
        parts = [sorted(map(_CODE, cards)) for cards in (stock, *hands)]
        parts[1:1] = [[*map(_CODE, hand.discards)]]
        numbers = [hand.seat, _RANKS[hand.rank], _SUITS.index(hand.suit), hand.direction]
        numbers += [hand.owed, hand.drawn, len(takers), *map(len, parts)]
        numbers += [*map(_RANKS.__getitem__, hand.wilds), *hand.countdown, *takers]
        self.array = as_array([*numbers, *(card for part in parts for card in part)])


class Estimator:
    def __init__(self, rules: Rules, playouts: int, whim: int) -> None:
        roles = [_RANKS[rank] for rank in (rules.skip, rules.reverse, rules.draw_two)]
        options = [rules.players, *roles, rules.stack_draws]
        options += [rules.reverse_skips and rules.players == 2]
        options += [rules.draw_limit, rules.play_after_draw]
        options += [
            CHOICES[name].index(getattr(rules, name)) for name in ("empty_stock", "scoring")
        ]
        self._rules = as_array([*options, rules.countdown])
        self._values = as_array([rules.card_values.get(rank, 0) for rank in _RANKS])
        self._playouts, self._whim = playouts, whim

    def scores(self, prospect: Prospect, seed: int, known: Sequence[str] = ()) -> list[float]:
        """What each seat can expect, if the next cards of the stock are those that are `known`."""
        cards = as_array([*map(_CODE, known)])
        totals = total_scores(
            self._rules, self._values, prospect.array, cards, seed, self._playouts, self._whim
        )
        return [total / self._playouts for total in totals.tolist()]


def seed_of(hand: Hand, prospect: Prospect) -> int:
    """Seatings that play alike get the same playouts, and so cancel exactly. The deal is in it so
    that a common position does not repeat one error."""
    key = repr(hand.dealt).encode() + prospect.array.tobytes()
    return int.from_bytes(blake2b(key, digest_size=7).digest())
