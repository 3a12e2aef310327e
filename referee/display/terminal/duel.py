"""What a duel ends by printing."""

from typing import Any

from referee.display.terminal.grid import Grid, as_csv, as_json
from referee.display.text import paragraph, plain
from referee.display.verdicts.duel import sentences
from referee.results.findings.duel import DuelFindings


def show(findings: DuelFindings, style: str) -> str:
    row = fields(findings) | {"results": str(findings.results.path)}
    row |= {"luck": True} if findings.luck else {}
    row["interval"] = row.pop("interval")  # last, so that the other columns keep their places
    if style == "json":
        return as_json(row)
    if style == "csv":
        return as_csv(list(row), [row.values()])
    said = " ".join(sentences(findings, findings.verdict))
    if style == "text":
        return paragraph(plain(said)) + "\n"
    return Grid([], [], set(), notes=[said]).render(style)


def fields(findings: DuelFindings) -> dict[str, Any]:
    found = findings.verdict
    low, high = found.interval or (None, None)
    return {
        "verdict": found.verdict,
        "advantage": found.advantage,
        "low": low,
        "high": high,
        "hands": found.hands,
        "decided_by_faults": found.decided_by_faults,
        "interval": found.interval_kind,
    }
