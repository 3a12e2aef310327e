"""Ways of playing a whole table that lead to situations which ordinary play seldom meets."""

from collections.abc import Callable
from random import Random

from referee.game.cards import DRAW_FOUR, JOKERS, SUITS, rank_of, suit_of
from referee.game.hand import Hand
from referee.game.moves import Play, parse

Steering = Callable[[Hand, str], float]  # how much a move is wanted; chance adds up to 1


def ordinary(hand: Hand, move: str) -> float:
    return 0.7 * isinstance(parse(move), Play)


def hoarding(hand: Hand, move: str) -> float:
    """Every card ends up in a hand, and the biggest hands play, so that nobody goes out."""
    if not isinstance(parse(move), Play):
        return 0
    return 2 if not hand.stock and len(hand.hands[hand.seat]) > len(hand.rules.deck) / 2 else -2


def one_seat_short(hand: Hand, move: str) -> float:
    """Seat 0 stays nearly out and never calls, while the others empty the stock and set debts."""
    play, rules = parse(move), hand.rules
    if not isinstance(play, Play):
        return 0
    if hand.seat == 0:
        winning = len(hand.hands[0]) == 1 and not (rules.countdown and hand.countdown[0] > 1)
        early = rules.countdown and len(hand.stock) > 1
        return -2 if winning or early or play.called else 2
    aimed = (hand.seat + hand.direction) % rules.players in hand.uncalled
    if rank_of(play.card) in (rules.draw_two, rules.skip, DRAW_FOUR):
        return 2 if aimed and len(hand.stock) <= 2 else -4
    return -2


def stacking(hand: Hand, move: str) -> float:
    """Draw twos are saved to answer debts, and as last cards."""
    if rank_of(move) == hand.rules.draw_two and not hand.owed:
        following = hand.hands[(hand.seat + hand.direction) % hand.rules.players]
        return 4 if all(rank_of(card) == rank_of(move) for card in following) else -0.3
    return 2 * isinstance(parse(move), Play)


def saving_wilds(hand: Hand, move: str) -> float:
    """Wild cards are played last, and so go out."""
    if not isinstance(parse(move), Play):
        return 0
    wilds = (hand.wilds[hand.seat], *JOKERS)
    plain = any(rank_of(card) not in wilds for card in hand.hands[hand.seat])
    return -2 if plain and rank_of(move) in wilds else 2


def using_up_a_suit(hand: Hand, move: str) -> float:
    """Once one suit and then the wild cards are gone, nobody can follow."""
    play = parse(move)
    if not isinstance(play, Play):
        return 0
    if len(hand.hands[hand.seat]) == 1 or play.suit != SUITS[0]:
        return -2
    return 2 if play.named else 4


def stalling(hand: Hand, move: str) -> float:
    """Leaves short hands nothing to play, which keeps a hand going with no draws by choice."""
    play = parse(move)
    if not isinstance(play, Play):
        return 0 if len(hand.hands[hand.seat]) > 4 else 1000
    wanted, players = 0.0, hand.rules.players
    for step in range(1, players):
        seat = (hand.seat + step * hand.direction) % players
        cards = hand.hands[seat]
        if any(_fits(card, play.rank, play.suit, hand.wilds[seat]) for card in cards):
            break
        wanted += 100 / len(cards) ** 2
    return wanted


STEERINGS: list[Steering] = [
    hoarding,
    one_seat_short,
    stacking,
    saving_wilds,
    using_up_a_suit,
    stalling,
]


def useless_card(hand: Hand, random: Random) -> int:
    """The place in the stock of a card that the seat could not play, or else a plain one."""
    wild = hand.wilds[hand.seat]
    places = [n for n, c in enumerate(hand.stock) if not _fits(c, hand.rank, hand.suit, wild)]
    places = places or [n for n, card in enumerate(hand.stock) if rank_of(card) != wild]
    return random.choice(places) if places else len(hand.stock) - 1


def _fits(card: str, rank: str, suit: str, wild: str) -> bool:
    return rank_of(card) in (rank, wild, *JOKERS) or suit_of(card) == suit
