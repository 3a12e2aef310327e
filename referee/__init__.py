"""A tournament runner for Crazy Eights bots. Only `referee.bot` is public."""

__version__ = "0.2.0"
