"""A table of some of a league's bots, ranked by the tables among them alone."""

from collections.abc import Sequence

from msgspec.structs import replace

from referee.errors import BadInput
from referee.store.reader import Results


def narrow(results: Results, only: Sequence[str], without: Sequence[str]) -> None:
    plan = results.plan
    named = {name: results.find_bot(name) for name in only}
    for name, entry in named.items():
        if entry not in plan.lineup:
            raise BadInput(f"--only: {name} does not play in round {plan.round}")
    field = plan.lineup.keys() - set(plan.design.ranked(plan.lineup))
    kept = field.union(named.values() or plan.lineup) - set(map(results.find_bot, without))
    tables = [table for table in plan.tables if kept.issuperset(table.entries)]
    if not tables:
        raise BadInput(f"no table of {plan.rules.players} was played among those bots alone")
    lineup = {entry: version for entry, version in plan.lineup.items() if entry in kept}
    results.plan = replace(plan, lineup=lineup, tables=tables, previous_ranks={}, settling=None)
