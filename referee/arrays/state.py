"""Cards, moves, rules and a hand in play, as numbers.

A card is its place in `DECK`, which is four times its rank plus its suit, and a set of cards has a
bit for each. A move is its action in `referee.env`. Rules and games are numpy records, which
compiled code passes as one pointer and copies as one block.
"""

from collections.abc import Iterable
from functools import cache
from itertools import chain
from typing import Any

from referee.arrays.compiling import compiled, inlined
from referee.game.cards import DECK, JOKERS, RANKS, SUITS, card_order
from referee.game.hand import Hand
from referee.game.moves import NameSuit, parse
from referee.game.rules import CHOICES, MAX_SEATS, RANGES, Rules

import numpy as np  # isort: skip  after `compiling`, which says how to install it

Array = Any
Game = Any  # a record of `GAME`
Options = Any  # a record of `OPTIONS`
wide: Any = np.int64  # for a number from a narrow field, before it is shifted

JOKER_RANK, DRAW_FOUR_RANK, NO_RANK = range(len(RANKS), len(RANKS) + 3)
CLUBS = sum(1 << 4 * rank for rank in range(len(RANKS)))  # shifted by a suit, that suit's cards
JOKER_CARDS = 0xFF << 4 * JOKER_RANK
MOST_CARDS = (RANGES["decks"][1] * len(RANKS) + len(JOKERS)) * len(SUITS)

FORMS = 10  # of playing a card: naming no suit or one of four, and each with or without a call
DRAW, PASS, NAME_SUIT = range(FORMS * len(DECK), FORMS * len(DECK) + 3)
MOVE_COUNT = NAME_SUIT + len(SUITS)
NO_MOVE = NO_SUIT = NOBODY = -1

# Each in the order of its `CHOICES`.
BURY, PLAIN, DEALER_NAMES = range(3)
NEVER, FIRST, ANY = range(3)
STOCK_PASS, STOCK_RESHUFFLE, STOCK_END = range(3)
PENALTY, WINNER, MARGIN, WINS = range(4)

ENDINGS = (None, "won", "blocked", "stock", "max_moves")
PLAYING, WON, BLOCKED, OUT_OF_STOCK, OUT_OF_MOVES = range(len(ENDINGS))

_NUMBERS = (
    *("players", "hand_size", "draw_limit", "play_after_draw", "last_card_draw", "max_moves"),
    *("stack_draws", "countdown", "play_drawn_only", "reverse_skips", "hands", "target", "sign"),
)
_ROLES = ("first_wild", "skip", "reverse", "draw_two")
OPTIONS = np.dtype(
    [
        *((name, "i8") for name in (*_NUMBERS, *CHOICES, *_ROLES)),  # as in `Rules`
        ("buried", "i8"),  # the set of cards that may not be the starter
        ("values", "i8", NO_RANK),  # by rank
        ("deck_size", "i8"),
        ("deck", "i1", MOST_CARDS),
    ],
    align=True,
)

# Every number is signed, since numba makes a float of a signed and an unsigned one.
GAME = np.dtype(
    [
        ("random", "i8"),  # the generator's state
        ("ending", "i8"),
        ("winner", "i8"),
        ("seat", "i8"),
        ("direction", "i8"),
        ("rank", "i8"),  # to match; NO_RANK after a wild card
        ("suit", "i8"),  # to follow
        ("naming", "i8"),  # whether the dealer has yet to name the first suit
        ("owed", "i8"),
        ("drawn", "i8"),  # by choice or need, this turn
        ("newest", "i8"),  # the card drawn last
        ("passes", "i8"),  # as in `Hand`
        ("moves", "i8"),
        ("uncalled", "i8"),  # a bit for each seat that is due a last-card draw
        ("stock_size", "i8"),
        ("known", "i8"),  # how many cards at the top of the stock are in order
        ("pile_size", "i8"),
        ("held", "i8", MAX_SEATS),  # sets of cards
        ("counts", "i2", MAX_SEATS),  # of cards held
        ("suited", "i2", (MAX_SEATS, len(SUITS))),  # the same by suit, without wild cards
        ("wilds", "i1", MAX_SEATS),  # ranks
        ("countdown", "i1", MAX_SEATS),
        ("copies", "i1", (MAX_SEATS, 64)),  # of each card held
        ("stock", "i1", MOST_CARDS),  # below the known cards, shuffled only as it is drawn
        ("pile", "i1", MOST_CARDS),  # the discards; here and in the stock, the top is last
    ],
    align=True,
)

