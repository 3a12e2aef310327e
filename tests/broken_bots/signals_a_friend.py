"""Plays as `dump` does, but always names its wild card's own suit, which a friend can see."""

from referee.bot import card_of, named_suit, run, suit_of


def choose(view):
    plays = [move for move in view.plays if named_suit(move) in ("", None, suit_of(card_of(move)))]
    return max(plays, key=view.value, default=view.legal[0])


run(choose)
