"""Plays a position out many times, by a quick rule and with every card known.

This estimates, and never judges. Whatever it gets wrong, fixing the next cards of the stock
changes its mean by nothing on average, so a rule that it ignores blunts luck and cannot bias it.

A card is 16 times its suit plus its rank, and a set of cards is a bit for each. The quick rule is
`keeper`'s: the highest card of the longest suit, and wild cards last.
"""

from typing import Any

from referee.extras import compiled, from_extra

with from_extra("lab", "--luck and review need numba"):
    import numba  # noqa: F401  for `compiled`
    import numpy as np

Array = Any
NONE = 15  # as a rank, which no card has
_FOUR, _JOKERS = 14, 3 << 13
_EVERY_SUIT, _ONE_SUIT = 0x0001_0001_0001_0001, 0x7FFF
_STEPS = 3000
_PASS, _RESHUFFLE, _END = range(3)
_PENALTY, _WINNER, _MARGIN, _WINS = range(4)
_HIGHEST = np.array([max(0, bits.bit_length() - 1) for bits in range(1 << 15)], np.int8)


def as_array(numbers: list[int]) -> Array:
    return np.array(numbers, np.int64)


@compiled(inline="always")
def _below(state: int, limit: int) -> tuple[int, int]:
    state = state * 6364136223846793005 + 1442695040888963407
    return state, (((state >> 33) & 0x7FFFFFFF) * limit) >> 31


@compiled(inline="always")
def _best(cards: int, lengths: int) -> int:
    """`lengths` has 16 bits a suit, as a set of cards has."""
    best = 0
    for shift in (0, 16, 32, 48):
        ranks = cards >> shift & _ONE_SUIT
        rank = _HIGHEST[ranks]
        merit = 13 * (lengths >> shift & _ONE_SUIT) + rank + 1
        best = max(best, (ranks > 0) * (merit << 6 | shift | rank))
    return best & 63


@compiled("i8[::1](i8[::1], i8[::1], i8[::1], i8[::1], i8, i8, i8)")
def total_scores(
    rules: Array, values: Array, position: Array, known: Array, seed: int, playouts: int, whim: int
) -> Array:
    """By seat, over all the playouts. `positions.py` lays out the arrays.

    The stock is in random order, except that it starts with the cards that are `known`.
    """
    players, skip, reverse, draw_two, stacks, reverse_skips, limit, may_play = rules[:8]
    empty_stock, scoring, countdown = rules[8:]
    start = position[0], position[1], position[2], position[3], position[4], position[5]
    ends = np.cumsum(position[6 : 9 + players]) + 9 + 3 * players
    takers = position[9 + 3 * players : ends[0]]
    pool, discards = position[ends[0] : ends[1]], position[ends[1] : ends[2]]
    copies, totals = np.zeros((players, 64), np.int8), np.zeros(players, np.int64)
    held, lengths, wilds, counts, penalties = np.zeros((5, players), np.int64)
    stock, pile = np.zeros((2, len(position)), np.int64)

    def take(seat: int, card: int) -> None:
        copies[seat, card] += 1
        held[seat] |= 1 << card
        lengths[seat] += ((card & 15 != wilds[seat]) & (card & 15 < 13)) << (card & 48)
        penalties[seat] += values[card & 15]

    for playout in range(playouts):
        # The cards have lots of their own, so that playouts with one seed mostly draw alike.
        lots = (seed + playout) * 0x2545F4914F6CDD1D
        lots ^= lots >> 29
        whims = lots * 0x369DEA0F31A53F85
        left, piled = len(pool), len(discards)
        for place in range(left):
            stock[place] = pool[place]
        for place in range(piled):
            pile[place] = discards[place]
        copies[:] = 0
        for seat in range(players):
            held[seat] = lengths[seat] = penalties[seat] = 0
            wilds[seat], counts[seat] = (
                position[9 + players + seat],
                position[9 + 2 * players + seat],
            )
            for place in range(ends[2 + seat], ends[3 + seat]):
                take(seat, position[place])
        seat, rank, suit, way, owed, drawn = start
        taken = served = taker = due = passes = 0
        winner = -1
        for _ in range(_STEPS):
            if not left and empty_stock == _RESHUFFLE and piled > 1:
                left, piled = piled - 1, 1
                for place in range(left):
                    stock[place] = pile[place]
                pile[0] = pile[left]
            if served < len(takers):
                taker, due, served = takers[served], 1, served + 1
            if due:
                due -= 1
                if left:
                    lots, place = _below(lots, left)
                    if taken < len(known):
                        place = 0
                        while stock[place] != known[taken]:
                            place += 1
                    take(taker, stock[place])
                    left, taken = left - 1, taken + 1
                    stock[place] = stock[left]
                if not left and empty_stock == _END:
                    break
                continue
            wild = _EVERY_SUIT * (1 << wilds[seat] & _ONE_SUIT | _JOKERS)
            fits = held[seat] & (wild | _EVERY_SUIT << rank | _ONE_SUIT << 16 * suit)
            if owed:
                fits = (
                    held[seat] & ~wild & _EVERY_SUIT << draw_two if stacks and rank != NONE else 0
                )
            steps = 1
            if fits:
                fits = fits & ~wild or fits
                whims, lot = _below(whims, whim << 10)
                # One move in `whim` is any plain card, so that no value rests on one line of play.
                noise = (whims ^ whims >> 31) * (lot >> 10 == 0)
                card = _best(fits & ~noise or fits, lengths[seat] + (noise >> 3 & 15 * _EVERY_SUIT))
                rank, suit, passes = card & 15, card >> 4, 0
                pile[piled], piled = card, piled + 1
                copies[seat, card] -= 1
                held[seat] ^= (copies[seat, card] == 0) << card
                penalties[seat] -= values[rank]
                if wild >> card & 1:
                    owed += 4 * (rank == _FOUR)
                    rank, suit = NONE, _best(_EVERY_SUIT, lengths[seat]) >> 4
                else:
                    lengths[seat] -= 1 << 16 * suit
                    owed += 2 * (rank == draw_two)
                    way = -way if rank == reverse else way
                    steps += rank == skip or (rank == reverse and reverse_skips)
                if not held[seat]:
                    counts[seat] -= 1
                    if not (countdown and counts[seat]):
                        winner = seat
                        break
                    taker, due, wilds[seat] = seat, counts[seat], counts[seat] - 1
            elif owed:
                taker, due, owed = seat, owed, 0
            elif left and not 0 < limit <= drawn:
                taker, due, drawn, passes = seat, 1, drawn + 1, 0
                if may_play:
                    continue
            else:
                passes += not drawn
                if passes == players:
                    break
            for _ in range(steps):
                seat, drawn = seat + way, 0
                seat = 0 if seat == players else players - 1 if seat < 0 else seat
        result = counts if countdown else penalties
        for seat in range(players):
            if scoring == _PENALTY:
                totals[seat] += result[seat]
            elif scoring == _MARGIN:
                totals[seat] += result.max() - result[seat]
            elif seat == winner:
                totals[seat] += result.sum() if scoring == _WINNER else 1
    return totals
