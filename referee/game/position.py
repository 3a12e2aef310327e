"""A position that is set up, not dealt. One that breaks the rules is refused with the reason."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from referee.game.cards import DRAW_FOUR, JOKERS, RANKS, SUITS, card_order, rank_of, suit_of
from referee.game.chance import Chance
from referee.game.rules import Rules

if TYPE_CHECKING:
    from referee.game.events import Setup


def piles(
    rules: Rules,
    hands: Sequence[Sequence[str]],
    top: str,
    stock: Sequence[str] | None,
    discards: Sequence[str],
    chance: Chance,
) -> tuple[list[list[str]], list[str], list[str]]:
    """The hands, the stock, and the discards under `top`, which between them hold the deck."""
    held = [_cards(f"the hand of seat {seat}", cards) for seat, cards in enumerate(hands)]
    under, stocked = _cards("discards", discards), _cards("stock", [] if stock is None else stock)
    deck = Counter(rules.deck)
    placed = [*(card for cards in held for card in cards), top, *under, *stocked]
    for card in placed:
        if not isinstance(card, str) or card not in deck:
            raise ValueError(f"{card!r} is not in this game's deck; cards are written as KD and TS")
        if (times := placed.count(card)) > deck[card]:
            raise ValueError(f"{card} is placed {times} times, but the deck has only {deck[card]}")
    for seat, cards in enumerate(held):
        if not cards:
            raise ValueError(f"seat {seat} holds no cards, so it would have gone out")
    rest = chance.shuffled([*(deck - Counter(placed)).elements()])
    stocked, under = (rest, under) if stock is None else (stocked, rest + under)
    if not stocked and rules.empty_stock == "end":
        raise ValueError("the stock is empty, which under these rules would have ended the hand")
    if not stocked and under and rules.empty_stock == "reshuffle":
        raise ValueError(
            f"the stock is empty, so these rules would have shuffled {under[-1]} and any other "
            "discards into it; leave a card in the stock"
        )
    return [sorted(cards, key=card_order) for cards in held], stocked, under


def state(
    rules: Rules, top: str, suit: str | None, owed: int, direction: int, counts: list[int] | None
) -> Setup:
    """The keys for whatever, cards aside, is not as it would be after a deal."""
    setup: Setup = {}
    if counts is not None:
        allowed = range(1, rules.hand_size + 1)
        if len(counts) != rules.players or not all(_among(count, allowed) for count in counts):
            raise ValueError(f"countdown needs a count from 1 to {rules.hand_size} for each seat")
        setup["countdown"] = counts
    if named := _named(rules, top, suit, counts):
        setup["suit"] = named
    if owed:
        _check_debt(rules, top, bool(named), owed)
        setup["owed"] = owed
    if not _among(direction, (1, -1)):
        raise ValueError(f"direction is 1 or -1, not {direction!r}")
    if direction < 0:
        if not rules.reverse:
            raise ValueError("direction cannot be -1, since no rank reverses under these rules")
        setup["direction"] = direction
    return setup


def _among(number: Any, allowed: Sequence[int]) -> bool:
    return isinstance(number, int) and number in allowed


def _cards(what: str, cards: Any) -> list[str]:
    if not isinstance(cards, Sequence) or isinstance(cards, str):
        raise ValueError(f'{what} must be a list of cards, such as ["KD", "TS"], not {cards!r}')
    return list(cards)


def _named(rules: Rules, top: str, suit: str | None, counts: list[int] | None) -> str | None:
    """The suit that `top` named, if it was played as a wild card."""
    rank, printed = rank_of(top), suit_of(top)
    if suit not in (None, *SUITS):
        raise ValueError(f"suit is one of C, D, H and S, not {suit!r}")
    if rank in JOKERS:
        if not suit:
            raise ValueError(f"{top} is a joker, so give the suit that it named, as in suit='H'")
        return suit
    wilds = {RANKS[count - 1] for count in counts} if counts else {rules.first_wild}
    if wilds == {rank}:
        return suit or printed
    if suit in (None, printed):
        return None
    # In Countdown a seat may have just gone out on its last wild rank.
    if rank in wilds or any(RANKS[n] == rank for n in counts or () if n < rules.hand_size):
        return suit
    raise ValueError(f"{top} is not wild, so the suit to follow is {printed}, and cannot be {suit}")


def _check_debt(rules: Rules, top: str, wild: bool, owed: int) -> None:
    allowed: Sequence[int]
    if rank_of(top) == DRAW_FOUR:
        allowed, words = [4], "4 cards"
    elif wild or rank_of(top) != rules.draw_two:
        allowed, words = [], "nothing"
    elif rules.stack_draws:
        allowed, words = range(2, 2 * rules.max_moves + 1, 2), "an even number of cards"
    else:
        allowed, words = [2], "2 cards"
    if not _among(owed, allowed):
        raise ValueError(f"owed cannot be {owed!r}, since {top} on top leaves a seat owing {words}")
