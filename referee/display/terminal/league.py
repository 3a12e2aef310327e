"""The standings of any design, a duel's verdict, and what a dry run found, in each format."""

from typing import TYPE_CHECKING, Any

from msgspec import to_builtins

from referee.display import verdicts
from referee.display.figures import interval_column, movement, rank_range
from referee.display.terminal.grid import Grid, as_csv, as_json
from referee.display.text import command, count, paragraph, plain
from referee.display.verdicts.notes import notes, refusals
from referee.display.verdicts.run import AGAINST_THE_FIELD, duel_sentences, round_title
from referee.results.findings import Findings, findings_of
from referee.results.findings.published import COLUMNS, Row, duel_result, table_of
from referee.results.findings.records import GauntletPart, LuckPart
from referee.results.gauntlet import Estimate
from referee.results.luck.adjusted import Luck
from referee.schedule.measures import Measure
from referee.store.reader import Results

if TYPE_CHECKING:
    from referee.league.forecast import Preview

_SKIPPED = 5
_MAKE_ROOM_FOR_LUCK = {"total", "bots\nmet", "hands\nwon", "series\nW-D-L"}


def show(results: Results, style: str, luck: Luck | None = None) -> str:
    return table(findings_of(results, luck), style)


def outcome(findings: Findings, style: str) -> str:
    """What play ends by printing: a duel's verdict, or else the standings."""
    if not findings.duel:
        return table(findings, style)
    result = to_builtins(duel_result(findings, findings.duel))
    if style == "json":
        return as_json(result)
    if style == "csv":
        return as_csv(list(result), [result.values()])
    said = " ".join(duel_sentences(findings, findings.duel))
    if style == "text":
        return paragraph(plain(said)) + "\n"
    return Grid([], [], set(), notes=[said]).render(style)


def table(findings: Findings, style: str) -> str:
    if style == "json":
        return as_json(table_of(findings))
    if style == "csv":
        return _csv(findings)
    plan, skipped = findings.plan, findings.plan.settings.skipped
    grid = _candidates(findings, findings.gauntlet) if findings.gauntlet else _standings(findings)
    grid.title = round_title(findings.name, plan)
    if findings.luck:
        grid.notes.append(f"Luck is in {plan.measure.gap_words}, and positive when lucky.")
    grid.notes += refusals(plan.turned_away, plan.excluded)
    grid.notes += [f"Skipped: {one.file}: {one.reason}" for one in skipped[:_SKIPPED]]
    if more := len(skipped[_SKIPPED:]):
        grid.notes.append(f"Skipped: {count(more, 'more file')}, which --format=json lists.")
    if any(bot.faults for bot in findings.league.bots):
        grid.notes += [
            "To see the faults:",
            "  " + command("table", findings.path, "--view=faults"),
        ]
    grid.notes.append(f"Results: {findings.path}")
    return grid.render(style)


def size_of(preview: "Preview") -> str:
    most = "at most " if preview.at_most else ""
    return f"{count(preview.tables, 'table')}, {most}{count(preview.hands, 'hand')}"


def previewed(preview: "Preview", style: str, *, new: bool = False) -> str:
    """A `new` tournament has no rounds or versions to speak of."""
    news, number, tables, hands, _, settling = preview
    fields = {"round": number, "tables": tables, "hands": hands}
    if style == "json":
        return as_json(fields | {"news": news})
    if style == "csv":
        return as_csv(list(fields), [fields.values()])
    said = "There would be nothing to play."
    if new:
        news = [line for line in news if not line.startswith("New: ")]
        said = f"This would play {size_of(preview)}. No bot was built or started, so one could"
        said += " still be left out."
    elif number:
        said = f"Round {number} would play {size_of(preview)}"
        said += f", and then settle within {settling.max_hands:,} more" if settling else ""
        said += ". Nothing was built, so a new version could still be rejected."
    return Grid([], [], set(), notes=[*news, said]).render(style)


def _csv(findings: Findings) -> str:
    """A gauntlet's is a gradebook, with a verdict for every candidate, even an excluded one."""
    rows = [_flat(row) for row in table_of(findings).standings]
    if gauntlet := findings.gauntlet:
        for row, bot in zip(rows, findings.standings, strict=True):
            row["verdict"] = AGAINST_THE_FIELD[gauntlet.marks[bot.entry].advantage.verdict]
        blank = dict.fromkeys(rows[0])
        rows += [
            blank | {"bot": bot, "verdict": f"excluded: {why}"} for bot, why in gauntlet.excluded
        ]
    return as_csv(list(rows[0] if rows else COLUMNS), [row.values() for row in rows])


def _flat(row: Row) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in to_builtins(row).items():
        flat |= {f"series_{k}": n for k, n in value.items()} if key == "series" else {key: value}
    return flat


