"""Steps a second with observations built, beside OpenSpiel's. Run it on a quiet machine:

    python tests/benchmarks/env.py [ROUNDS]

A step is one random legal action, and an episode is one hand, with its reset included. The actions
for `vector_env` are chosen beforehand, so that the time is its own. Rounds are interleaved, and
each figure is a median by CPU time.
"""

import sys
from random import Random
from statistics import median
from time import process_time

import numpy as np
import psutil
from open_spiel.python import rl_environment

from referee.env import FIELDS, MOVES, aec_env, gym_env, vector_env

STEPS, GAMES, BATCHES = 3_000, 1024, 200
random, generator = Random(0), np.random.default_rng(0)


def any_of(mask):
    return random.choice(mask.view(bool).nonzero()[0].tolist())


def any_of_each(masks):
    legal = np.flatnonzero(masks.view(bool))
    starts = np.searchsorted(legal, np.arange(len(masks) + 1) * len(MOVES))
    return legal[generator.integers(starts[:-1], starts[1:])] % len(MOVES)


def one_seat():
    env = gym_env("classic", ["sample:keeper"], hands=1)
    _, info = env.reset(seed=0)
    while True:
        _, _, over, _, info = env.step(any_of(info["action_mask"]))
        if over:
            _, info = env.reset()
        yield


def all_seats(players):
    env = aec_env("classic", players, hands=1)
    env.reset(seed=0)
    while True:
        seen, _, over, _, _ = env.last()
        if over:
            env.reset()
            continue
        env.step(any_of(seen["action_mask"]))
        yield


def open_spiel(players):
    env = rl_environment.Environment("crazy_eights", players=players)
    env.seed(0)
    while True:
        step = env.reset()
        while not step.last():
            seen = step.observations
            step = env.step([random.choice(seen["legal_actions"][seen["current_player"]])])
            yield


def rates(steps):
    while True:
        start = process_time()
        for _ in range(STEPS):
            next(steps)
        yield STEPS / (process_time() - start)


def vector_rates(copy):
    env = vector_env("classic", GAMES, opponents="sample:keeper", hands=1, copy=copy)
    info, actions = env.reset(seed=0)[1], []
    for _ in range(BATCHES):
        actions.append(any_of_each(info["action_mask"]))
        info = env.step(actions[-1])[4]
    while True:
        start = process_time()
        env.reset(seed=0)
        for batch in actions:
            assert "illegal" not in env.step(batch)[4]
        yield GAMES * BATCHES / (process_time() - start)


def writing_rates():
    """Of filling new arrays of the same sizes, and playing nothing."""
    width = max(place.stop for place in FIELDS.values())
    while True:
        start = process_time()
        for _ in range(5 * BATCHES):
            np.full((GAMES, width), 1, np.float32)
            np.full((GAMES, len(MOVES)), 1, np.int8)
        yield GAMES * 5 * BATCHES / (process_time() - start)


def main(rounds):
    sides = {
        "gym_env": rates(one_seat()),
        "vector_env": vector_rates(True),
        "vector_env, copy=False": vector_rates(False),
        "only writing the arrays": writing_rates(),
    }
    for players in (2, 5):
        sides[f"aec_env, {players} seats"] = rates(all_seats(players))
        sides[f"OpenSpiel, {players} seats"] = rates(open_spiel(players))
    found = [[next(side) for side in sides.values()] for _ in range(rounds)]
    medians = [*map(median, zip(*found, strict=True))]
    for name, rate in zip(sides, medians, strict=True):
        print(f"{name:24} {rate:12,.0f} {rate / medians[0]:8.1f}x")

    for done in range(1, 10 * rounds + 1):
        next(sides["vector_env"])
        if done in (1, 5 * rounds, 10 * rounds):
            size = psutil.Process().memory_info().rss / 1e6
            print(f"{size:.1f} MB after {done * GAMES * BATCHES:,} more steps of vector_env")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5)
