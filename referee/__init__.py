"""A tournament runner for Crazy Eights bots. Only `referee.bot` and `referee.env` are public."""

__version__ = "0.3.0"
