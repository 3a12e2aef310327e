"""The two environments, against their libraries' own tests and against `play_series`."""

import pickle
import warnings
from copy import deepcopy

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, seed_test

from referee.bot import Game, play_series
from referee.env import MOVES, action_mask, aec_env, encode, gym_env, move_of
from referee.env.episode import LIMITS
from referee.game.presets import PRESETS, resolve
from referee.host.limits import Limits

every_preset = pytest.mark.parametrize("preset", PRESETS)
every_scoring = pytest.mark.parametrize("scoring", ["penalty", "winner", "margin", "wins"])


def lowest(view):
    return move_of(action_mask(view).argmax(), view)


@every_preset
@pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")
def test_pettingzoos_own_tests(preset):
    api_test(aec_env(preset, PRESETS[preset].players[-1], hands=2), num_cycles=30)
    seed_test(lambda: aec_env(preset, hands=2), num_cycles=30)


@every_preset
def test_gymnasiums_own_test(preset):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gym_env(preset), skip_render_check=True)


@every_preset
@every_scoring
def test_agents_see_and_score_what_bots_do(preset, scoring):
    players = PRESETS[preset].players[-1]
    options = {"hands": 2, "max_moves": 80, "scoring": scoring}
    views = []
    played = play_series(
        [lambda view: views.append(view) or lowest(view)] * players, preset, seed=3, **options
    )
    env = aec_env(preset, players, **options)
    env.reset(seed=3)
    totals = dict.fromkeys(env.agents, 0)
    for agent in env.agent_iter():
        seen, reward, over, _, _ = env.last()
        totals[agent] += reward
        if not over:
            view = views.pop(0)
            assert agent == f"player_{view.seat}"
            assert np.array_equal(seen["observation"], encode(view))
            assert sorted(MOVES[a] for a in seen["action_mask"].nonzero()[0]) == sorted(view.legal)
        env.step(None if over else seen["action_mask"].argmax())
    assert not views
    sign = -1 if scoring == "penalty" else 1
    assert [*totals.values()] == [sign * total for total in played.totals]


@every_scoring
@pytest.mark.parametrize("opponent", [lowest, "sample:keeper", "sample:tracker"])
def test_one_seats_rewards_add_up_to_its_total(scoring, opponent):
    env = gym_env(opponents=[opponent], scoring=scoring)
    _, info = env.reset(seed=5)
    total, over = 0, False
    while not over:
        assert np.array_equal(env.action_masks(), info["action_mask"])
        _, reward, over, _, info = env.step(info["action_mask"].argmax())
        total += reward
    played = play_series([lowest, opponent], seed=5, scoring=scoring)
    assert total == resolve("classic", 2, {"scoring": scoring}).sign * played.totals[0] != 0
    with pytest.raises(RuntimeError, match="call reset"):
        env.step(0)


@pytest.mark.parametrize(
    ("preset", "scoring", "cost"),
    [("classic", "penalty", 100), ("classic", "wins", 1), ("countdown", "penalty", 10)],
)
def test_an_action_outside_the_mask_costs_what_a_fault_does(preset, scoring, cost):
    options = {"hands": 1, "scoring": scoring}
    env = gym_env(preset, [lowest], **options)
    env.reset(seed=1)
    _, reward, over, _, info = env.step(MOVES.index("suit:C"))
    stood_in = play_series([lambda view: view.legal[0], lowest], preset, seed=1, **options)
    score = resolve(preset, 2, options).sign * stood_in.totals[0]
    assert (reward, over, info["illegal"]) == (score - cost, True, True)
    assert LIMITS["move_ms"] == Limits().move_ms


@pytest.mark.parametrize("action", [-1, len(MOVES)])
def test_a_number_that_is_no_action_is_refused_and_loses_nothing(action):
    env = gym_env(opponents=[lowest])
    _, info = env.reset(seed=1)
    with pytest.raises(ValueError, match="from 0 to 605"):
        env.step(action)
    assert "illegal" not in env.step(info["action_mask"].argmax())[4]


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="unknown option 'hand'"):
        aec_env(hand=1)
    with pytest.raises(TypeError, match="is a list"):
        gym_env(opponents="sample:keeper")
    with pytest.raises(ValueError, match="keeper"):
        gym_env(opponents=["sample:kepper"])
    with pytest.raises(RuntimeError, match="call reset"):
        aec_env().step(0)


def test_a_series_with_no_choice_is_dealt_again():
    env = aec_env(hands=1, hand_size=1, voluntary_draw="never")
    for seed in range(30):
        env.reset(seed=seed)
        assert env.last()[0]["action_mask"].sum() > 1
    with pytest.raises(ValueError, match="no learner had a choice"):
        aec_env(hands=1, hand_size=1, wild="", voluntary_draw="never", max_moves=1).reset(seed=0)


