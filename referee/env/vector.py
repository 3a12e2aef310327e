"""The Gymnasium vector environment."""

from collections.abc import Callable
from operator import index
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from referee.arrays.batch import Batch
from referee.arrays.opponents import CALLER, SAMPLES
from referee.env.actions import MOVES
from referee.env.observation import HIGHEST
from referee.game.rules import Rules

Array = NDArray[Any]
BatchPolicy = Callable[[NDArray[np.float32], NDArray[np.int8]], ArrayLike]


class ManyGamesEnv(VectorEnv[Array, ArrayLike, Array]):
    """The learner has seat 0 in each game. An episode that ends is reset in the same step."""

    metadata = {"autoreset_mode": AutoresetMode.SAME_STEP, "render_modes": []}  # noqa: RUF012

    def __init__(
        self, rules: Rules, num_envs: int, opponents: str | BatchPolicy, copy: bool
    ) -> None:
        self.num_envs = index(num_envs)
        if self.num_envs < 1:
            raise ValueError(f"num_envs must be at least 1, not {num_envs}")
        if callable(opponents):
            self._policy, opponent = opponents, CALLER
        elif isinstance(opponents, str) and opponents.strip().lower() in SAMPLES:
            opponent = SAMPLES[opponents.strip().lower()]
        else:
            raise ValueError(
                f"opponents must be one of {', '.join(SAMPLES)}, or a function from observations "
                f"and masks to actions, not {opponents!r}; gym_env takes any bot"
            )
        self._batch = Batch(rules, self.num_envs, opponent, reuse=not copy)
        self._in_play = False
        self._no_actions = np.broadcast_to(np.int8(0), self._batch.masks.shape)
        self.single_action_space = Discrete(len(MOVES))
        self.single_observation_space = Box(np.zeros_like(HIGHEST), HIGHEST)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        if options and "reset_mask" in options:
            raise ValueError("reset_mask is not supported: an episode that ends resets itself")
        super().reset(seed=None if seed is None else index(seed))
        self._in_play = False
        self._batch.begin(self.np_random.integers(2**63, size=self.num_envs))
        self._play_opponents()
        return self._batch.observations, self._info()

    def step(self, actions: ArrayLike) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        if not self._in_play:
            raise RuntimeError("no episode is in play: call reset()")
        batch, checked = self._batch, _checked(actions, self.num_envs, "step takes")
        self._in_play = False  # until the opponents have answered, which may raise
        batch.act(checked)
        self._play_opponents()
        rewards, ended, illegal = batch.results()
        info = self._info() | _about(illegal)
        if ended.any():
            info |= self._endings(ended, illegal)
        return batch.observations, rewards, ended, np.zeros_like(ended), info

    def _play_opponents(self) -> None:
        while asked := self._batch.asked():
            seen, masks = (rows.copy() for rows in asked)
            actions = _checked(self._policy(seen, masks), len(seen), "opponents must return")
            legal = asked[1][np.arange(len(seen)), actions]
            if not legal.all():
                row = legal.argmin()
                raise ValueError(
                    f"opponents chose action {actions[row]} ({MOVES[actions[row]]}) in row {row}, "
                    "which its mask does not allow"
                )
            self._batch.answer(actions)
        self._in_play = True

    def _info(self) -> dict[str, Any]:
        everywhere = np.ones(self.num_envs, np.bool_)
        return {"action_mask": self._batch.masks, "_action_mask": everywhere}

    def _endings(self, ended: Array, illegal: Array) -> dict[str, Any]:
        batch = self._batch
        final = np.empty(self.num_envs, object)
        final[ended] = np.fromiter(batch.final(ended), object)
        last = {"action_mask": self._no_actions, "_action_mask": ended.copy()} | _about(
            illegal & ended
        )
        return {
            "final_obs": final,
            "_final_obs": ended.copy(),
            "final_info": last,
            "_final_info": ended.copy(),
        }


def _about(illegal: Array) -> dict[str, Any]:
    return {"illegal": illegal, "_illegal": illegal.copy()} if illegal.any() else {}


def _checked(given: ArrayLike, count: int, who: str) -> NDArray[np.int64]:
    """Compiled code checks no index, so nothing reaches it but through here."""
    actions = np.asarray(given)
    if actions.shape != (count,) or actions.dtype.kind not in "iu":
        raise ValueError(
            f"{who} {count:,} whole numbers, one for each game, "
            f"not an array of {actions.dtype} with the shape {actions.shape}"
        )
    for action in (actions.min(), actions.max()):
        if not 0 <= action < len(MOVES):
            raise ValueError(f"an action is from 0 to {len(MOVES) - 1}, not {action}")
    return actions.astype(np.int64)
