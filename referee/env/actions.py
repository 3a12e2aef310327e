"""The one action space. Trained policies depend on every number in it, so none may change."""

from __future__ import annotations

from operator import index

import numpy as np

from referee.game.moves import Draw, NameSuit, Pass, Play

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import SupportsIndex

    from numpy.typing import NDArray

    from referee.bot.view import View

# Spelt out, so that a change to the game's own deck cannot move a place. W and F are the jokers.
RANKS = "A23456789TJQKWF"
SUITS = "CDHS"
CARDS = [rank + suit for rank in RANKS for suit in SUITS]

# Every card has every form, since any rank is wild under some rules.
MOVES = (
    *(
        Play(card, named, called).text
        for card in CARDS
        for named in (None, *SUITS)
        for called in (False, True)
    ),
    Draw.text,
    Pass.text,
    *(NameSuit(suit).text for suit in SUITS),
)
_ACTIONS = {move: action for action, move in enumerate(MOVES)}


def action_mask(view: View) -> NDArray[np.int8]:
    """1 for each action that is legal now, and 0 for the rest."""
    mask = no_actions()
    for move in view.legal:
        mask[_ACTIONS[move]] = 1
    return mask


def no_actions() -> NDArray[np.int8]:
    return np.zeros(len(MOVES), np.int8)


def move_of(action: SupportsIndex, view: View) -> str:
    """The move for a bot to return. An action that is not legal now raises `ValueError`."""
    move = text_of(action)
    if move not in view.legal:
        legal = {_ACTIONS[move]: move for move in view.legal}
        raise ValueError(
            f"action {index(action)} is {move}, which is not legal now; "
            f"choose from those in action_mask(view): {legal}"
        )
    return move


def text_of(action: SupportsIndex) -> str:
    number = index(action)
    if not 0 <= number < len(MOVES):
        raise ValueError(f"an action is from 0 to {len(MOVES) - 1}, not {number}")
    return MOVES[number]
