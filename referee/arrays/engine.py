"""Deals, steps and scores a game, as `Hand` does. tests/arrays/test_exact.py holds the two alike.

A game is one hand. Nothing here checks that a move is legal.
"""

from referee.arrays.chance import below
from referee.arrays.compiling import inlined, lowest
from referee.arrays.state import (
    BLOCKED,
    DEALER_NAMES,
    DRAW,
    DRAW_FOUR_RANK,
    FORMS,
    MARGIN,
    NAME_SUIT,
    NO_RANK,
    NO_SUIT,
    NOBODY,
    OUT_OF_MOVES,
    OUT_OF_STOCK,
    PASS,
    PENALTY,
    PLAYING,
    STOCK_END,
    STOCK_RESHUFFLE,
    WINNER,
    WON,
    Game,
    Options,
    add_card,
    wide,
)


@inlined
def deal(game: Game, rules: Options, dealer: int) -> None:
    """Starts a hand. Only `game.random` is kept from before."""
    game.ending, game.winner, game.direction = PLAYING, NOBODY, 1
    game.owed = game.drawn = game.passes = game.moves = game.uncalled = game.known = 0
    game.stock_size = rules.deck_size
    for place in range(rules.deck_size):
        game.stock[place] = rules.deck[place]
    for seat in range(rules.players):
        game.held[seat] = game.counts[seat] = 0
        game.wilds[seat], game.countdown[seat] = rules.first_wild, rules.hand_size
        for suit in range(4):
            game.suited[seat, suit] = 0
        for card in range(64):
            game.copies[seat, card] = 0
    game.seat = dealer
    for _ in range(rules.players * rules.hand_size):
        _next_seat(game, rules)
        add_card(game, game.seat, _pop_stock(game), 1)
    starter = _pop_stock(game)
    while rules.buried >> starter & 1:
        game.stock_size += 1
        starter = _pop_stock(game)
    game.pile[0], game.pile_size = starter, 1
    game.rank, game.suit = starter >> 2, starter & 3
    game.naming = rules.wild_starter == DEALER_NAMES and game.rank == rules.first_wild
    if not game.naming:
        _next_seat(game, rules)


@inlined
def step(game: Game, rules: Options, move: int) -> None:
    """Makes a move for `game.seat`, and carries out everything that follows from it."""
    turn_over = True
    if move < DRAW:
        card = move // FORMS
        form = move - card * FORMS
        _play_card(game, rules, card, (form >> 1) - 1, form & 1)
    elif move == DRAW:
        turn_over = _draw(game, rules)
    elif move == PASS:
        _pass(game, rules)
    else:
        game.rank, game.suit, game.naming = NO_RANK, move - NAME_SUIT, 0
    if game.ending:
        return
    game.moves += 1
    if game.moves == rules.max_moves:
        game.ending = OUT_OF_MOVES
    elif turn_over:
        _next_seat(game, rules)
        game.drawn = 0
        if game.uncalled >> game.seat & 1:
            game.uncalled ^= 1 << game.seat
            _take(game, rules, rules.last_card_draw)


@inlined
def _play_card(game: Game, rules: Options, card: int, named: int, called: int) -> None:
    seat = game.seat
    add_card(game, seat, card, -1)
    game.pile[game.pile_size] = card
    game.pile_size += 1
    game.rank, game.suit = (card >> 2, card & 3) if named == NO_SUIT else (NO_RANK, named)
    game.passes = 0
    emptied = not game.held[seat]
    if emptied:
        game.countdown[seat] -= 1
        if not (rules.countdown and game.countdown[seat]):
            game.ending, game.winner = WON, seat
            return
    _restock(game, rules)
    if emptied:
        game.wilds[seat] = game.countdown[seat] - 1
        _take(game, rules, wide(game.countdown[seat]))
        game.passes = 0
    elif rules.last_card_draw and not called and game.counts[seat] == 1:
        game.uncalled |= 1 << seat

    if card >> 2 == DRAW_FOUR_RANK:
        game.owed += 4
    elif named != NO_SUIT:  # any other card played as wild has no more effect
        pass
    elif game.rank == rules.draw_two:
        game.owed += 2
    elif game.rank == rules.reverse:
        game.direction = -game.direction
        if rules.reverse_skips and rules.players == 2:
            _next_seat(game, rules)
    elif game.rank == rules.skip:
        _next_seat(game, rules)


@inlined
def _draw(game: Game, rules: Options) -> bool:
    """Says whether it ends the turn."""
    owed, game.owed = game.owed, 0
    _take(game, rules, max(owed, 1))
    if rules.play_after_draw and not owed:
        game.drawn += 1
        return False
    game.passes = 0
    return True


@inlined
def _pass(game: Game, rules: Options) -> None:
    game.passes = 0 if game.owed else game.passes + 1
    game.owed = 0
    if game.passes == rules.players:
        game.ending = BLOCKED


@inlined
def _next_seat(game: Game, rules: Options) -> None:
    seat = game.seat + game.direction
    game.seat = seat + rules.players * (wide(seat < 0) - wide(seat == rules.players))


@inlined
def _take(game: Game, rules: Options, count: int) -> None:
    """Takes cards that are due, or all there are."""
    game.passes = -1
    while count and game.stock_size:
        take_one(game, rules, game.seat)
        count -= 1


@inlined
def take_one(game: Game, rules: Options, seat: int) -> None:
    card = game.newest = _pop_stock(game)
    add_card(game, seat, card, 1)
    if not game.stock_size and rules.empty_stock == STOCK_END:
        game.ending = OUT_OF_STOCK
    _restock(game, rules)


@inlined
def _pop_stock(game: Game) -> int:
    """The card is left just past the end of the stock, so the order that was drawn can be read."""
    # A known card uses up a random number too, so that games with one seed go on to draw alike.
    place, top = below(game, game.stock_size), game.stock_size - 1
    if game.known:
        place = top
        game.known -= 1
    card: int = wide(game.stock[place])
    game.stock[place], game.stock[top] = game.stock[top], card
    game.stock_size = top
    return card


@inlined
def _restock(game: Game, rules: Options) -> None:
    if not game.stock_size and rules.empty_stock == STOCK_RESHUFFLE:
        game.stock_size, game.pile_size = game.pile_size - 1, 1
        for place in range(game.stock_size):
            game.stock[place] = game.pile[place]
        game.pile[0] = game.pile[game.stock_size]


@inlined
def penalty(game: Game, rules: Options, seat: int) -> int:
    total: int = wide(game.countdown[seat])
    if not rules.countdown:
        total, cards = 0, game.held[seat]
        while cards:
            card = lowest(cards)
            total += rules.values[card >> 2] * game.copies[seat, card]
            cards &= cards - 1
    return total


@inlined
def score(game: Game, rules: Options, seat: int) -> int:
    """For a game that has ended."""
    if rules.scoring == PENALTY:
        return penalty(game, rules, seat)
    if rules.scoring != MARGIN and seat != game.winner:
        return 0
    total = most = own = 0
    for other in range(rules.players):
        points = penalty(game, rules, other)
        total, most = total + points, max(most, points)
        own += points * (other == seat)
    if rules.scoring == MARGIN:
        return most - own
    return total if rules.scoring == WINNER else 1
