"""The standings of any design, in each format."""

from typing import Any

from msgspec.structs import asdict

from referee.display import hands_won, verdicts
from referee.display.terminal import duel, gauntlet
from referee.display.terminal.grid import Grid, as_csv, as_json
from referee.display.terminal.intervals import interval_column
from referee.display.text import command, count
from referee.display.verdicts.duel import sentences
from referee.display.verdicts.notes import notes, refusals
from referee.display.verdicts.phrases import title
from referee.results.findings import Findings, findings_of
from referee.results.findings.duel import DuelFindings
from referee.results.findings.gauntlet import GauntletFindings
from referee.results.gauntlet import Estimate
from referee.results.luck.adjusted import Luck
from referee.results.standings import Standing
from referee.store.reader import Results

_FIELDS = ["rank", "bot", "hands", "total", "mean", "low", "high", "hands_won", "series", "faults"]
_FIELDS += ["best_rank", "worst_rank", "version", "previous_rank"]
_SKIPPED = 5
_MAKE_ROOM_FOR_LUCK = {"total", "bots\nmet", "hands\nwon", "series\nW-D-L"}


def show(results: Results, style: str, luck: Luck | None = None) -> str:
    findings, plan = findings_of(results, luck), results.plan
    if style == "json":
        return as_json(whole(findings))
    if style == "csv":
        rows = [_flat(row) for row in _rows(findings)]
        if isinstance(findings, GauntletFindings):
            rows = gauntlet.gradebook(findings, rows)
        return as_csv(list(rows[0] if rows else _FIELDS), [row.values() for row in rows])
    table = _annotated(findings)
    table.title = title(results)
    table.notes += refusals(plan.turned_away, plan.excluded)
    table.notes += [
        f"Skipped: {one.file}: {one.reason}" for one in plan.settings.skipped[:_SKIPPED]
    ]
    if more := len(plan.settings.skipped[_SKIPPED:]):
        table.notes.append(f"Skipped: {count(more, 'more file')}, which --format=json lists.")
    if any(bot.faults for bot in findings.league.bots):
        table.notes += [
            "To see the faults:",
            "  " + command("table", results.path, "--view=faults"),
        ]
    table.notes.append(f"Results: {results.path}")
    return table.render(style)


def movement(bot: Standing) -> str:
    """Places gained since the last round."""
    if bot.previous_rank is None:
        return "new"
    return f"{bot.previous_rank - bot.rank:+}" if bot.previous_rank != bot.rank else "="


def rank_range(bot: Standing) -> str:
    best, worst = bot.best_rank, bot.worst_rank
    return str(best) if best == worst else f"{best}-{worst}"


def whole(findings: Findings) -> dict[str, Any]:
    plan, league, settled = findings.plan, findings.league, findings.settled
    return {
        "name": plan.settings.name if plan.round == 1 else findings.name,
        "scoring": plan.rules.scoring,
        "ranked_by": plan.measure.key,
        "seed": plan.seed,
        "complete": findings.complete,
        "hands": league.hands,
        "decisions": league.decisions,
        "no_winner": league.no_winner,
        "sandbox": plan.settings.sandbox is not None,
        "results": str(findings.results.path),
        "standings": _rows(findings),
        "excluded": [{"bot": gone.bot, "reason": gone.reason} for gone in plan.excluded],
        "changed": plan.changed,
        "round": plan.round,
        "played": league.played,
        "skipped": [asdict(one) for one in plan.settings.skipped],
        "turned_away": [{"bot": gone.bot, "reason": gone.reason} for gone in plan.turned_away],
        **({"settled": not settled.open, "settled_by": settled.reason} if settled else {}),
        **({"duel": _duel(findings)} if isinstance(findings, DuelFindings) else {}),
        **({"luck": True} if findings.luck else {}),
    }


def _duel(findings: DuelFindings) -> dict[str, Any]:
    bot, other = (findings.names[entry] for entry in findings.rivals)
    return {"bot": bot, "other": other} | duel.fields(findings)


