"""`vector_env` and `gym_env`'s episode play random rules with the same cards, and must agree."""

import copy
import pickle
import random
import subprocess
import sys
from collections import Counter, deque
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.seeding import np_random

from referee.arrays import opponents
from referee.arrays.chance import below
from referee.arrays.observations import OBSERVATION
from referee.bot import Game
from referee.bot.seats import seat_for
from referee.env import FIELDS, MOVES, action_mask, encode, vector_env
from referee.env.episode import Episode
from referee.env.vector import ManyGamesEnv
from referee.game import series
from referee.game.hand import Hand
from sample_bots.random.bot import choose as random_sample
from tests.arrays.test_exact import random_rules


@pytest.mark.slow
def test_gymnasiums_statistics_count_each_episodes_steps():
    env = gymnasium.wrappers.vector.RecordEpisodeStatistics(vector_env(num_envs=4))
    steps, (_, info) = np.zeros(4, int), env.reset(seed=1)
    while env.episode_count < 20:
        *_, ended, _, info = env.step(info["action_mask"].argmax(axis=1))
        steps += 1
        if ended.any():
            assert info["episode"]["l"][ended].tolist() == steps[ended].tolist()
        steps[ended] = 0


def first_legal(_, masks):
    return masks.argmax(axis=1)


def last_legal(_, masks):
    return len(MOVES) - 1 - masks[:, ::-1].argmax(axis=1)


class ForeseenCards:
    """In place of a `Chance`, shuffles into the order in which the array engine will draw.

    That engine uses a random number for each card as it is drawn, so a shuffle first goes back
    to the generator's state after the last card that really was.
    """

    def __init__(self, seed):
        self.random = int(np_random(seed)[0].integers(2**63, size=1)[0])
        self.hand, self.states = None, []

    def below(self, limit):
        self._rewind()
        return self._below(limit)

    def deal(self, rules, dealer, _):
        self._rewind()
        self.deck = self._drawn(rules.deck, rules.players * rules.hand_size, rules.buried_ranks)
        self.hand = Hand(rules, dealer, self)
        return self.hand

    def shuffled(self, cards):
        deck, self.deck = self.deck, None
        self._rewind(bool(deck))
        return deck or self._drawn(cards)[::-1]

    def _rewind(self, dealing=False):
        if self.states and not dealing:
            self.random, self.states = self.states[-1 - len(self.hand.stock)], []

    def _below(self, limit):
        number = below(self, limit)
        self.random %= 2**64
        return number

    def _drawn(self, cards, starter_at=None, buried=()):
        stock, order, self.states = list(cards), [], [self.random]
        while stock:
            place = self._below(len(stock))
            stock[place], stock[-1] = stock[-1], stock[place]
            if len(order) != starter_at or stock[-1][0] not in buried:
                order.append(stock.pop())
                self.states.append(self.random)
        return order


def play_both(rng, opponent, monkeypatch, met):
    rules = random_rules(rng)
    while rules.max_moves == 1 or rules.hand_size == 1 == rules.hands:  # seat 0 may never choose
        rules = random_rules(rng)
    seed, asked = rng.randrange(2**32), deque()

    def in_batch(seen, masks):
        asked.append((seen[0], masks[0], rng.choice(masks[0].nonzero()[0])))
        return [asked[-1][2]]

    def alone(view):
        seen, mask, action = asked.popleft()
        assert_same(seen, mask, encode(view), action_mask(view))
        return MOVES[action]

    def assert_same(seen, mask, true_seen, true_mask):
        assert [n for n, at in FIELDS.items() if (seen[at] != true_seen[at]).any()] == [], rules
        assert np.array_equal(mask, true_mask), rules

    env = ManyGamesEnv(rules, 1, opponent or in_batch, copy=True)
    seen, info = env.reset(seed=seed)
    cards = ForeseenCards(seed)
    monkeypatch.setattr(series, "Seeded", lambda *_: cards)
    monkeypatch.setattr(series, "Hand", cards.deal)
    episode = Episode(
        rules, {s: seat_for(opponent or alone, None) for s in range(1, rules.players)}
    )
    episode.begin(0)
    for _ in range(20):
        mask = info["action_mask"][0]
        assert_same(seen[0], mask, episode.observation(0), episode.mask(0))
        met.update(name for name, at in FIELDS.items() if seen[0, at].any())
        action = rng.choice((mask == (rng.random() > 0.05)).nonzero()[0])
        seen, rewards, ended, cut_short, info = env.step([action])
        assert episode.act(action) == ("illegal" not in info), rules
        assert rewards[0] == episode.take_rewards()[0], rules
        assert (ended[0], cut_short[0]) == (episode.asked is None, False), rules
        met.update(info.keys())
        if ended[0]:
            last = info["final_obs"][0], info["final_info"]["action_mask"][0]
            assert_same(*last, episode.observation(0), episode.mask(0))
            episode.begin(0)
    assert not asked


@pytest.mark.parametrize("opponent", [None, "sample:keeper", "sample:dump"])
@pytest.mark.parametrize("tables", [12, pytest.param(120, marks=pytest.mark.slow)])
def test_it_plays_as_gym_env_does(opponent, tables, monkeypatch):
    rng, met = random.Random(f"{opponent}{tables}"), Counter()
    for _ in range(tables):
        play_both(rng, opponent, monkeypatch, met)
    assert {*met} >= {*FIELDS, "illegal", "final_obs"}
    assert [*OBSERVATION.names] == [*FIELDS]


