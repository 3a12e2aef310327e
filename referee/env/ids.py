"""Importing this registers the game with Gymnasium.

It is apart from `referee.env`, which a bot imports and which must not load Gymnasium.
"""

from referee.env.extra import needing_extra

with needing_extra("referee.env.ids"):
    from gymnasium import register

register(
    "CrazyEights-v0", entry_point="referee.env:gym_env", vector_entry_point="referee.env:vector_env"
)
