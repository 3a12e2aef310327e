"""What an audit found, as evidence for a person to weigh."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from referee.bots.likeness import LARGE_GROUP
from referee.display.terminal.grid import Grid, as_csv, as_json
from referee.display.text import count
from referee.display.verdicts import title
from referee.results.audit.agreement import ALIKE, LEAST_POSITIONS
from referee.results.audit.evidence import Audit, audit
from referee.results.audit.lopsided import LEAST_OPPONENTS, LEAST_WITNESSES, Balance, PlayScore
from referee.store.reader import Results

_FIELDS = ["finding", "bot", "other", "same_files", "agreement", "positions", "sample"]
_FIELDS += ["advantage", "expected"]


def show(results: Results, style: str) -> str:
    found, names = audit(results), results.names
    if style == "json":
        unchecked = {"never_met": found.unmet, "few_positions": found.uncompared}
        unchecked["gaps"] = found.balance.unjudged
        return as_json({**_whole(found, names), "unchecked": unchecked})
    if style == "csv":
        rows = [
            {"finding": kind, **row, **dict(zip(_FIELDS[1:3], row.get("bots", ()), strict=False))}
            for kind, some in _whole(found, names).items()
            for row in some
        ]
        return as_csv(_FIELDS, ([row.get(field) for field in _FIELDS] for row in rows))
    grids = [_copies(found, names), _lopsided(found.balance, names, PlayScore(results.plan))]
    if found.unchanged:
        untouched = [[names[entry], sample] for entry, sample in found.unchanged.items()]
        grids.insert(1, Grid(["bot", "sample"], untouched, {0, 1}, "Untouched kits and samples"))
    grids[0].title = f"{title(results)}: entries that look alike"
    if not results.complete:
        grids[-1].notes.append("This round is unfinished, so some evidence is still to come.")
    return "\n".join(grid.render(style) for grid in grids)


def _whole(found: Audit, names: Mapping[int, str]) -> dict[str, list[dict[str, Any]]]:
    return {
        "copies": [
            {
                "bots": [names[entry] for entry in pair.entries],
                "same_files": pair.same_files,
                "agreement": pair.agreement,
                "positions": pair.positions,
            }
            for pair in found.copies
        ],
        "unchanged": [{"bot": names[bot], "sample": name} for bot, name in found.unchanged.items()],
        "lopsided": [
            pair._asdict() | {"bot": names[pair.bot], "other": names[pair.other]}
            for pair in found.balance.lopsided
        ],
    }


def _copies(found: Audit, names: Mapping[int, str]) -> Grid:
    rows = [
        [
            *(names[entry] for entry in pair.entries),
            "same" if pair.same_files else "differ",
            "-" if pair.agreement is None else f"{pair.agreement:.1%}",
            str(pair.positions),
        ]
        for pair in found.copies
    ]
    rule = f"the same files, or chose alike in at least {ALIKE:.0%} of the positions they shared"
    notes = [
        f"These pairs have {rule}. That is evidence, not proof: two people can write the same "
        "simple strategy, or leave a kit's as it is. Read their code."
        if rows
        else f"No two entries have {rule}. Untouched kits and samples are not compared."
    ]
    twins = Counter(pair.entries[0] for pair in found.copies if pair.same_files)
    if max(twins.values(), default=0) >= LARGE_GROUP:
        notes.append(
            f"Where more than {LARGE_GROUP} entries have the same files, each is listed beside the "
            "first of them."
        )
    if found.unmet:
        notes.append(
            f"{count(found.unmet, 'pair')} never met, so only their files were compared. Among "
            "those, a copy whose code was edited goes unnoticed."
        )
    if found.uncompared:
        notes.append(
            f"{count(found.uncompared, 'pair')} shared fewer than {LEAST_POSITIONS} positions, "
            "too few to compare by play. Positions come from duplicate deals at the same table."
        )
    return Grid(["bot", "other", "files", "chose\nalike", "positions"], rows, {0, 1, 2}, "", notes)


def _lopsided(balance: Balance, names: Mapping[int, str], measure: PlayScore) -> Grid:
    rows = [
        [names[bot], names[other], *(measure.write(gap, signed=True) for gap in gaps)]
        for bot, other, *gaps in balance.lopsided
    ]
    rule = (
        f"at least {measure.least_surprise:g} {measure.gap_words}, and surely more than "
        f"{measure.sure_surprise:g}, from what results against other bots predict, leaving out "
        "fault penalties"
    )
    if rows:
        note = (
            f"Each gap is {rule}. It is positive when the first bot did better. That is evidence, "
            "not proof: one style can simply beat another. Replay their hands."
        )
    elif balance.judged:
        note = f"Among {count(balance.judged, 'pair')}, no gap is {rule}."
    else:
        note = (
            f"No pair can be judged. That takes two bots that have played each other and the same "
            f"{LEAST_WITNESSES} others, or {LEAST_OPPONENTS} opponents each, for at least 2 series "
            "from each seat."
        )
    if balance.judged and balance.unjudged:
        note += f" {count(balance.unjudged, 'pair')} met, but had too few results to be judged."
    return Grid(["bot", "against", "gap", "expected"], rows, {0, 1}, "Lopsided pairs", [note])