def pickled(env):
    return pickle.loads(pickle.dumps(env))


def play_on(env, steps=10_000):
    """All that one seat is told, as it takes the lowest action."""
    told = []
    while len(told) < steps and env.action_masks().any():
        seen, reward, over, _, info = env.step(env.action_masks().argmax())
        told.append((seen.tobytes(), reward, over, info["action_mask"].tobytes()))
    return told


every_way_to_copy = pytest.mark.parametrize("copy", [deepcopy, pickled])


@every_way_to_copy
@pytest.mark.parametrize("preset", ["classic", "uno", "countdown"])
def test_a_copy_of_one_seat_plays_as_the_original_does(copy, preset):
    opponents = ["sample:random", "sample:tracker@stuck=6", lowest]
    env = gym_env(preset, opponents, hands=3, max_moves=80)
    twin = copy(env)
    assert np.array_equal(twin.reset()[0], env.reset()[0])
    env.reset(seed=2)
    play_on(env, 3)
    twin = copy(env)
    assert play_on(twin) == play_on(env) != []
    twin = copy(env)
    assert np.array_equal(twin.reset()[0], env.reset()[0])


@every_way_to_copy
def test_a_copy_of_all_seats_plays_as_the_original_does(copy):
    def rest(env):
        told = []
        for agent in env.agent_iter():
            seen, reward, over, _, _ = env.last()
            told.append((agent, seen["observation"].tobytes(), reward))
            env.step(None if over else seen["action_mask"].argmax())
        return told

    env = aec_env("switch", 3, hands=2, max_moves=80)
    twin = copy(env)
    twin.reset(), env.reset()
    assert rest(twin) == rest(env)
    env.reset(seed=1)
    env.step(MOVES.index("suit:C"))  # the copy must remember the fault
    assert rest(copy(env)) == rest(env) != []


def test_a_program_is_copied_only_between_episodes(tmp_path):
    (tmp_path / "first.py").write_text("from referee.bot import run\nrun(lambda v: v.legal[0])\n")
    with gym_env(opponents=[tmp_path / "first.py"], hands=1) as env:
        deepcopy(env).close()
        env.reset(seed=1)
        with pytest.raises(TypeError, match="is a running program"):
            deepcopy(env)
        played = play_on(env)
        with pickled(env) as twin:
            twin.reset(seed=1)
            assert play_on(twin) == played


def test_gymnasium_makes_it_by_its_id():
    env = gymnasium.make("referee.env.ids:CrazyEights-v0", preset="uno", render_mode="ansi")
    assert np.array_equal(env.reset(seed=1)[0], gym_env("uno").reset(seed=1)[0])
    assert pickled(env).render() == env.render()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env.unwrapped)


@pytest.mark.parametrize("make", [gym_env, aec_env])
def test_the_table_is_rendered_as_text(make):
    env = make(render_mode="ansi")
    with pytest.raises(RuntimeError, match="call reset"):
        env.render()
    env.reset(seed=2)
    assert "seat 0 " + " ".join(Game.new(seed=2).hands[0]) in env.render()
    assert make(render_mode=None).render() is None
    with pytest.raises(TypeError, match='"ansi" or None'):  # the kind Stable-Baselines3 catches
        make(render_mode="rgb_array")


def test_numpy_integers_do_what_pythons_do():
    def results(n):
        options = {"hands": n(1), "hand_size": n(4), "values": {"K": n(3)}}
        one, every = gym_env(**options), aec_env("classic", n(3), **options)
        one.reset(seed=n(1)), every.reset(seed=n(1))
        bots, extra = [lowest, "sample:keeper"], {"move_ms": n(50), "params": {"depth": n(2)}}
        hands, state = [["3H"], ["4S"]], {"seat": n(1), "owed": n(2), "direction": n(-1)}
        games = [
            Game.new("classic", n(3), n(1), dealer=n(2), **options),
            Game.at("switch", hands, "2H", **state),
            Game.at("countdown", hands, "9H", countdown=[n(2), n(3)]),
        ]
        return (
            play_on(one),
            every.last()[0]["observation"].tobytes(),
            play_series(bots, seed=n(1), **extra, **options).totals,
            [repr((game.rules, game.seat, game.view().history)) for game in games],
        )

    assert results(np.int64) == results(np.int8) == results(int)
    with pytest.raises(ValueError, match="hands must be a whole number"):
        gym_env(hands=np.float64(1.5))
