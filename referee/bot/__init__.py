"""Write a bot as one function. This module, `referee.api` and `referee.env` are public.

    from referee.bot import run

    run(lambda view: view.legal[0])

A bot starts afresh for every match, so whatever a simple one does not use is imported on demand.
"""

from referee.bot.loop import run
from referee.bot.view import View
from referee.game.cards import RANKS, SUITS, card_of, named_suit, rank_of, suit_of

__all__ = [
    "RANKS",
    "SUITS",
    "Game",
    "View",
    "card_of",
    "named_suit",
    "play_series",
    "rank_of",
    "run",
    "suit_of",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from referee.bot.game import Game
    from referee.bot.practice import play_series
else:

    def __getattr__(name: str) -> object:
        if name == "play_series":
            from referee.bot.practice import play_series

            return play_series
        if name == "Game":
            from referee.bot.game import Game

            return Game
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
