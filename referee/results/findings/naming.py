"""What a run is called. A name that nobody chose follows the bots that are playing."""

from referee.schedule.designs import Duel, Gauntlet
from referee.schedule.naming import gauntlet_name, league_name
from referee.store.reader import Results


def name_of(results: Results) -> str:
    plan, names = results.plan, results.names
    if plan.settings.source or "name" in plan.settings.flags or isinstance(plan.design, Duel):
        return plan.settings.name
    if isinstance(plan.design, Gauntlet):
        first = results.settings_of(1).design
        if isinstance(first, Gauntlet) and first.field == plan.design.field:
            return plan.settings.name
        return gauntlet_name([names[entry] for entry in plan.design.field])
    if not _is_default(results):
        return plan.settings.name
    return league_name([names[entry] for entry in plan.lineup])


def _is_default(results: Results) -> bool:
    """A public copy does not say where its name came from, so the name itself must show it."""
    name, entered = results.plan.settings.name, set(results.names.values())
    entered.update(results.opening_of(1).entries)
    if " v " in name:
        return entered.issuperset(name.split(" v "))
    size = name.removeprefix("League of ")
    return size != name and size in map(str, range(len(entered) + 1))
