"""The Gymnasium environment."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, SupportsIndex

import numpy as np
from gymnasium import Env
from gymnasium.spaces import Box, Discrete
from gymnasium.utils.seeding import np_random
from numpy.typing import NDArray

from referee.bot.seats import AnyBot, seat_for
from referee.env.actions import MOVES
from referee.env.episode import RENDERING, Episode, about, checked_render_mode
from referee.env.observation import HIGHEST
from referee.game.presets import resolve
from referee.game.rules import plain
from referee.game.view import Value

Observation = NDArray[np.float32]


class OneSeatEnv(Env[Observation, SupportsIndex]):
    """The learner has seat 0, which is no advantage: the first dealer is random."""

    metadata = RENDERING

    def __init__(
        self,
        preset: str,
        opponents: Sequence[AnyBot] | None,
        params: Mapping[str, Value] | None,
        options: Mapping[str, Any],
        render_mode: str | None = None,
        trust: bool = False,
    ) -> None:
        self.render_mode = checked_render_mode(render_mode)
        # Gymnasium would wait for the first reset, and an earlier copy would deal other cards.
        self._np_random, self._np_random_seed = np_random()
        if opponents is None:
            opponents = ["sample:keeper"] * (resolve(preset, None, {}).players - 1)
        if isinstance(opponents, str | os.PathLike) or callable(opponents):
            raise TypeError('opponents is a list with one for each seat, such as ["sample:keeper"]')
        rules = resolve(preset, len(opponents) + 1, options)
        seats = {seat: seat_for(bot, params, trust) for seat, bot in enumerate(opponents, 1)}
        self._episode = Episode(rules, seats)
        self.action_space = Discrete(len(MOVES))
        self.observation_space = Box(np.zeros_like(HIGHEST), HIGHEST)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        seed = plain(seed)
        super().reset(seed=seed)
        if seed is None:
            seed = int(self.np_random.integers(2**63))
        self._episode.begin(seed)
        return self._episode.observation(0), {"action_mask": self._episode.mask(0)}

    def step(self, action: SupportsIndex) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        episode = self._episode
        info = about(episode.act(action)) | {"action_mask": episode.mask(0)}
        return episode.observation(0), episode.take_rewards()[0], episode.asked is None, False, info

    def render(self) -> Any:
        return self._episode.text() if self.render_mode else None

    def close(self) -> None:
        self._episode.close()

    def action_masks(self) -> NDArray[np.bool_]:
        """The mask again, under the name by which maskable learners ask for it."""
        return self._episode.mask(0).astype(np.bool_)