def _rows(findings: Findings) -> list[dict[str, Any]]:
    """Scripts expect a duel's seat fillers here too, ranked as in a league."""
    rows = []
    for bot in findings.league.standings:
        row = {key: getattr(bot, key) for key in _FIELDS}
        if findings.plan.settings.opponents:
            row |= {"raw_mean": bot.raw_mean, "opponents": bot.opponents}
        if isinstance(findings, GauntletFindings):
            row |= gauntlet.fields(findings.marks[bot.entry])
        row |= findings.luck.of(bot)._asdict() if findings.luck else {}
        row["provisional"] = bot.provisional  # after the rest, since scripts count columns
        rows.append(row | ({"baseline": bot.baseline} if findings.plan.settings.baselines else {}))
    return rows


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in row.items():
        flat |= {f"series_{k}": n for k, n in value.items()} if key == "series" else {key: value}
    return flat


def _annotated(findings: Findings) -> Grid:
    if isinstance(findings, GauntletFindings):
        table, (headline, said) = gauntlet.grid(findings), verdicts.of_run(findings)
        table.notes = notes(findings, verdict=[f"{headline}.", *said], key=gauntlet.key(findings))
        return table
    table = _grid(findings)
    if findings.luck:
        table = _beside_luck(table, findings, findings.luck)
    said = sentences(findings, findings.verdict) if isinstance(findings, DuelFindings) else []
    table.notes = notes(findings, verdict=said)
    if findings.baselines:
        table.notes.append("A name in [brackets] is a baseline.")
    if any(bot.provisional for bot in findings.standings):
        table.notes.append(
            "A rank with * is provisional: that bot has played at under half its tables."
        )
    if "hands\nwon" in table.headings and any(map(hands_won.is_bound, findings.standings)):
        table.notes = [*table.notes, hands_won.CAVEAT]
    return table


def _grid(findings: Findings) -> Grid:
    write, by_series = findings.measure.write, findings.measure.percent
    # Beside an estimate, a total would suggest another mean than the one that ranks.
    estimates = findings.plan.estimates
    headings = ["rank", "bot", "could\nbe", "hands", "bots\nmet" if estimates else "total"]
    headings.append("per\nhand")
    means = [Estimate(bot.mean, bot.low, bot.high) for bot in findings.standings]
    heading, intervals = interval_column(findings.measure, means)
    headings += ["series\nshare"] * by_series + [heading, "hands\nwon", "series\nW-D-L", "faults"]
    rows = []
    for bot, interval in zip(findings.standings, intervals, strict=True):
        name = f"[{bot.bot}]" if bot.baseline else bot.bot
        row = [f"{'*' * bot.provisional}{bot.rank}", name, rank_range(bot), str(bot.hands)]
        row.append(str(bot.opponents if estimates else bot.total))
        if by_series:
            row.append(f"{bot.total / bot.hands:z.2f}" if bot.hands else "-")
        row += [write(bot.mean), interval, hands_won.as_count(bot)]
        rows.append([*row, "-".join(map(str, bot.series.values())), str(bot.faults)])
    if not findings.plan.previous_ranks:
        return Grid(headings, rows, {1})
    for row, bot in zip(rows, findings.standings, strict=True):
        row[2:2] = [str(bot.version), movement(bot)]
        del row[6]  # the total, which makes room
    return Grid([*headings[:2], "v", "moved", *headings[2:4], *headings[5:]], rows, {1})


def _beside_luck(usual: Grid, findings: Findings, luck: Luck) -> Grid:
    """With luck after each real mean and its interval."""
    write, at = findings.measure.write, usual.headings.index("faults")
    kept = [n for n in range(at) if usual.headings[n] not in _MAKE_ROOM_FOR_LUCK]
    rows = []
    found = [luck.of(bot) for bot in findings.standings]
    heading, intervals = interval_column(findings.measure, [Estimate(*one[1:]) for one in found])
    for row, (lucky, mean, _, _), interval in zip(usual.rows, found, intervals, strict=True):
        added = [write(lucky, signed=True), write(mean), interval]
        rows.append([*(row[n] for n in kept), *added, row[at]])
    headings = [*(usual.headings[n] for n in kept), "luck", "without\nluck", heading, "faults"]
    return Grid(headings, rows, usual.words)
