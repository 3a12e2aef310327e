"""The standings as a run went on."""

from typing import NamedTuple

from referee.results.reader import Results
from referee.results.standings import Tally


class Moment(NamedTuple):
    hands: int
    means: list[float | None]  # by place in the plan; None until a bot has played


def history(results: Results, most: int) -> list[Moment]:
    """At evenly spaced matches, in the order in which they finished, ending with the last."""
    tally = Tally(results.plan)
    stops = {-(-results.stored * step // most) for step in range(1, most + 1)}
    moments = []
    for summary in results.summaries(as_finished=True):
        tally.add(summary)
        if tally.matches in stops:
            moments.append(Moment(tally.hands, [bot.mean for bot in tally.bots]))
    return moments
