"""A card is its rank then its suit, such as `KD`. Every bot imports this, so it imports nothing."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

RANKS = "A23456789TJQK"
SUITS = "CDHS"
JOKER, DRAW_FOUR = JOKERS = "W", "F"  # in place of a rank. Their printed suits mean nothing
DECK = [rank + suit for rank in (*RANKS, *JOKERS) for suit in SUITS]  # every card there can be
_CARD_RANKS = RANKS + "".join(JOKERS)

# The key that sorts cards. Alphabetical order would misplace aces, tens and kings.
card_order = {card: place for place, card in enumerate(DECK)}.__getitem__


def full_deck(rules: Mapping[str, Any]) -> list[str]:
    """Every card in play, sorted. An older referee sends no option for jokers."""
    single = rules.get("single_ranks", "")
    copies = {rank: 1 if rank in single else rules["decks"] for rank in rules["ranks"]}
    cards = [card for card in DECK for _ in range(copies.get(card[0], 0))]
    cards += [JOKER + suit for suit in SUITS[: rules.get("jokers", 0)]]
    return cards + [DRAW_FOUR + suit for suit in SUITS[: rules.get("draw_four_jokers", 0)]]


def card_of(move: str) -> str | None:
    """The card that a move plays: `8C` for `8C:H!`, and None for `draw`, `pass` or `suit:H`."""
    return move[:2] if move[0] in _CARD_RANKS else None


def rank_of(card: str) -> str:
    """The rank of a card, or of the card that a move plays."""
    return card[0]


def suit_of(card: str) -> str:
    """The printed suit of a card, or of the card that a move plays."""
    return card[1]


def named_suit(move: str) -> str | None:
    """The suit that a move names: `H` for `8C:H` or `suit:H`, and None for any other move."""
    return move.partition(":")[2][:1] or None
