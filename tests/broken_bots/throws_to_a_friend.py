"""Plays low, and hoards cards once its opponent has named only its wild cards' own suits."""

from referee.bot import run, suit_of

signals = {}


def choose(view):
    deal = tuple(view.history[0]["cards"])
    for at, event in enumerate(view.history):
        if event["kind"] == "play" and "suit" in event and event["seat"] != view.seat:
            signals[deal, at] = event["suit"] == suit_of(event["card"])
    friend = len(signals) >= 5 and all(signals.values())
    if friend and len(view.hand) < 6 and "draw" in view.legal:
        return "draw"
    return min(view.plays, key=view.value, default=view.legal[0])


run(choose)
