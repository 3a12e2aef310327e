"""Three of the sample bots, compiled. Each chooses among the first `count` moves of `legal`."""

from referee.arrays.chance import below
from referee.arrays.compiling import inlined
from referee.arrays.legal import may_call
from referee.arrays.state import DRAW, FORMS, NAME_SUIT, Array, Game, Options, wide

RANDOM, DUMP, KEEPER, CALLER = range(4)  # the last leaves the choice to Python
SAMPLES = {"sample:random": RANDOM, "sample:dump": DUMP, "sample:keeper": KEEPER}
_SUIT_WEIGHT = 13  # keeper's default
_PLAIN_FIRST = 1000  # more than a hand can hold of one suit


@inlined
def sample_move(sample: int, game: Game, rules: Options, legal: Array, count: int) -> int:
    """For a seat that has a choice."""
    if sample == RANDOM:
        return _random_move(game, rules, legal, count)
    best, most = 0, -1
    for place in range(count):
        move = wide(legal[place])
        merit = _dump_merit(rules, move) if sample == DUMP else _keeper_merit(game, move)
        if merit > most:
            best, most = move, merit
    return best


@inlined
def _random_move(game: Game, rules: Options, legal: Array, count: int) -> int:
    forms = 1
    if not game.naming:
        count -= wide(legal[count - 1] >= DRAW)
        forms += may_call(game, rules)  # of which the first calls "last card"
    move: int = wide(legal[forms * below(game, count // forms)])
    return move


@inlined
def _dump_merit(rules: Options, move: int) -> int:
    return 1 + rules.values[move // FORMS >> 2] if move < DRAW else 0


@inlined
def _keeper_merit(game: Game, move: int) -> int:
    card = move // FORMS
    named = (move - card * FORMS >> 1) - 1
    merit = 0
    if move >= NAME_SUIT:
        merit = 1 + game.suited[game.seat, move - NAME_SUIT]
    elif move < DRAW and named >= 0:
        merit = 1 + game.suited[game.seat, named]
    elif move < DRAW:
        merit = _PLAIN_FIRST + _SUIT_WEIGHT * game.suited[game.seat, card & 3] + (card >> 2)
    return merit
