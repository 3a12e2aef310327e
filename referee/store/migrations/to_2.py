"""Format 1 had one plan, in which a bot was its place in a list and a match was its number."""

from referee.store.connection import Damaged
from referee.store.migrations.rows import Rows


def step(old: Rows) -> Rows:
    """It gives no seatings, since they follow from the plan."""
    if not len(old["run"]) == len(old["progress"]) == 1:
        raise Damaged("it describes no run")
    run = old["run"][0] | old["progress"][0]
    plan = dict(run["plan"])
    bots, duel, seated = plan.pop("bots"), plan.pop("duel"), list(enumerate(plan["tables"]))
    plan |= {
        "design": {"type": "duel", **duel} if duel else {"type": "league"},
        "lineup": {str(entry): 1 for entry in range(len(bots))},
        "tables": [[n, 0 if duel else n, entries, [1] * len(entries)] for n, entries in seated],
        "fixtures": [[number, plan["series"], 0, 0] for number, _ in seated],
        "round": 1,
        "first_match": 0,
        "since": 1,
    }
    return {
        "matches": old["matches"],
        "rounds": [run | {"number": 1, "plan": plan}],
        "entries": [{"id": entry, "name": bot["name"]} for entry, bot in enumerate(bots)],
        "versions": [
            {"version": {"entry": entry, "number": 1, "bot": bot}} for entry, bot in enumerate(bots)
        ],
        "written": [],
        "seatings": [],
    }
