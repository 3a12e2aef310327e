"""A card is its rank then its suit, such as `KD`. Every bot imports this, so it imports nothing."""

RANKS = "A23456789TJQK"
SUITS = "CDHS"
DECK = [rank + suit for rank in RANKS for suit in SUITS]

# The key that sorts cards. Alphabetical order would misplace aces, tens and kings.
card_order = {card: place for place, card in enumerate(DECK)}.__getitem__


def full_deck(ranks: str, decks: int) -> list[str]:
    """Every card in play, sorted."""
    return [card for card in DECK if card[0] in ranks for _ in range(decks)]


def card_of(move: str) -> str | None:
    """The card that a move plays: `8C` for `8C:H!`, and None for `draw`, `pass` or `suit:H`."""
    return move[:2] if move[0] in RANKS else None


def rank_of(card: str) -> str:
    """The rank of a card, or of the card that a move plays."""
    return card[0]


def suit_of(card: str) -> str:
    """The printed suit of a card, or of the card that a move plays."""
    return card[1]


def named_suit(move: str) -> str | None:
    """The suit that a move names: `H` for `8C:H` or `suit:H`, and None for any other move."""
    return move.partition(":")[2][:1] or None
