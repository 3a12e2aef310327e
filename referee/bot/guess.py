"""Whole games that agree with one seat's view."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import TYPE_CHECKING, TypeVar

from referee.game.cards import card_order
from referee.game.events import move_behind
from referee.game.hand import Hand
from referee.game.rules import OPTIONS, Rules

if TYPE_CHECKING:
    from referee.bot.view import View

T = TypeVar("T")
STOCK = -1


class Casual:
    """Chance from a bot's own random source."""

    def __init__(self, random: Random) -> None:
        self._random = random.random

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return sorted(items, key=lambda _: self._random())

    def below(self, limit: int) -> int:
        return int(self._random() * limit)


class _StarterOnly:
    """Chance that makes every card the starter, for a hand in which only the moves matter."""

    def __init__(self, starter: str) -> None:
        self._starter = starter

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return [self._starter] * len(items)  # type: ignore[list-item]

    def below(self, limit: int) -> int:
        raise AssertionError("a starter that stayed is never buried")


@dataclass
class _Batch:
    """Unseen cards that were shuffled together, and a seat or `STOCK` for each place they fill."""

    cards: list[str]
    places: list[int]


class Guesser:
    def __init__(self, view: View) -> None:
        self._view = view
        self._chance = Casual(view.random)
        self._public = _follow(view)
        self._unseen = view.unseen
        self._batches = _trace(view, self._public.rules) or [self._one_batch({})]
        # A buried starter began in the stock, so a seat that has drawn nothing cannot hold it.
        history = view.history
        drawers = {event["seat"] for event in history if event["kind"] == "draw"}
        self._never_drew = set(range(view.players)) - drawers - {view.seat}
        self._buried = set(history[0]["buried"])

    def sample(self, hands: Mapping[int, Sequence[str]]) -> Hand:
        view = self._view
        while True:
            piles: list[list[str]] = [list(hands.get(seat, ())) for seat in range(view.players)]
            piles.append([])  # STOCK
            for batch in [self._one_batch(hands)] if hands else self._batches:
                for place, card in zip(
                    batch.places, self._chance.shuffled(batch.cards), strict=True
                ):
                    piles[place].append(card)
            if hands or not any(self._misplaced(card, piles) for card in self._buried):
                break
        piles[view.seat] = view.hand
        game = self._public.copy()
        game.chance = self._chance
        game.stock = piles.pop()
        game.hands = [sorted(cards, key=card_order) for cards in piles]
        return game

    def _misplaced(self, buried: str, piles: list[list[str]]) -> bool:
        dealt = sum(piles[seat].count(buried) for seat in self._never_drew)
        return dealt == self._public.rules.decks

    def _one_batch(self, given: Mapping[int, Sequence[str]]) -> _Batch:
        view = self._view
        counts, cards = view.counts, self._unseen.copy()
        for seat, held in given.items():
            if seat == view.seat or not 0 <= seat < view.players or len(held) != counts[seat]:
                raise ValueError(f"seat {seat} is not another seat that holds {len(held)} cards")
            for card in held:
                if card not in cards:
                    raise ValueError(f"{card} is not among the unseen cards")
                cards.remove(card)
        others = [seat for seat in range(view.players) if seat != view.seat and seat not in given]
        places = [seat for seat in others for _ in range(counts[seat])]
        return _Batch(cards, places + [STOCK] * view.stock)


def _follow(view: View) -> Hand:
    """Runs the history through the engine with dummy cards, to get all its public state."""
    options = {name: view.rules[name] for name in OPTIONS}
    deal, *events = view.history
    game = Hand(
        Rules(view.rules["preset"], view.players, **options),
        deal["dealer"],
        _StarterOnly(deal["starter"]),
    )
    while len(game.log) < len(events):
        event = events[len(game.log)]
        if event["kind"] == "play":
            game.hands[game.seat][0] = event["card"]
        game.legal = [move_behind(event)]
        game.play(game.legal[0])
    game.legal = view.legal.copy()
    game.log, game.dealt = [], []
    return game


def _trace(view: View, rules: Rules) -> list[_Batch] | None:
    """Which unseen cards can be where: a reshuffled card cannot be in a hand dealt before it.

    With several decks a played card may have come from either of two batches. If the choice
    made here leads to a dead end, the answer is None.
    """
    deal, *events = view.history
    cards = rules.deck.copy()
    for card in [*deal["cards"], deal["starter"]]:
        cards.remove(card)
    dealt = [seat for seat in range(rules.players) if seat != view.seat] * rules.hand_size
    batches = [_Batch(cards, dealt + [STOCK] * (len(cards) - len(dealt)))]
    pile = [deal["starter"]]
    for event in events:
        kind, seat, card = event["kind"], event.get("seat"), event.get("card")
        if kind == "reshuffle":
            batches.append(_Batch(pile[:-1], [STOCK] * (len(pile) - 1)))
            del pile[:-1]
        elif kind == "draw" and seat != view.seat:
            batches[-1].places.remove(STOCK)
            batches[-1].places.append(event["seat"])
        elif kind == "draw" or (kind == "play" and seat != view.seat):
            place = STOCK if kind == "draw" else event["seat"]
            batch = next((b for b in batches if card in b.cards and place in b.places), None)
            if batch is None:
                return None
            batch.cards.remove(event["card"])
            batch.places.remove(place)
        if kind == "play":
            pile.append(event["card"])
    return batches
