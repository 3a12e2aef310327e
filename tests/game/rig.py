"""Hands set up card by card."""

from referee.game.cards import card_order
from referee.game.chance import Seeded
from referee.game.hand import Hand
from referee.game.presets import resolve


def rig(*hands, top, stock="", under="", preset="classic", **options):
    """Seat 0 is to move. The stock is given from its top card down."""
    rules = resolve(preset, len(hands), {"wild_starter": "plain"} | options)
    hand = Hand(rules, len(hands) - 1, Seeded("rig", ""))
    hand.hands = [sorted(cards.split(), key=card_order) for cards in hands]
    hand.stock = stock.split()[::-1]
    hand.discards = [*under.split(), top]
    hand.rank, hand.suit = top
    hand.list_moves()
    return hand


def play(hand, moves):
    for move in moves.split():
        hand.play(move)
    return hand


def events(hand):
    return [" ".join(map(str, event.full.values())) for event in hand.log]


class Stacked:
    """Chance that puts some cards on top of the deck, and buries a card as high as it can."""

    def __init__(self, cards):
        self.cards = cards.split()

    def shuffled(self, items):
        return self.cards + [card for card in items if card not in self.cards]

    def below(self, limit):
        return limit - 1

    def copy(self):
        return self


def deal(cards, preset="classic", players=2, dealer=1, **options):
    return Hand(resolve(preset, players, {"hand_size": 2} | options), dealer, Stacked(cards))
