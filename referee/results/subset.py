"""A table of some of a league's bots, ranked as if they alone had entered."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from math import comb

from msgspec.structs import replace

from referee.errors import BadInput
from referee.schedule.designs import RoundRobin
from referee.schedule.plan import Plan
from referee.store.reader import Results


class _Among(RoundRobin, frozen=True, tag="among"):
    """Ranks only some entries. The others' tables still show how good those are."""

    entries: frozenset[int]

    def ranked(self, lineup: Iterable[int]) -> list[int]:
        return [entry for entry in lineup if entry in self.entries]


def narrow(results: Results, only: Sequence[str], without: Sequence[str]) -> None:
    plan = results.plan
    named = {name: results.find_bot(name) for name in only}
    for name, entry in named.items():
        if entry not in plan.lineup:
            raise BadInput(f"--only: {name} does not play in round {plan.round}")
    field = plan.lineup.keys() - set(plan.design.ranked(plan.lineup))
    barred = set(map(results.find_bot, without))
    kept = field.union(named.values() or plan.lineup) - barred
    plan = replace(plan, previous_ranks={}, settling=None, final=None)
    alone = _at_tables_of(plan, kept)
    if plan.estimates and len(alone.tables) < comb(len(kept), plan.rules.players):
        results.plan = _estimated(plan, kept, barred)
    elif alone.tables:
        results.plan = alone
    else:
        raise BadInput(f"no table of {plan.rules.players} was played among those bots alone")


def take_out(results: Results, names: Collection[str]) -> None:
    """For frozen standings, which an entry leaves at once if it is taken out."""
    plan = results.plan
    if not names or not isinstance(plan.design, RoundRobin):
        return
    kept = {entry for entry in plan.lineup if results.names[entry] not in names}
    if len(kept) < len(plan.lineup):
        plan = replace(_at_tables_of(plan, kept), settling=None)
    results.plan = replace(
        plan,
        out=sorted({*plan.out, *names}),
        excluded=[one for one in plan.excluded if one.bot not in names],
        turned_away=[one for one in plan.turned_away if one.bot not in names],
    )


def _estimated(plan: Plan, kept: set[int], barred: set[int]) -> Plan:
    """A barred bot may have thrown its games, so its tables go, unless they are needed."""
    rest = _at_tables_of(plan, plan.lineup.keys() - barred)
    had, has = (Counter(e for table in one.tables for e in table.entries) for one in (plan, rest))
    enough = all(2 * has[entry] >= had[entry] for entry in kept)
    settings = replace(plan.settings, design=_Among(frozenset(kept)))
    return replace(rest if enough else plan, settings=settings)


def _at_tables_of(plan: Plan, kept: set[int]) -> Plan:
    tables = [table for table in plan.tables if kept.issuperset(table.entries)]
    lineup = {entry: version for entry, version in plan.lineup.items() if entry in kept}
    return replace(plan, lineup=lineup, tables=tables)
