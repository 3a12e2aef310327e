"""Who takes the places of a final. Baselines and late entries take none, so the others move up."""

from itertools import groupby
from typing import NamedTuple

from referee.results.standings import League, Standing


class Prize(NamedTuple):
    place: int  # among those who may take one, so it can be better than their rank
    bots: list[Standing]  # more than one if it is shared
    next_best: Standing | None
    challengers: list[Standing]  # those placed lower who are not surely behind


def prizes_of(league: League) -> list[Prize]:
    """The winner's comes first. There are none until a final has been played."""
    plan = league.plan
    if not (plan.final and plan.final_state == "played"):
        return []
    eligible = [
        bot
        for bot in league.standings
        if bot.mean is not None and not bot.baseline and bot.entry not in plan.late
    ]
    prizes, place = [], 1
    for _, level in groupby(eligible, key=lambda bot: bot.rank):
        if place > plan.final.places:
            break
        bots = list(level)
        below = eligible[place - 1 + len(bots) :]
        challengers = [bot for bot in below if (bots[0].entry, bot.entry) not in league.apart]
        prizes.append(Prize(place, bots, below[0] if below else None, challengers))
        place += len(bots)
    return prizes
