"""Steps a second with observations built, beside OpenSpiel's. Run it on a quiet machine:

    python tests/benchmarks/env.py [ROUNDS]

Every seat takes a random legal action, at a table of two and a table of five. A step is one seat's
action, and resets are included. Rounds are interleaved, and each figure is a median by CPU time.
"""

import sys
from random import Random
from statistics import median
from time import process_time

from open_spiel.python import rl_environment

from referee.env import aec_env

STEPS = 10_000


def ours(players, random):
    env = aec_env("classic", players, hands=1)
    env.reset(seed=0)
    while True:
        seen, _, over, _, _ = env.last()
        if over:
            env.reset()
            continue
        env.step(random.choice(seen["action_mask"].view(bool).nonzero()[0].tolist()))
        yield


def open_spiel(players, random):
    env = rl_environment.Environment("crazy_eights", players=players)
    env.seed(0)
    while True:
        step = env.reset()
        while not step.last():
            seen = step.observations
            step = env.step([random.choice(seen["legal_actions"][seen["current_player"]])])
            yield


def rate(steps):
    start = process_time()
    for _ in range(STEPS):
        next(steps)
    return STEPS / (process_time() - start)


def main(rounds):
    for players in (2, 5):
        sides = [side(players, Random(0)) for side in (ours, open_spiel)]
        rates = [[rate(steps) for steps in sides] for _ in range(rounds)]
        here, there = map(median, zip(*rates, strict=True))
        print(f"{players} seats: referee {here:,.0f}, OpenSpiel {there:,.0f}: {here / there:.2f}x")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5)