def test_the_random_opponent_draws_from_the_samples_moves(monkeypatch):
    rng, naming, calling = random.Random(0), 0, 0
    for seed in range(40):
        game = Game.new("last-card", 2, seed=seed, hand_size=3, wild="A", ranks="A2345")
        while game.legal:
            view = game.view()
            if len(view.legal) > 1:
                view._memory.random = SimpleNamespace(choice=list)
                wanted, legal = random_sample(view), [*map(MOVES.index, view.legal)]
                at = SimpleNamespace(naming="suit:C" in view.legal, seat=0, counts=[len(view.hand)])
                rules = SimpleNamespace(**view.rules)
                for place, move in enumerate(wanted):
                    picks = {len(wanted): place}
                    monkeypatch.setattr(opponents, "below", lambda _, n, picks=picks: picks[n])
                    chosen = opponents.sample_move(opponents.RANDOM, at, rules, legal, len(legal))
                    assert MOVES[chosen] == move
                naming, calling = naming + at.naming, calling + ("!" in wanted[0])
            game.play(rng.choice(view.legal))
    assert naming
    assert calling


def trace(env, steps=30, seed=1):
    seen, info = env.reset(seed=seed)
    found = [seen.copy()]
    for _ in range(steps):
        seen, rewards, ended, _, info = env.step(first_legal(seen, info["action_mask"]))
        assert info["action_mask"].any(axis=1).all()
        finals = info.get("final_obs", [None] * len(seen))
        for final, before, over in zip(finals, found[-1], ended, strict=True):
            assert np.array_equal(final, before[: seen.shape[1]]) if over else final is None
        found.append(np.column_stack([seen, rewards]))
    return np.hstack(found)


@pytest.mark.parametrize("opponent", ["sample:random", last_legal])
def test_a_seed_repeats_and_each_game_keeps_to_its_row(opponent):
    env = vector_env("switch", 16, 3, opponent, hands=1)
    played = trace(env)
    assert len(np.unique(played, axis=0)) == 16
    assert np.array_equal(trace(env), played)
    assert not np.array_equal(trace(env, seed=2), played)
    assert np.array_equal(
        trace(vector_env("switch", 3, 3, opponent, hands=1, copy=False)), played[:3]
    )


def test_arrays_are_new_unless_it_is_told_not_to_copy():
    for copying in (True, False):
        env = vector_env(num_envs=4, copy=copying)
        seen, info = env.reset(seed=0)
        later, *_, later_info = env.step(first_legal(seen, info["action_mask"]))
        assert np.shares_memory(seen, later) != copying
        assert np.shares_memory(info["action_mask"], later_info["action_mask"]) != copying


def test_a_copy_plays_as_the_original_does():
    env = vector_env(num_envs=4)
    actions = first_legal(None, env.reset(seed=0)[1]["action_mask"])
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    seen = env.step(actions)[0]
    for twin in twins:
        assert np.array_equal(twin.step(actions)[0], seen)


def test_gymnasium_makes_it_and_can_wrap_it():
    env = gymnasium.make_vec("referee.env.ids:CrazyEights-v0", np.int64(8), hands=np.int64(1))
    assert isinstance(env, ManyGamesEnv)
    assert env.metadata["autoreset_mode"] == gymnasium.vector.AutoresetMode.SAME_STEP
    env = gymnasium.wrappers.vector.DictInfoToList(env)
    seen, infos = env.reset(seed=np.int64(0))
    while not any("final_obs" in info for info in infos):
        seen, _, ended, _, infos = env.step([info["action_mask"].argmax() for info in infos])
        assert seen in env.observation_space
    assert ["final_obs" in info for info in infos] == ended.tolist()


def test_bad_input_is_explained_and_changes_nothing():
    for given, message in [
        ({"opponents": "sample:tracker"}, "sample:keeper, or a function"),
        ({"opponents": ["sample:keeper"]}, "gym_env takes any bot"),
        ({"num_envs": 0}, "at least 1"),
        ({"players": 9}, "2 to 5 players"),
    ]:
        with pytest.raises(ValueError, match=message):
            vector_env(**given)
    env = vector_env(num_envs=2)
    with pytest.raises(RuntimeError, match="call reset"):
        env.step([0, 0])
    masks = env.reset(seed=0)[1]["action_mask"]
    for actions in ([0], [[0, 0]], [0.0, 1.0], None, [0, 606], [-1, 0]):
        with pytest.raises(ValueError, match=r"2 whole numbers|from 0 to 605"):
            env.step(actions)
    assert "illegal" not in env.step(masks.argmax(axis=1))[4]


def test_an_opponents_illegal_action_is_an_error():
    env = vector_env(opponents=lambda _, masks: masks.argmin(axis=1))
    with pytest.raises(ValueError, match="its mask does not allow"):
        env.reset(seed=0)
    with pytest.raises(RuntimeError, match="call reset"):
        env.step(np.zeros(1024, int))


def test_rules_that_leave_no_choice_are_refused():
    with pytest.raises(ValueError, match="no learner had a choice"):
        vector_env(hand_size=1, wild="", voluntary_draw="never", max_moves=1).reset()


def test_gym_env_does_without_numba():
    code = "import sys, referee.env.ids as _, referee.env as e; e.gym_env().reset()"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'numba' not in sys.modules"], check=True)
