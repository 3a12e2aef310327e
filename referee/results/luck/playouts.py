"""Plays a position out many times on the array engine, by a quick rule and with every card known.

The quick rule is `keeper`'s: the highest card of the longest suit, and wild cards last. However
badly it plays, fixing the next cards of the stock changes its mean by nothing on average.
"""

from referee.arrays.chance import advanced, seeded
from referee.arrays.compiling import SOURCE_DIGEST, compiled, highest, inlined
from referee.arrays.engine import score, step, take_one
from referee.arrays.legal import may_call, other_move, play_move, playable
from referee.arrays.state import CLUBS, NAME_SUIT, NO_SUIT, Array, Game, Options, wild_cards

ENGINE_DIGEST = SOURCE_DIGEST.encode()  # luck that is cached holds for one engine only


@compiled
def add_scores(
    games: Array,
    options: Array,
    takers: Array,
    known: Array,
    seed: int,
    playouts: int,
    whim: int,
    totals: Array,
) -> None:
    """Plays out `games[0]`, in the two records after it, and adds each seat's scores to `totals`.

    The stock is in random order, except that it starts with the cards that are `known`. Each of
    the `takers` first takes a card. One move in `whim` is at random, so that no value rests on
    one line of play.
    """
    start, game, rules = games[1], games[2], options[0]
    games[1] = games[0]
    _put_on_top(start, known)
    for playout in range(playouts):
        games[2] = games[1]
        # The cards have a generator of their own, so that playouts with one seed mostly draw alike.
        game.random, whims = seeded(seed + playout), seeded(~seed - playout)
        for seat in takers:
            take_one(game, rules, seat)
        while not game.ending:
            whims = advanced(whims)
            at_random = (whims >> 48 & 0xFFFF) * whim >> 16 == 0
            step(game, rules, _choose(game, rules, (whims ^ whims >> 31) * at_random))
        for seat in range(rules.players):
            totals[seat] += score(game, rules, seat)


@inlined
def _put_on_top(game: Game, cards: Array) -> None:
    game.known, top = len(cards), game.stock_size - 1
    for card in cards:
        place = 0
        while place < top and game.stock[place] != card:
            place += 1
        game.stock[place], game.stock[top] = game.stock[top], card
        top -= 1


@inlined
def _choose(game: Game, rules: Options, noise: int) -> int:
    if game.naming:
        return NAME_SUIT + _longest_suit(game)
    cards = playable(game, rules)
    if not cards:
        return other_move(game, rules, cards)
    plain = cards & ~wild_cards(game, game.seat)
    if not plain:
        return play_move(highest(cards), _longest_suit(game), may_call(game, rules))
    plain = plain & ~noise or plain
    best = 0
    for suit in range(4):
        card = highest(plain & CLUBS << suit)
        length = game.suited[game.seat, suit] + (noise >> 16 * suit + 3 & 15)
        # The merit is above the card's six bits. A suit with nothing to play comes to -1.
        best = max(best, length << 12 | (card ^ 3) << 6 | card)
    return play_move(best & 63, NO_SUIT, may_call(game, rules))


@inlined
def _longest_suit(game: Game) -> int:
    """A tie goes to the first, since most bots take the first legal move."""
    best = 0
    for suit in range(4):
        best = max(best, game.suited[game.seat, suit] * 4 + 3 - suit)
    return 3 - (best & 3)
