"""How far a final has got, whose results are the final's, and what a late version scored."""

import dataclasses
from copy import copy
from typing import NamedTuple

from msgspec.structs import replace

from referee.results.findings import Findings, findings_of
from referee.results.findings.records import Side
from referee.results.standings import Standing
from referee.schedule.final_field import most_hands_of_final
from referee.schedule.plan import FinalState
from referee.store.reader import Results


class FinalProgress(NamedTuple):
    state: FinalState
    hands: int
    most_hands: int


class LateResult(NamedTuple):
    standing: Standing  # with the rank that its mean would have had in the final
    against_baselines: dict[int, Side | None]


def final_progress(results: Results) -> FinalProgress:
    """Before a final, its most hands are those that one would take."""
    plan = results.plan
    playing = [results.names[entry] for entry in plan.lineup | plan.late]
    foreseen = most_hands_of_final(plan.settings, playing)
    if not plan.final or plan.final_state == "none":
        return FinalProgress("none", 0, foreseen)
    # A final that an earlier release began has no total of its own.
    hands, most = results.hands_counted(), plan.final.most_hands or foreseen
    return FinalProgress(plan.final_state, hands, max(hands, most))


def with_final_result(results: Results) -> set[int]:
    """The entries whose latest version has played all that the final asks of it."""
    plan = results.plan
    if plan.final_state != "played":
        return set()
    seated = {entry for table in plan.tables for entry in table.entries}
    return (seated - plan.late.keys()) | _late_and_played(results)


def late_results(results: Results, findings: Findings) -> dict[int, LateResult]:
    """By entry, for the late versions that have played. Each has met only the final's field."""
    return {entry: _late_result(results, findings, entry) for entry in _late_and_played(results)}


def _late_and_played(results: Results) -> set[int]:
    plan, waiting = results.plan, results.tables_to_play
    seated, busy = set[int](), set[int]()
    for table in plan.late_tables:
        for entry, _ in table.seats & plan.late.items():
            (busy if table.number in waiting else seated).add(entry)
    return seated - busy


def _late_result(results: Results, findings: Findings, entry: int) -> LateResult:
    """It is read from the final as that would stand with this version in the place of its own."""
    plan, version = results.plan, results.plan.late[entry]
    tables = [table for table in plan.tables if entry not in table.entries]
    tables += [table for table in plan.late_tables if (entry, version) in table.seats]
    if settling := plan.settling:  # only the version that it replaced was in the play-off
        began = {other: had for other, had in settling.began_with.items() if other != entry}
        plan = replace(plan, settling=replace(settling, began_with=began))
    joined = copy(results)
    joined.plan = replace(plan, lineup=plan.lineup | {entry: version}, tables=tables)
    found = findings_of(joined)
    own, sign = found.league.by_entry[entry], plan.measure.sign
    others = [bot.mean for bot in findings.standings if bot.entry != entry]
    rank = 1 + sum(mean is not None and sign * mean > sign * (own.mean or 0) for mean in others)
    standing = dataclasses.replace(own, rank=rank, previous_rank=None, provisional=False)
    return LateResult(standing, found.against_baselines(entry))
