"""The standings as a run went on."""

from typing import NamedTuple

from referee.results.standings import Tally
from referee.store.reader import Results

_TABLES_FITTED = 250_000  # each moment of an estimate is a whole fit, so a large league has fewer


class MeansSoFar(NamedTuple):
    hands: int
    means: dict[int, float | None]  # by entry; None until it has a whole observation


def history(results: Results, most: int) -> list[MeansSoFar]:
    """At evenly spaced matches, in the order in which they finished, ending with the last."""
    tally, matches = Tally(results.plan, results.names), results.counted(as_finished=True)
    if results.plan.estimates:
        most = min(most, max(2, _TABLES_FITTED // len(results.plan.tables)))
    stops = {-(-len(matches) * step // most) for step in range(1, most + 1)}
    moments = []
    for summary in results.summaries(matches):
        tally.add(summary)
        if tally.matches in stops:
            moments.append(
                MeansSoFar(tally.hands, {bot.entry: tally.mean_of(bot.entry) for bot in tally.bots})
            )
    return moments
