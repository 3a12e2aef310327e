from collections import Counter
from random import Random

import pytest

from referee.bot import Game, play_series
from referee.bot.game import MOVE_MS
from referee.bot.samples import load_sample
from referee.game.presets import PRESETS
from referee.host.limits import Limits

FACTS = "seat hand legal top suit counts stock owed direction countdown wild history totals unseen"


def facts(view):
    return {name: getattr(view, name) for name in FACTS.split()}


def careless(view):
    return view.random.choice(view.plays or view.legal)


def check(game):
    """The view's history leads to its hand, and shows no card that another seat drew."""
    view = game.view()
    held = Counter(view.history[0]["cards"])
    for event in view.history[1:]:
        own = event.get("seat") == view.seat
        if event["kind"] == "draw":
            assert ("card" in event) == own
        if own and "card" in event:
            held[event["card"]] += 1 if event["kind"] == "draw" else -1
            assert held[event["card"]] >= 0
    assert +held == Counter(view.hand) == Counter(game.hands[game.seat])
    assert (view.discards, view.legal) == (game.discards, game.legal)
    assert view.sample_game().legal == game.legal
    return view


@pytest.mark.parametrize("preset", PRESETS)
def test_a_new_game_shows_what_a_series_does(preset):
    views, players = [], PRESETS[preset].players[0]

    def noting(view):
        views.append(facts(view))
        return view.legal[0]

    play_series([noting] * players, preset, seed=3, hands=1)
    game = Game.new(preset, players, 3)
    while game.legal:
        if len(game.legal) > 1:
            assert facts(game.view()) == views.pop(0)
        game.play(game.legal[0])
    assert not views
    with pytest.raises(ValueError, match="over"):
        game.view()


@pytest.mark.parametrize("preset", PRESETS)
def test_each_seat_of_a_sampled_game_has_a_history_of_its_own(preset):
    game, random = Game.new(preset, PRESETS[preset].players[:2][-1], 1), Random(1)
    for number in range(150):
        if game.legal and number % 25 == 0:
            view = check(game)
            guess = view.sample_game()
            assert isinstance(guess, Game)
            assert facts(guess.view()) == facts(view)
            for _ in range(6):
                if guess.legal:
                    guess.play(careless(check(guess)))
        if game.legal:
            game.play(random.choice(game.legal))


def test_a_position_can_be_set_up_and_its_view_cannot_change_it():
    game = Game.new("classic", 2, hand_size=2, dealt={1: ["KH", "2S"]}, starter="9H", dealer=0)
    view = game.view({"stuck": 2})
    assert (view.seat, view.top, view.plays, view.params) == (1, "9H", ["KH"], {"stuck": 2})
    view.hand.clear()
    assert sorted(game.view().hand) == ["2S", "KH"]
    assert game.view().params == {}


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"dealt": {0: ["KH"]}}, "hand_size"),
        ({"dealt": {0: ["KH", "2S"]}, "starter": "KH", "hand_size": 2}, "more often"),
        ({"starter": "10H"}, "not in the deck"),
        ({"starter": "8H", "wild_starter": "bury"}, "bury"),
        ({"dealer": 2}, "no seat 2"),
    ],
)
def test_an_impossible_position_is_refused(options, said):
    with pytest.raises(ValueError, match=said):
        Game.new("classic", 2, **options)


def test_a_series_takes_samples_and_a_move_time():
    left = []

    def timed(view):
        left.append(view.time_left_ms)
        return view.legal[0]

    play_series([timed, "sample:tracker"], hands=1)
    assert max(left) <= MOVE_MS == Limits().move_ms
    play_series([timed, "Sample:Keeper"], hands=1, move_ms=10**9)
    assert left[-1] > 10**8
    with pytest.raises(ValueError, match="sample:keeper"):
        load_sample("sample:rust")
    with pytest.raises(ValueError, match="no parameter 'x'"):
        load_sample("sample:keeper@x=1")
