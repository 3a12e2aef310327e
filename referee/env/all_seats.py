"""The PettingZoo environment."""

from collections.abc import Mapping
from random import Random
from typing import Any, SupportsIndex

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete
from pettingzoo import AECEnv  # type: ignore[import-untyped]

from referee.env.actions import MOVES
from referee.env.episode import RENDERING, Episode, about, checked_render_mode
from referee.env.observation import HIGHEST
from referee.game.presets import resolve


class AllSeatsEnv(AECEnv):  # type: ignore[misc]
    """The agents are `player_0` and so on, by seat. An episode is a series."""

    def __init__(
        self,
        preset: str,
        players: int | None,
        options: Mapping[str, Any],
        render_mode: str | None = None,
    ) -> None:
        super().__init__()
        self.metadata = {"name": "crazy_eights_v0", "is_parallelizable": False, **RENDERING}
        self.render_mode = checked_render_mode(render_mode)
        rules = resolve(preset, players, options)
        self._seats = {f"player_{seat}": seat for seat in range(rules.players)}
        self._seeds = Random()
        self._episode = Episode(rules, {})
        self.agents: list[str] = []
        self.possible_agents = list(self._seats)
        self.action_spaces: dict[str, Any] = {agent: Discrete(len(MOVES)) for agent in self._seats}
        self.observation_spaces = {
            agent: Dict(
                observation=Box(np.zeros_like(HIGHEST), HIGHEST),
                action_mask=Box(0, 1, (len(MOVES),), np.int8),
            )
            for agent in self._seats
        }

    def observation_space(self, agent: str) -> Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        if seed is None:
            seed = self._seeds.getrandbits(63)
        else:
            self._seeds.seed(str(seed))
        self.agents = agents = self.possible_agents.copy()
        self.agent_selection = agents[self._episode.begin(seed)]
        self.rewards = dict.fromkeys(agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(agents, 0.0)
        self.terminations = dict.fromkeys(agents, False)
        self.truncations = dict.fromkeys(agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in agents}

    def observe(self, agent: str) -> dict[str, Any]:
        episode, seat = self._episode, self._seats[agent]
        return {"observation": episode.observation(seat), "action_mask": episode.mask(seat)}

    def render(self) -> str | None:
        return self._episode.text() if self.render_mode else None

    def close(self) -> None:
        """There is nothing to release, but PettingZoo wants this wherever there is `render`."""

    def step(self, action: SupportsIndex | None) -> None:
        episode = self._episode
        if not self.agents:
            raise RuntimeError("no episode is in play: call reset()")
        agent = self.agent_selection
        if self.terminations[agent]:
            self._was_dead_step(action)
            return
        if action is None:
            raise ValueError(f"{agent} has a move to make, so its action cannot be None")
        self.infos[agent] = about(episode.act(action))
        self._cumulative_rewards[agent] = 0.0
        rewards = episode.take_rewards()
        if any(rewards) or any(self.rewards.values()):  # seldom: only around the end of a hand
            self.rewards = dict(zip(self.agents, rewards, strict=True))
            self._accumulate_rewards()
        if episode.asked is None:
            self.terminations = dict.fromkeys(self.agents, True)
        else:
            self.agent_selection = self.agents[episode.asked]
