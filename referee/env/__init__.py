"""The game for reinforcement learning, and the way back from a trained policy to a bot.

    move = move_of(policy(encode(view), action_mask(view)), view)

That line needs only numpy. PettingZoo and Gymnasium are imported when their environment is made.
"""

from __future__ import annotations

from referee.env.extra import needing_extra

with needing_extra("referee.env"):
    from referee.env.actions import MOVES, action_mask, move_of
    from referee.env.observation import FIELDS, encode

__all__ = [
    "FIELDS",
    "MOVES",
    "action_mask",
    "aec_env",
    "encode",
    "gym_env",
    "move_of",
    "vector_env",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

    from referee.bot.seats import AnyBot
    from referee.env.all_seats import AllSeatsEnv
    from referee.env.one_seat import OneSeatEnv
    from referee.env.vector import BatchPolicy, ManyGamesEnv
    from referee.game.view import Value


def aec_env(
    preset: str = "classic",
    players: int | None = None,
    *,
    render_mode: str | None = None,
    **options: Any,
) -> AllSeatsEnv:
    """A PettingZoo environment with an agent in every seat. `options` override the preset.

    The table is the preset's smallest unless `players` is given.
    """
    with needing_extra("aec_env"):
        from referee.env.all_seats import AllSeatsEnv

    return AllSeatsEnv(preset, players, options, render_mode)


def gym_env(
    preset: str = "classic",
    opponents: Sequence[AnyBot] | None = None,
    *,
    params: Mapping[str, Value] | None = None,
    trust: bool = False,
    render_mode: str | None = None,
    **options: Any,
) -> OneSeatEnv:
    """A Gymnasium environment for seat 0. `options` override the preset.

    An opponent is a function or any reference, and `params` are for the functions. By default
    `sample:keeper` fills the preset's smallest table.

    A program that is not your own is sandboxed. `trust=True` adds these to your trusted list.
    """
    with needing_extra("gym_env"):
        from referee.env.one_seat import OneSeatEnv

    return OneSeatEnv(preset, opponents, params, options, render_mode, trust)


def vector_env(
    preset: str = "classic",
    num_envs: int = 1024,
    players: int | None = None,
    opponents: str | BatchPolicy = "sample:keeper",
    *,
    copy: bool = True,
    render_mode: None = None,
    **options: Any,
) -> ManyGamesEnv:
    """A Gymnasium `VectorEnv` of many games like `gym_env`'s. `options` override the preset.

    `opponents` is `sample:random`, `sample:dump`, `sample:keeper`, or a function from a batch of
    observations and masks to actions. With `copy=False`, each step writes over the last one's
    observations and masks.
    """
    if render_mode is not None:
        raise ValueError(f"vector_env draws nothing, so render_mode cannot be {render_mode!r}")
    with needing_extra("vector_env"):
        import numba  # noqa: F401  before the engine does, which would name the extra lab

        from referee.env.vector import ManyGamesEnv
    from referee.game.presets import resolve

    return ManyGamesEnv(resolve(preset, players, options), num_envs, opponents, copy)
