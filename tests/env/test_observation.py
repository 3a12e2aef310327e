"""What an observation holds, and that it holds no more."""

import copy
import hashlib
import subprocess
import sys
from collections import Counter
from random import Random

import numpy as np
import pytest

from referee.bot import play_series
from referee.env import FIELDS, MOVES, action_mask, aec_env, encode, move_of
from referee.env.actions import CARDS
from referee.env.observation import HIGHEST
from referee.game.cards import card_order
from referee.game.match import Match
from referee.game.presets import PRESETS

every_preset = pytest.mark.parametrize("preset", PRESETS)


def views_of(preset, players, **options):
    views = []

    def choose(view):
        views.append(view)
        return view.random.choice(view.plays or view.legal)

    play_series([choose] * players, preset, seed=2, hands=2, **options)
    return views


def shuffle_secrets(hand, random):
    """Deals again all that the seat to move cannot see, and rewrites the others' draws."""
    hand = copy.copy(hand)
    piles = [cards.copy() for cards in (*hand.hands, hand.stock)]
    hidden = [pile for seat, pile in enumerate(piles) if seat != hand.seat]
    cards = [card for pile in hidden for card in pile]
    random.shuffle(cards)
    for pile in hidden:
        pile[:] = sorted([cards.pop() for _ in pile], key=card_order)
    *hand.hands, hand.stock = piles
    hand.log = [copy.copy(event) for event in hand.log]
    for event in hand.log:
        if event.public["kind"] == "draw" and event.seat != hand.seat:
            event.full = event.public | {"card": random.choice(hand.rules.deck)}
    return hand


@every_preset
def test_secrets_make_no_difference_to_an_observation(preset, monkeypatch):
    """One run is true. In the other, each turn is made and observed with the secrets changed."""
    random, real_turn, true_state = Random(0), Match.turn, []

    def falsified_turn(match, bank):
        true_state[:] = [match.hand, vars(match.hand).copy()]
        vars(match.hand).update(vars(shuffle_secrets(match.hand, random)))
        return real_turn(match, bank)

    def observations():
        env, found = aec_env(preset, PRESETS[preset].players[-1], hands=2, max_moves=80), []
        env.reset(seed=1)
        while not env.terminations[env.agent_selection]:
            seen = env.last()[0]
            found.append(seen["observation"].tobytes() + seen["action_mask"].tobytes())
            if true_state:
                assert true_state[0].log is not true_state[1]["log"]
                vars(true_state[0]).update(true_state[1])
            env.step(seen["action_mask"].argmax())
        return found

    true = observations()
    monkeypatch.setattr(Match, "turn", falsified_turn)
    assert observations() == true
    assert true_state


def test_a_waiting_seat_observes_its_last_choice():
    env = aec_env("countdown", 3, hands=1, max_moves=200)
    env.reset(seed=0)
    last = {agent: np.zeros_like(HIGHEST) for agent in env.agents}
    while not env.terminations[mover := env.agent_selection]:
        last[mover] = env.observe(mover)["observation"]
        for agent in env.agents:
            assert np.array_equal(env.observe(agent)["observation"], last[agent])
            assert env.observe(agent)["action_mask"].any() == (agent == mover)
        env.step(env.observe(mover)["action_mask"].argmax())


@every_preset
def test_the_fields_say_what_the_view_does(preset):
    views = views_of(preset, PRESETS[preset].players[-1])[:200]
    in_order = [encode(view) for view in views]
    # Backwards, nothing can be carried over from one turn to the next.
    for view, seen in zip(views[::-1], in_order[::-1], strict=True):
        assert np.array_equal(seen, encode(view))
        assert (seen >= 0).all()
        assert (seen <= HIGHEST).all()
        field = {name: seen[place].tolist() for name, place in FIELDS.items()}
        for name in ("hand", "discards", "unseen"):
            assert Counter(dict(zip(CARDS, field[name], strict=True))) == Counter(
                getattr(view, name)
            )
        assert field["top"] == [card == view.top for card in CARDS]
        assert field["suit"] == [suit == view.suit for suit in "CDHS"]
        for card in view.hand:
            assert field["wild"][CARDS.index(card) // 4] == view.is_wild(card)
            assert round(field["values"][CARDS.index(card) // 4] * 100) == view.value(card)
        for name, scale in (("counts", 10), ("countdown", 10), ("totals", 100)):
            by_seat = getattr(view, name) or []
            turned = by_seat[view.seat :] + by_seat[: view.seat]
            assert [round(x * scale) for x in field[name]] == turned + [0] * (8 - len(turned))
        assert round(field["stock"][0] * 10) == view.stock
        assert round(field["owed"][0] * 10) == view.owed
        assert field["reversed"] == [view.direction == -1]
        plays = sum(event["kind"] == "play" for event in view.history)
        assert round(sum(field["played"]) * 10) == plays


@pytest.mark.parametrize("wild", "A23456789TJQK")
def test_each_legal_move_is_one_action_whatever_is_wild(wild):
    for view in views_of("last-card", 2, wild=wild):
        moves = [move_of(action, view) for action in action_mask(view).nonzero()[0]]
        assert sorted(moves) == sorted(view.legal)
    with pytest.raises(ValueError, match="WC, which is not legal now"):
        move_of(520, view)


def test_the_places_never_change():
    assert len(set(MOVES)) == len(MOVES) == 606
    assert (MOVES[0], MOVES[522], MOVES[599], MOVES[600]) == ("AC", "WC:C", "FS:S!", "draw")
    layout = repr((MOVES, FIELDS)).encode()
    assert hashlib.sha256(layout).hexdigest()[:16] == "996e553ec8c4351f"


def without(modules, code):
    blocked = f"import sys; sys.modules.update(dict.fromkeys({modules}))\n"
    return subprocess.run([sys.executable, "-c", blocked + code], capture_output=True, text=True)


def test_a_bot_needs_only_numpy_and_a_missing_extra_is_named():
    done = without(
        ["gymnasium", "pettingzoo"],
        "from referee.env import *\n"
        "assert 'referee.game.match' not in sys.modules\n"
        "from referee.bot import play_series\n"
        "bot = lambda view: move_of(action_mask(view).argmax() + 0 * encode(view).size, view)\n"
        "print(len(play_series([bot, bot]).hands))\n"
        "gym_env()",
    )
    assert done.stdout == "10\n"
    assert 'pip install ".[learn]"' in done.stderr
    assert "referee.env needs numpy" in without(["numpy"], "import referee.env").stderr
