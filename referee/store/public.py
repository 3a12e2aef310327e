"""What anyone may see of a run, and a results file that holds only that.

Each record is made anew from the fields named here, so one that is added later stays private.
"""

import sqlite3
from pathlib import Path

from referee.bots.manifest import Bot, Excluded
from referee.bots.versions.fingerprints import Version
from referee.errors import BadInput
from referee.game.faults import Fault
from referee.host.sandbox import Sandbox
from referee.schedule.plan import Plan
from referee.store import files, schema
from referee.store.reader import Results
from referee.store.records import PlayedMatch
from referee.store.round_rows import put_played_round
from referee.store.writer import put_play

WITHHELD = "details withheld"
_PLAN = ["name", "seed", "rules", "limits", "series", "series_per_match", "duplicate", "max_tables"]
_PLAN += ["pin", "design", "lineup", "tables", "fixtures", "round", "first_match", "changed"]
_PLAN += ["since", "tables_made", "torn", "previous_ranks", "settling", "sequential", "opponents"]
_PLAN += ["extra_tables", "provisional", "about", "baselines"]


def public_fault(fault: Fault) -> Fault:
    """Even its detail and advice may quote the bot."""
    return Fault(fault.kind, WITHHELD, legal=fault.legal, used_ms=fault.used_ms)


def public_refusals(refused: list[Excluded]) -> list[Excluded]:
    return [Excluded(one.bot, WITHHELD) for one in refused]


def write_copy(results: Results, path: Path) -> None:
    """Into a new file, since the free pages of a cleaned one would keep what was deleted."""
    if results.plan.design.keeps_deals:
        raise BadInput(
            f"{results.path}: the deals of a gauntlet stay in use, so it has no public copy"
        )
    if number := min(results.rounds_in_play, default=0):
        raise BadInput(
            f"{results.path}: round {number} is unfinished, and its seed would give away the cards "
            "still to be dealt. Wait until it is over or, if it was interrupted, finish it with "
            "`referee resume`."
        )

    def fill(database: sqlite3.Connection) -> None:
        schema.put_versions(database, map(_public_version, results.versions.values()))
        for summary in results.summaries(results.match_ids(as_finished=True)):
            match = summary.match
            faults = [f._replace(fault=public_fault(f.fault)) for f in results.faults(match.id)]
            schema.put_seatings(database, [match])
            put_play(database, PlayedMatch(summary, results.hands(match.id), faults, []))
        # Every seating is in the copy by now, so a fixture that lacks one was dropped.
        for one in results.rounds.values():
            plan = public_plan(results.plan_of(one.number))
            put_played_round(database, plan, one, latest=False)

    files.check_unused(path)
    files.make_folder_for(path)
    with files.sole_writer(path):
        files.create(path, fill)


def public_plan(plan: Plan) -> Plan:
    return Plan(
        **{name: getattr(plan, name) for name in _PLAN},
        sandbox=plan.sandbox and Sandbox(),
        excluded=public_refusals(plan.excluded),
        turned_away=public_refusals(plan.turned_away),
        public=True,
    )


def _public_version(version: Version) -> Version:
    return Version(version.entry, version.number, Bot(version.bot.name, version.bot.kind, "", ()))
