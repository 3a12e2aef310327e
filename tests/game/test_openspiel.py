"""Lockstep with OpenSpiel's `crazy_eights`, which is an oracle for play but not for scores."""

from importlib.util import find_spec
from random import Random

import pytest

from referee.game.cards import SUITS, card_of, named_suit
from referee.game.presets import resolve
from referee.game.series import Series
from tests.support import require

DRAW, PASS, FIRST_SUIT = 52, 53, 54
SPECIAL = {"skip": "Q", "reverse": "A", "draw_two": "2", "stack_draws": True}


def action(move):
    if card := card_of(move):
        return 4 * "23456789TJQKA".index(card[0]) + SUITS.index(card[1])
    return DRAW if move == "draw" else PASS


def dealt_like(game, hand):
    state, players = game.new_initial_state(), hand.rules.players
    state.apply_action(DRAW + hand.dealer)
    for cards in zip(*hand.dealt, strict=True):
        for step in range(1, players + 1):
            state.apply_action(action(cards[(hand.dealer + step) % players]))
    for card in [*hand.buried, hand.starter]:
        state.apply_action(action(card))
    return state


def play_in_step(hand, state, random):
    """Returns how many moves were compared."""
    moves = 0
    while hand.legal:
        if hand.owed and not hand.stock:
            return moves  # it forgives such a debt at once, and we ask for a pass
        ours, theirs = set(map(action, hand.legal)), set(state.legal_actions())
        if not hand.stock and hand.legal != ["pass"]:
            ours.add(PASS)  # it lets a seat that could play pass, once it cannot draw
        assert (hand.seat, ours) == (state.current_player(), theirs)
        move = random.choice(
            hand.legal[:-1] if random.random() < 0.8 and hand.legal[1:] else hand.legal
        )
        before = len(hand.log)
        hand.play(move)
        moves += 1
        state.apply_action(action(move))
        if named_suit(move) and not state.is_terminal():
            state.apply_action(FIRST_SUIT + SUITS.index(named_suit(move)))
        for event in hand.log[before:]:
            if event.full["kind"] == "draw":
                state.apply_action(action(event.full["card"]))
        if state.is_terminal() and move == "pass" and not hand.outcome:
            return moves  # it counts a pass after a draw towards blocking
    if hand.outcome.ending == "blocked" and not state.is_terminal():
        state.apply_action(PASS)
    assert state.is_terminal()
    winners = [seat for seat, score in enumerate(state.returns()) if score == 0]
    assert winners == [hand.outcome.winner] * (hand.outcome.ending == "won")
    return moves


@pytest.mark.parametrize("special", [False, True])
@pytest.mark.parametrize("reshuffle", [False, True])
@pytest.mark.parametrize("draw_limit", [0, 1])
def test_lockstep(draw_limit, reshuffle, special):
    require(find_spec("pyspiel"), "needs open_spiel, which has no build for this system")
    import pyspiel

    random, compared = Random(1), 0
    options = {"draw_limit": draw_limit, "voluntary_draw": "any", "max_moves": 100_000}
    options |= {"empty_stock": "reshuffle" if reshuffle else "pass"} | (SPECIAL if special else {})
    for players in range(2, 9):
        theirs = {"players": players, "max_turns": 10**6, "max_draw_cards": draw_limit or 200}
        theirs |= {"reshuffle": reshuffle, "use_special_cards": special}
        game = pyspiel.load_game("crazy_eights", theirs)
        for place in range(25):
            hand = Series(resolve("target", players, options), "spiel", str(place)).deal()
            if not (special and hand.starter[0] in "QA2"):  # there, a special starter takes effect
                compared += play_in_step(hand, dealt_like(game, hand), random)
    assert compared > 5000
