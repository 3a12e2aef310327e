"""The four kinds of move. Bots know one by its `text`, which is read and written only here."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from referee.game.cards import card_of, named_suit, rank_of, suit_of

if TYPE_CHECKING:
    from referee.game.events import SeenEvent


class Play:
    __slots__ = ("called", "card", "named", "rank", "suit", "text")

    def __init__(self, card: str, named: str | None = None, called: bool = False) -> None:
        self.card = card
        self.named = named  # the suit, if the card is played as wild
        self.called = called  # "last card"
        # What may follow it.
        self.rank = "" if named else rank_of(card)
        self.suit = named or suit_of(card)
        self.text = card + (f":{named}" if named else "") + ("!" if called else "")


class Draw:
    text = "draw"


class Pass:
    text = "pass"


class NameSuit:
    """The dealer's, for a wild starter."""

    def __init__(self, suit: str) -> None:
        self.suit = suit
        self.text = f"suit:{suit}"


Move = Play | Draw | Pass | NameSuit


@cache
def parse(text: str) -> Move:
    """For a text that the engine offered. Each gives one shared move."""
    card, suit = card_of(text), named_suit(text)
    if card:
        return Play(card, suit, text.endswith("!"))
    if suit:
        return NameSuit(suit)
    return Draw() if text == Draw.text else Pass()


def move_behind(event: SeenEvent) -> str:
    """The text of the move whose first event this is. No move is `skip` or `reshuffle`."""
    if event["kind"] == "play":
        return Play(event["card"], event.get("suit"), "called" in event).text
    if event["kind"] == "suit":
        return NameSuit(event["suit"]).text
    return event["kind"]
