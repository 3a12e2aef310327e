"""What a run is called. A name that nobody chose follows the bots that are playing."""

from referee.schedule.designs import Duel, Gauntlet
from referee.schedule.naming import gauntlet_name, league_name
from referee.store.reader import Results


def name_of(results: Results) -> str:
    plan, names = results.plan, results.names
    if plan.source or "name" in (plan.flags or {}) or isinstance(plan.design, Duel):
        return plan.name
    if isinstance(plan.design, Gauntlet):
        first = results.settings_of(1).design
        if isinstance(first, Gauntlet) and first.field == plan.design.field:
            return plan.name
        return gauntlet_name([names[entry] for entry in plan.design.field])
    if not _is_default(results):
        return plan.name
    return league_name([names[entry] for entry in plan.lineup])


def _is_default(results: Results) -> bool:
    """A public copy does not say where its name came from, so the name itself must show it."""
    name, entered = results.plan.name, set(results.names.values())
    entered.update(gone.bot for gone in results.settings_of(1).excluded)
    if " v " in name:
        return entered.issuperset(name.split(" v "))
    size = name.removeprefix("League of ")
    return size != name and size in map(str, range(len(entered) + 1))
