"""Whole games that agree with what one seat has been sent."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from referee.game.cards import card_order
from referee.game.chance import Seeded
from referee.game.events import first_pile
from referee.game.hand import Hand
from referee.game.moves import move_behind
from referee.game.rules import OPTIONS, Rules

if TYPE_CHECKING:
    from referee.game.events import DealEvent, SeenEvent
    from referee.game.view import Hello, Turn

T = TypeVar("T")
H = TypeVar("H", bound=Hand)
STOCK = -1
_SETUP_KEYS = ("counts", "discards", "suit", "owed", "direction", "countdown")


class _StarterOnly:
    """Chance that makes every card the starter, for a hand in which only the moves matter."""

    def __init__(self, starter: str) -> None:
        self._starter = starter

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return [self._starter] * len(items)  # type: ignore[list-item]

    def below(self, limit: int) -> int:
        raise AssertionError("a starter that stayed is never buried")

    def copy(self) -> Self:
        return self


@dataclass
class _Batch:
    """Unseen cards that were shuffled together, and a seat or `STOCK` for each place they fill."""

    cards: list[str]
    places: list[int]


class Sampler(Generic[H]):
    def __init__(
        self,
        kind: type[H],
        hello: Hello,
        turn: Turn,
        deal: DealEvent,
        events: list[SeenEvent],
        unseen: list[str],
    ) -> None:
        options = {name: hello["rules"][name] for name in OPTIONS}
        self._rules = rules = Rules(hello["rules"]["preset"], hello["players"], **options)
        self._seat, self._turn, self._unseen = hello["seat"], turn, unseen
        self._seed, self._samples = f"{hello['seed']}/{deal['cards']}/{len(events)}", 0
        self.public = _follow(kind, rules, deal, events)
        self.public.legal, self.public.buried = turn["legal"].copy(), list(deal["buried"])
        self._batches = _trace(rules, self._seat, deal, events) or [self._one_batch({})]
        # A buried starter began in the stock, so a seat that has drawn nothing cannot hold it.
        drawers = {event["seat"] for event in events if event["kind"] == "draw"}
        self._never_drew = set(range(rules.players)) - drawers - {self._seat}
        self._buried = set(deal["buried"])

    def sample(self, hands: Mapping[int, Sequence[str]], random: Random) -> H:
        while True:
            piles = [list(hands.get(seat, ())) for seat in range(self._rules.players)]
            piles.append([])  # STOCK
            for batch in [self._one_batch(hands)] if hands else self._batches:
                shuffled = sorted(batch.cards, key=lambda _: random.random())
                for place, card in zip(batch.places, shuffled, strict=True):
                    piles[place].append(card)
            if hands or not any(self._misplaced(card, piles) for card in self._buried):
                break
        piles[self._seat] = self._turn["hand"]
        game = self.public.copy()
        # Its reshuffles are its own, so that playing one game out changes no other.
        self._samples += 1
        game.chance = Seeded(self._seed, f"sample/{self._samples}")
        game.stock = piles.pop()
        game.hands = [sorted(cards, key=card_order) for cards in piles]
        return game

    def _misplaced(self, buried: str, piles: list[list[str]]) -> bool:
        dealt = sum(piles[seat].count(buried) for seat in self._never_drew)
        return dealt == self._rules.deck.count(buried)

    def _one_batch(self, given: Mapping[int, Sequence[str]]) -> _Batch:
        counts, cards = self._turn["counts"], self._unseen.copy()
        others = [seat for seat in range(self._rules.players) if seat != self._seat]
        for seat, held in given.items():
            if seat not in others or len(held) != counts[seat]:
                raise ValueError(f"seat {seat} is not another seat that holds {len(held)} cards")
            for card in held:
                if card not in cards:
                    raise ValueError(f"{card} is not among the unseen cards")
                cards.remove(card)
        places = [seat for seat in others if seat not in given for _ in range(counts[seat])]
        return _Batch(cards, places + [STOCK] * self._turn["stock"])


def _follow(kind: type[H], rules: Rules, deal: DealEvent, events: list[SeenEvent]) -> H:
    """Runs the history through the engine with dummy cards, to get all its public state."""
    dealer, starter = deal["dealer"], deal["starter"]
    if "counts" in deal:
        hands = [[starter] * count for count in deal["counts"]]
        stock = [starter] * (len(rules.deck) - sum(deal["counts"]) - len(first_pile(deal)))
        setup: Any = {key: value for key, value in deal.items() if key in _SETUP_KEYS}
        game = kind._set_up(rules, dealer, _StarterOnly(starter), hands, stock, starter, setup)
    else:
        game = kind(rules, dealer, _StarterOnly(starter))
    while len(game.log) < len(events):
        event = events[len(game.log)]
        if event["kind"] == "play":
            game.hands[game.seat][0] = event["card"]
        elif event["kind"] == "draw" and "card" in event and game.stock:
            game.stock[-1] = event["card"]  # it may be the only one that can be played
        game.legal = [move_behind(event)]
        game.play(game.legal[0])
    game.log, game.dealt = [], []
    return game


def _trace(rules: Rules, own: int, deal: DealEvent, events: list[SeenEvent]) -> list[_Batch] | None:
    """Which unseen cards can be where: a reshuffled card cannot be in a hand dealt before it.

    With several decks a played card may have come from either of two batches. If the choice
    made here leads to a dead end, the answer is None.
    """
    cards, pile = rules.deck.copy(), first_pile(deal)
    for card in [*deal["cards"], *pile]:
        if card not in cards:  # a past that was made up to fit impossible `hands`
            return None
        cards.remove(card)
    counts = deal.get("counts") or [rules.hand_size] * rules.players
    # A card at a time round the table: seeded samples depend on this order.
    dealt = [
        s for n in range(max(counts)) for s, held in enumerate(counts) if s != own and n < held
    ]
    batches = [_Batch(cards, dealt + [STOCK] * (len(cards) - len(dealt)))]
    for event in events:
        if event["kind"] == "reshuffle":
            batches.append(_Batch(pile[:-1], [STOCK] * (len(pile) - 1)))
            del pile[:-1]
        elif event["kind"] == "draw" and event["seat"] != own:
            batches[-1].places.remove(STOCK)
            batches[-1].places.append(event["seat"])
        elif event["kind"] == "draw" or (event["kind"] == "play" and event["seat"] != own):
            card, place = event["card"], STOCK if event["kind"] == "draw" else event["seat"]
            batch = next((b for b in batches if card in b.cards and place in b.places), None)
            if batch is None:
                return None
            batch.cards.remove(card)
            batch.places.remove(place)
        if event["kind"] == "play":
            pile.append(event["card"])
    return batches
