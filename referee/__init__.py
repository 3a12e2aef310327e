"""A tournament runner for Crazy Eights bots. Only `bot`, `api` and `env` are public."""

__version__ = "0.4.0"
