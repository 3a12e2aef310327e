"""Series that real bots played, from which leagues of any size can be drawn.

`python -m tests.results.real_series` plays them again, in about a minute.
"""

import gzip
import json
from functools import cache
from itertools import combinations_with_replacement
from pathlib import Path

from referee.bot.game import LIMITS
from referee.bot.samples import load_sample
from referee.bot.view import Memory, View
from referee.game.faults import Fault
from referee.game.match import Ask, Deals, Match
from referee.game.presets import resolve
from referee.game.view import with_params

POOL = Path(__file__).parent.parent / "fixtures" / "real_series.json.gz"


def sometimes(chance, choose, otherwise="sample:keeper"):
    usual, params = load_sample(otherwise)
    return lambda view: (choose if view.random.random() < chance else usual)(view), params


def any_move(view):
    return view.random.choice(view.legal)


def any_play(view):
    return view.random.choice(view.plays or view.legal)


def draws(view):
    return "draw" if "draw" in view.legal else view.legal[0]


BOTS = {
    "tracker": load_sample("sample:tracker"),
    "keeper": load_sample("sample:keeper"),
    "dump": load_sample("sample:dump"),
    "random": load_sample("sample:random"),
    "faults": sometimes(0.03, lambda _: Fault("illegal", "not a move")),
    "draws": (draws, ()),
    "spends wilds": load_sample("sample:tracker@spend_wild=5"),
    "by rank": load_sample("sample:keeper@suit_weight=0"),
    "careless": sometimes(0.3, any_play),
    "erratic": sometimes(0.15, any_move),
    "hesitant": sometimes(0.05, draws, "sample:dump"),
    "first": (lambda view: (view.plays or view.legal)[0], ()),
}
SIZES = {2: (12, 16), 4: (6, 4)}  # by seats: how many of the bots, and the series at each table


def play(kinds, series):
    """One series in every seating: for each, the totals and faults in the order of `kinds`."""
    bots, size, seatings = [*BOTS.values()], len(kinds), []
    for turn in range(size):
        order = [(seat + turn) % size for seat in range(size)]
        seated = [bots[kinds[place]] for place in order]
        deals = Deals(f"{kinds}/{series}", {0: "pool"}, f"bot/{turn}")
        match = Match(resolve("classic", size), LIMITS, deals)
        memories = [Memory(with_params(match.hello(s), bot[1])) for s, bot in enumerate(seated)]
        for step in match.steps():
            if isinstance(step, Ask):
                match.answer(seated[step.seat][0](View(memories[step.seat], match.turn(0))))
        (one,) = match.totals
        seats = [order.index(place) for place in range(size)]
        seatings.append([[one.totals[s] for s in seats], [one.faults[s] for s in seats]])
    return seatings


@cache
def pool(size):
    """The series of every table, by its kinds of bot in rising order."""
    tables = json.loads(gzip.decompress(POOL.read_bytes()))
    return {tuple(kinds): series for kinds, series in tables if len(kinds) == size}


if __name__ == "__main__":
    played = [
        (kinds, [play(kinds, number) for number in range(series)])
        for size, (count, series) in SIZES.items()
        for kinds in combinations_with_replacement(range(count), size)
    ]
    POOL.write_bytes(gzip.compress(json.dumps(played, separators=(",", ":")).encode(), mtime=0))
