"""Format 2 kept each round's whole plan as one text. Format 3 kept only what a round changed."""

from collections.abc import Iterable, Set

from referee.store.connection import Damaged
from referee.store.migrations.rows import STILL, Json, Rows

_SCHEDULE = "lineup", "tables", "fixtures", "torn", "previous_ranks"


def step(old: Rows) -> Rows:
    """A round that was cut short never played the rest, since the next one planned that anew."""
    rounds = sorted(old["rounds"], key=lambda one: one["number"])
    new: Rows = {"rounds": [], "previous_ranks": [], "fixtures": [], "torn": []}
    tables: dict[int, Json] = {}
    for one in rounds:
        number, plan = one["number"], one["plan"]
        if not plan["tables"]:
            raise Damaged("its schedule makes no sense")
        rest = {key: value for key, value in plan.items() if key not in _SCHEDULE}
        new["rounds"].append(one | {"plan": rest, "lists": 0})
        new["previous_ranks"].append({"round": number, "ranks": plan.get("previous_ranks", {})})
        new["torn"] += [{"match": match, "round": number} for match in plan.get("torn", ())]
        for table, deals, entries, versions in plan["tables"]:
            row = {"number": table, "deals": deals, "entries": entries, "versions": versions}
            tables.setdefault(table, row | {"round": number})
        latest, cut_short = one is rounds[-1], not one["complete"]
        for place, fixture in enumerate(plan["fixtures"]):
            columns = "table_number", "series", "first_series", "first_block"
            row = dict(zip(columns, fixture, strict=True)) | {"round": number, "place": place}
            row["unplayed"] = cut_short and latest
            row["dropped_in"] = number + 1 if cut_short and not latest else None
            new["fixtures"].append(row)
    plans = [(one["number"], one["plan"]) for one in rounds]
    lineups = ((n, {(int(e), v) for e, v in plan["lineup"].items()}) for n, plan in plans)
    counting = ((n, {(table[0],) for table in plan["tables"]}) for n, plan in plans)
    return (old | new) | {
        "lists": [{"id": 0, "lists": {}}],
        "tables": list(tables.values()),
        "lineups": _spans(lineups, "entry", "version"),
        "counting": _spans(counting, "table_number"),
    }


def _spans(rounds: Iterable[tuple[int, Set[tuple[int, ...]]]], *columns: str) -> list[Json]:
    """A row for each stretch of rounds in which something held."""
    rows, holding = [], dict[tuple[int, ...], Json]()
    for number, now in rounds:
        for ended in holding.keys() - now:
            holding.pop(ended)["last_round"] = number - 1
        for begun in sorted(now - holding.keys()):
            row = dict(zip(columns, begun, strict=True))
            holding[begun] = row | {"first_round": number, "last_round": STILL}
            rows.append(holding[begun])
    return rows