def _standings(findings: Findings) -> Grid:
    grid = _grid(findings)
    if findings.luck:
        grid = _beside_luck(grid, findings, findings.luck)
    said = duel_sentences(findings, findings.duel) if findings.duel else []
    if findings.plan.final_state != "none":
        headline, sentences = verdicts.of_run(findings)
        said = [" ".join([f"{headline}.", *sentences])]
    grid.notes = notes(findings, verdict=said)
    if findings.baselines:
        grid.notes.append("A name in [brackets] is a baseline.")
    if any(bot.provisional for bot in findings.standings):
        grid.notes.append(
            "A rank with * is provisional: that bot has played at under half its tables."
        )
    return grid


def _grid(findings: Findings) -> Grid:
    write, by_series = findings.measure.write, findings.measure.percent
    # Beside an estimate, a total would suggest another mean than the one that ranks.
    estimates = findings.plan.estimates
    headings = ["rank", "bot", "could\nbe", "hands", "bots\nmet" if estimates else "total"]
    headings.append("per\nhand")
    means = [
        Estimate(bot.mean, bot.low, bot.high) for bot in map(findings.as_shown, findings.standings)
    ]
    heading, intervals = interval_column(findings.measure, means)
    headings += ["series\nshare"] * by_series + [heading, "hands\nwon", "series\nW-D-L", "faults"]
    rows = []
    for bot, interval in zip(findings.standings, intervals, strict=True):
        name = f"[{bot.bot}]" if bot.baseline else bot.bot
        row = [f"{'*' * bot.provisional}{bot.rank}", name, rank_range(bot), str(bot.hands)]
        row.append(str(bot.opponents if estimates else bot.total))
        if by_series:
            row.append(f"{bot.total / bot.hands:z.2f}" if bot.hands else "-")
        row += [write(bot.mean), interval, str(bot.hands_won)]
        rows.append([*row, "-".join(map(str, bot.series.values())), str(bot.faults)])
    if not findings.plan.previous_ranks:
        return Grid(headings, rows, {1})
    for row, bot in zip(rows, findings.standings, strict=True):
        row[2:2] = [str(bot.version), movement(bot)]
        del row[6]  # the total, which makes room
    return Grid([*headings[:2], "v", "moved", *headings[2:4], *headings[5:]], rows, {1})


def _beside_luck(usual: Grid, findings: Findings, luck: LuckPart) -> Grid:
    """With luck after each real mean and its interval."""
    write, at = findings.measure.write, usual.headings.index("faults")
    kept = [n for n in range(at) if usual.headings[n] not in _MAKE_ROOM_FOR_LUCK]
    rows = []
    found = [luck.fortunes[bot.entry] for bot in findings.standings]
    adjusted = (findings.as_shown(findings.compared.by_entry[b.entry]) for b in findings.standings)
    means = [Estimate(bot.mean, bot.low, bot.high) for bot in adjusted]
    heading, intervals = interval_column(findings.measure, means)
    for row, (lucky, mean, _, _), interval in zip(usual.rows, found, intervals, strict=True):
        added = [write(lucky, signed=True), write(mean), interval]
        rows.append([*(row[n] for n in kept), *added, row[at]])
    headings = [*(usual.headings[n] for n in kept), "luck", "without\nluck", heading, "faults"]
    return Grid(headings, rows, usual.words)


def _candidates(findings: Findings, gauntlet: GauntletPart) -> Grid:
    measure, luck, rows = findings.measure, findings.luck, []
    marks = [gauntlet.marks[bot.entry] for bot in findings.standings]
    of_gaps, gaps = interval_column(measure, [mark.gap for mark in marks])
    of_leads, leads = interval_column(measure, [mark.advantage for mark in marks])
    for bot, of_gap, of_lead in zip(findings.standings, gaps, leads, strict=True):
        gap, advantage = gauntlet.marks[bot.entry]
        cells = ["-", "-"] if bot is gauntlet.reference else [_figure(measure, gap), of_gap]
        row = [str(bot.rank), bot.bot, str(bot.hands), measure.write(bot.mean)]
        row += [measure.write(luck.fortunes[bot.entry].luck, signed=True)] if luck else []
        rows.append([*row, *cells, _figure(measure, advantage), of_lead, str(bot.faults)])
    mean = "series\nshare" if measure.percent else "per\nhand"
    headings = ["rank", "bot", "hands", mean, *["luck"] * bool(luck)]
    headings += ["gap", of_gaps, "over\nfield", of_leads, "faults"]
    key = (
        f'"Gap" is how far a bot is ahead of {gauntlet.reference.bot}, and "over field" is how far '
        "it is ahead of the field. A minus sign means that it is behind, and * marks a figure that "
        "chance does not explain."
    ) + " Both have luck taken out." * bool(luck)
    headline, said = verdicts.of_run(findings)
    return Grid(
        headings, rows, {1}, notes=notes(findings, verdict=[f"{headline}.", *said], key=key)
    )


def _figure(measure: Measure, estimate: Estimate) -> str:
    return "*" * abs(estimate.sign) + measure.write(estimate.value, signed=True)
