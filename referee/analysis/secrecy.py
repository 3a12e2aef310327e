"""What may be told while some deals are still to be played at another seating.

Only the latest round can have any: one that was cut short is never taken up again.
"""

from collections import defaultdict
from collections.abc import Sequence

from referee.analysis.stats.observations import whole_blocks
from referee.schedule.matches import MatchRecord
from referee.store.reader import Results
from referee.store.records import Summary


def seed_in_use(results: Results) -> bool:
    return not results.complete or results.plan.design.keeps_deals


def seatings_of(results: Results, match: MatchRecord) -> list[MatchRecord]:
    """The stored matches that played its deals, itself among them."""
    tables = [one for one in results.plan_of(match.round).tables if one.deals == match.deals]
    place = match.round, match.block
    return sorted(
        (one for one in results.matches_at(tables) if (one.round, one.block) == place),
        key=lambda one: one.id,
    )


def may_show(results: Results, match: MatchRecord) -> bool:
    """Its hands, to anyone."""
    plan = results.plan_of(match.round)
    if plan.design.keeps_deals:
        return False
    if match.round != results.round_in_play:
        return True
    return len(seatings_of(results, match)) == plan.matches_sharing(match.deals)


def played_out(results: Results, summaries: Sequence[Summary]) -> list[Summary]:
    """Of those that count, the ones whose deals no seating of this round has yet to play."""
    whole = {one.match.id for block in whole_blocks(results.plan, summaries) for one in block}
    now = results.round_in_play
    return [one for one in summaries if one.match.round != now or one.match.id in whole]


def quotable(results: Results, summaries: Sequence[Summary]) -> dict[int, set[int]]:
    """By entry, the matches in which what its bot wrote may be shown to its author.

    A bot that is kept running can write in one match what it saw in an earlier one.
    """
    over = {one.match.id for one in played_out(results, summaries)}
    seated = {one.match.id: one.match.entries for one in summaries}
    matches, knowing = defaultdict(set), set[int]()
    for match in results.counted(as_finished=True):
        if match not in over:
            knowing.update(seated[match])
        for entry in set(seated[match]) - knowing:
            matches[entry].add(match)
    return matches
