"""A gauntlet's standings and gradebook."""

from typing import Any

from referee.display.terminal.grid import Grid
from referee.display.terminal.intervals import interval_column
from referee.display.verdicts.gauntlet import AGAINST_THE_FIELD
from referee.results.findings.gauntlet import GauntletFindings
from referee.results.gauntlet import Estimate, Mark
from referee.schedule.measures import Measure

_IN_CSV = AGAINST_THE_FIELD | {"unsure": "not told apart from the field"}  # scripts read these


def fields(mark: Mark) -> dict[str, float | None]:
    return {
        name + end: value
        for name, estimate in mark._asdict().items()
        for end, value in zip(("", "_low", "_high"), estimate, strict=True)
    }


def grid(findings: GauntletFindings) -> Grid:
    measure, luck, rows = findings.measure, findings.luck, []
    marks = [findings.marks[bot.entry] for bot in findings.standings]
    of_gaps, gaps = interval_column(measure, [mark.gap for mark in marks])
    of_leads, leads = interval_column(measure, [mark.advantage for mark in marks])
    for bot, of_gap, of_lead in zip(findings.standings, gaps, leads, strict=True):
        gap, advantage = findings.marks[bot.entry]
        cells = ["-", "-"] if bot is findings.reference else [_figure(measure, gap), of_gap]
        row = [str(bot.rank), bot.bot, str(bot.hands), measure.write(bot.mean)]
        row += [measure.write(luck.of(bot).luck, signed=True)] if luck else []
        rows.append([*row, *cells, _figure(measure, advantage), of_lead, str(bot.faults)])
    mean = "series\nshare" if measure.percent else "per\nhand"
    headings = ["rank", "bot", "hands", mean, *["luck"] * bool(luck)]
    headings += ["gap", of_gaps, "over\nfield", of_leads, "faults"]
    return Grid(headings, rows, {1})


def key(findings: GauntletFindings) -> str:
    return (
        f'"Gap" is how far a bot is ahead of {findings.reference.bot}, and "over field" is how far '
        "it is ahead of the field. A minus sign means that it is behind, and * marks a figure that "
        "chance does not explain."
    ) + " Both have luck taken out." * bool(findings.luck)


def gradebook(findings: GauntletFindings, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """`rows` are the standings'. Those who were excluded get one too."""
    for row, bot in zip(rows, findings.standings, strict=True):
        row["verdict"] = _IN_CSV[findings.marks[bot.entry].advantage.verdict]
    gone = [one for one in findings.plan.excluded if one.bot not in findings.design.field_names]
    blank = dict.fromkeys(rows[0])
    return rows + [blank | {"bot": one.bot, "verdict": f"excluded: {one.reason}"} for one in gone]


def _figure(measure: Measure, estimate: Estimate) -> str:
    return "*" * abs(estimate.sign) + measure.write(estimate.value, signed=True)
