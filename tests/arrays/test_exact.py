"""The array engine and `Hand` play random rules with the same cards, and must agree throughout."""

import random
from collections import Counter

import numpy as np
import pytest

from referee.arrays import engine, legal, state
from referee.arrays.chance import seeded
from referee.arrays.compiling import compiled
from referee.env.actions import MOVES
from referee.game.cards import DECK, RANKS
from referee.game.hand import Hand
from referee.game.rules import CHOICES, OPTIONS, Rules, RulesError

FLAG = [False, True]
ROLE = ["", *"A2345"]  # low ranks, which are wild in turn in Countdown
VALUES = CHOICES | {
    "hand_size": [1, 2, 3, 5, 8],
    "decks": [1, 1, 2, 8],
    "draw_limit": [0, 1, 1, 3],
    "play_after_draw": FLAG,
    "last_card_draw": [0, 1, 3],
    "hands": [1, 10],
    "target": [0, 100],
    "max_moves": [1, 15, 60, 60, 150],
    "wild": ROLE,
    "skip": ROLE,
    "reverse": ROLE,
    "draw_two": ROLE,
    "stack_draws": FLAG,
    "ranks": [RANKS, "A2345", "A2345", "A23", "K5432A"],
    "values": [{}, {"A": 11, "2": 0, "W": 7, "F": 1000}],
    "countdown": FLAG,
    "jokers": [0, 0, 1, 4],
    "draw_four_jokers": [0, 0, 1, 4],
    "single_ranks": ["", "A", "23"],
    "play_drawn_only": FLAG,
    "reverse_skips": FLAG,
    "bury_specials": FLAG,
}


def test_every_option_is_varied():
    """Play a new option in referee/arrays, and give it values here."""
    assert sorted(VALUES) == sorted(OPTIONS)
    for name in OPTIONS:
        assert len({*map(repr, VALUES[name])}) > 1


def random_rules(rng):
    while True:
        options = {name: rng.choice(values) for name, values in VALUES.items()}
        try:
            return Rules("", rng.choice([2, 2, 2, 3, 3, 4, 5, 6, 7, 8]), **options)
        except RulesError:
            pass


@compiled
def advance(games, all_options, move, moves, results):
    """A negative move deals, for the dealer ~move. Returns how many moves are then legal."""
    game, options = games[0], all_options[0]
    if move < 0:
        game.random = seeded(game.random)
        engine.deal(game, options, ~move)
    else:
        engine.step(game, options, move)
    for seat in range(options.players):
        results[0, seat] = engine.penalty(game, options, seat)
        results[1, seat] = engine.score(game, options, seat)
    return legal.list_moves(game, options, moves)


class SameCards:
    """In place of a `Chance`, gives `Hand` the order in which the array engine drew."""

    def __init__(self, games):
        self.stock, self.dealing = games["stock"][0], True

    def shuffled(self, cards):
        order = [DECK[card] for card in self.stock[: len(cards)]]
        assert Counter(order) == Counter(cards)
        dealing, self.dealing = self.dealing, False
        return order[::-1] if dealing else order


def play_both(rng, met):
    rules = random_rules(rng)
    dealer, players = rng.randrange(rules.players), rules.players
    games, options = state.new_records(1, state.GAME), state.new_records(1, state.OPTIONS)
    options[0] = state.options_of(rules)
    moves, results = np.zeros(state.MOVE_COUNT, int), np.zeros((2, players), int)
    for _ in range(2):  # a deal leaves nothing of the last
        games["random"] = rng.getrandbits(60)
        count = advance(games, options, ~dealer, moves, results)
    chance, game = SameCards(games), games[0]
    hand = Hand(rules, dealer, chance)
    while not hand.outcome:
        assert not game.ending, rules
        assert game.seat == hand.seat, rules
        assert [MOVES[move] for move in moves[:count]] == hand.legal, rules
        assert game.counts[:players].tolist() == [*map(len, hand.hands)], rules
        if game.known < len(hand.stock):  # after a deal or a reshuffle
            rng.shuffle(hand.stock)
            game.stock[: len(hand.stock)] = state.card_numbers(hand.stock)
            game.known = len(hand.stock)
        assert game.stock_size == len(hand.stock), rules
        if rng.random() < 0.05:
            games[0] = state.game_of(hand)
        choice, at = rng.randrange(count), len(hand.log)
        count = advance(games, options, int(moves[choice]), moves, results)
        met["naming"] += hand.legal[choice].startswith("suit")
        hand.play(hand.legal[choice])
        met.update(event.full.get("why") or event.full["kind"] for event in hand.log[at:])
    winner = None if game.winner == state.NOBODY else game.winner
    assert (state.ENDINGS[game.ending], winner, *results.tolist()) == hand.outcome, rules
    assert count == 0
    met[hand.outcome.ending] += 1


@pytest.mark.parametrize("hands", [600, pytest.param(10_000, marks=pytest.mark.slow)])
def test_both_engines_play_alike(hands):
    rng, met = random.Random(hands), Counter()
    for _ in range(hands):
        play_both(rng, met)
    rare = {"naming", "reshuffle", "skip", "pass", "owed", "last_card", "countdown"}
    assert {*+met} >= {*rare, *state.ENDINGS[1:]}