_RANK_NUMBERS = {rank: place for place, rank in enumerate([*RANKS, *JOKERS, ""])}


def new_records(count: int, kind: Any) -> Array:
    """Blank records, whose fields are attributes in Python as they are in compiled code."""
    return np.zeros(count, _as_record(kind))


@cache
def _as_record(kind: Any) -> Any:
    """numba is slow to recognise a new dtype, even one that equals the last."""
    return np.dtype((np.record, kind))


def card_numbers(cards: Iterable[str]) -> Array:
    return np.frombuffer(bytearray(map(card_order, cards)), np.int8)


def options_of(rules: Rules) -> Options:
    options = new_records(1, OPTIONS)[0]
    for name in _NUMBERS:
        options[name] = getattr(rules, name)
    for name, choices in CHOICES.items():
        options[name] = choices.index(getattr(rules, name))
    for name in _ROLES:
        options[name] = _RANK_NUMBERS[getattr(rules, name)]
    options["buried"] = sum(0xF << 4 * _RANK_NUMBERS[rank] for rank in rules.buried_ranks)
    options["values"] = [rules.card_values.get(rank, 0) for rank in (*RANKS, *JOKERS)]
    options["deck_size"] = len(rules.deck)
    options["deck"][: len(rules.deck)] = card_numbers(rules.deck)
    return options


def game_of(hand: Hand) -> Game:
    games = new_records(1, GAME)
    load(games, hand)
    return games[0]


def load(games: Array, hand: Hand) -> None:
    """Makes a blank `games[0]` this hand, which is not over, with the order of its stock known."""
    numbers = [hand.seat, hand.direction, _RANK_NUMBERS[hand.rank], SUITS.index(hand.suit)]
    numbers += [type(parse(hand.legal[0])) is NameSuit, hand.owed, hand.drawn]
    numbers += [card_order(hand._newest) if hand.drawn else 0, hand._passes, hand._moves]
    numbers += [sum(1 << seat for seat in hand.uncalled), len(hand.stock), len(hand.discards)]
    wilds = [_RANK_NUMBERS[rank] for rank in hand.wilds]
    seats = [wilds, hand.countdown, [*map(len, hand.hands)]]
    cards = card_numbers(chain(hand.stock, hand.discards, *hand.hands))
    _fill(games, np.array(numbers, np.int64), np.array(seats, np.int64), cards)


@inlined
def rank_cards(rank: int) -> int:
    return (rank != NO_RANK) * 0xF << 4 * rank


@inlined
def wild_cards(game: Game, seat: int) -> int:
    return rank_cards(wide(game.wilds[seat])) | JOKER_CARDS


@inlined
def add_card(game: Game, seat: int, card: int, copies: int) -> None:
    """Puts a card into a seat's hand or, with `copies` of -1, takes it out."""
    game.copies[seat, card] += copies
    game.counts[seat] += copies
    game.suited[seat, card & 3] += copies * (~wild_cards(game, seat) >> card & 1)
    game.held[seat] = game.held[seat] & ~(1 << card) | wide(game.copies[seat, card] > 0) << card


@compiled
def _fill(games: Array, numbers: Array, seats: Array, cards: Array) -> None:
    """Python would take longer to set the fields than a few dozen playouts take."""
    game = games[0]
    game.seat, game.direction, game.rank, game.suit, game.naming, game.owed = numbers[:6]
    game.drawn, game.newest, game.passes, game.moves, game.uncalled = numbers[6:11]
    game.stock_size, game.pile_size = numbers[11:]
    game.known, game.winner = game.stock_size, NOBODY
    for place in range(game.stock_size):
        game.stock[place] = cards[place]
    for place in range(game.pile_size):
        game.pile[place] = cards[game.stock_size + place]
    at = game.stock_size + game.pile_size
    for seat in range(seats.shape[1]):
        game.wilds[seat], game.countdown[seat] = seats[0, seat], seats[1, seat]
        for _ in range(seats[2, seat]):
            add_card(game, seat, wide(cards[at]), 1)
            at += 1
