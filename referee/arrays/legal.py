"""The moves open to the seat whose turn it is, as `Hand.list_moves` has them."""

from referee.arrays.compiling import inlined, lowest
from referee.arrays.state import (
    ANY,
    CLUBS,
    DRAW,
    DRAW_FOUR_RANK,
    FIRST,
    FORMS,
    NAME_SUIT,
    NEVER,
    NO_MOVE,
    NO_RANK,
    NO_SUIT,
    PASS,
    Array,
    Game,
    Options,
    rank_cards,
    wild_cards,
)


@inlined
def play_move(card: int, named: int, called: bool) -> int:
    """`named` is `NO_SUIT` unless the card is wild."""
    return FORMS * card + 2 * (named + 1) + called


@inlined
def playable(game: Game, rules: Options) -> int:
    """The set of cards that may be played. It means nothing while `game.naming`."""
    held: int = game.held[game.seat]
    wild, following = wild_cards(game, game.seat), held & CLUBS << game.suit
    if not game.owed:
        cards: int = following | held & (wild | rank_cards(game.rank))
    elif rules.stack_draws and game.rank != NO_RANK:
        cards = held & rank_cards(rules.draw_two) & ~wild
    else:
        cards = 0
    if rules.play_drawn_only and game.drawn:
        cards &= 1 << game.newest
    return int(cards & ~(rank_cards(DRAW_FOUR_RANK) * (following != 0)))


@inlined
def may_call(game: Game, rules: Options) -> bool:
    return bool((rules.last_card_draw > 0) & (game.counts[game.seat] == 2))


@inlined
def other_move(game: Game, rules: Options, cards: int) -> int:
    """Whichever of `DRAW` and `PASS` is legal beside the `playable` cards, or `NO_MOVE`."""
    if rules.draw_limit and game.drawn == rules.draw_limit:
        return PASS if not cards or rules.voluntary_draw != NEVER else NO_MOVE
    if not cards or game.owed:
        return DRAW if game.stock_size else PASS
    by_choice = rules.voluntary_draw == ANY or (rules.voluntary_draw == FIRST and not game.drawn)
    return DRAW if by_choice and game.stock_size else NO_MOVE


@inlined
def list_moves(game: Game, rules: Options, out: Array) -> int:
    """Writes the legal moves in the protocol's order, and returns how many there are."""
    if game.ending:
        return 0
    if game.naming:
        for suit in range(4):
            out[suit] = NAME_SUIT + suit
        return 4
    cards = left = playable(game, rules)
    wild, calling, count = wild_cards(game, game.seat), may_call(game, rules), 0
    while left:
        card = lowest(left)
        left &= left - 1
        first, last = (0, 3) if wild >> card & 1 else (NO_SUIT, NO_SUIT)
        for named in range(first, last + 1):
            for called in range(calling, -1, -1):
                out[count] = play_move(card, named, called > 0)
                count += 1
    other = other_move(game, rules, cards)
    if other != NO_MOVE:
        out[count] = other
        count += 1
    return count
