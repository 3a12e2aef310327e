"""A standing is provisional until the entry's version has played at half of its tables.

A rival's upload takes tables away, so each round notes who was still provisional when it opened,
and nobody else can become so.
"""

from collections import Counter

from referee.schedule.next_round import progress_of
from referee.schedule.plan import Plan
from referee.store.reader import Results


def is_provisional(plan: Plan, entry: int, played: int, due: int) -> bool:
    """`played` is how many of its `due` tables have a result."""
    short = 2 * played < due or not plan.tables
    return short and (plan.provisional is None or entry in plan.provisional)


def provisional_on_opening(plan: Plan, results: Results) -> list[int] | None:
    """For `plan`, which is to follow the latest round of `results`. None means everybody."""
    if plan.since == plan.round:
        return None
    last, waiting = results.plan, results.tables_to_play
    noted = set(last.lineup if last.provisional is None else last.provisional)
    theirs = [table for table in last.tables if not noted.isdisjoint(table.entries)]
    unfinished = [table for table in theirs if table.number in waiting]
    progress = progress_of(unfinished, results.matches_at(unfinished), mixed=True)
    due = Counter(entry for table in theirs for entry in table.entries)
    unplayed = Counter(e for t in unfinished if not progress[t.number].series for e in t.entries)
    still = {e for e in noted if is_provisional(last, e, due[e] - unplayed[e], due[e])}
    return [e for e, version in plan.lineup.items() if e in still or last.lineup.get(e) != version]
