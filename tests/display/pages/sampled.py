"""A stored league in which each bot meets a sample of the others. It has no hands."""

from referee.bots.manifest import Bot
from tests.results.simulation import plan_for
from tests.simulated_rounds import begin, play, unplayed


def name(entry):
    return f"Zoë's team {entry:04}"


def sampled(path, entries, opponents, late=None):
    """Entry 0 is among the best. The `late` one has played at only two of its tables."""
    plan = plan_for(entries, 2, opponents=opponents, series=4, series_per_match=4)
    bots = [Bot(name(one), "sample", "keeper", ("bot",)) for one in plan.lineup]
    begin(path, plan, bots)
    if late is None:
        play(path)
    else:
        held = sorted({one.table for one in unplayed(path) if late in one.entries})[2:]
        play(path, [one for one in unplayed(path) if one.table not in held])
    return path
