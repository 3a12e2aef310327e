"""The league table."""

from typing import Any

from referee.analysis.standings import League, Standing
from referee.display.designs import Telling, telling_of
from referee.display.grid import Grid, as_csv, as_json
from referee.display.rules import in_brief
from referee.display.text import command, count, listed
from referee.store.reader import Results

_FIELDS = ["rank", "bot", "hands", "total", "mean", "low", "high", "hands_won", "series", "faults"]
_FIELDS += ["best_rank", "worst_rank"]


def show(results: Results, style: str) -> str:
    league = League.of(results)
    if style == "json":
        return as_json(_whole(results, league))
    if style == "csv":
        rows = [_flat(bot) for bot in league.standings]
        return as_csv(list(rows[0]), [row.values() for row in rows])
    table = grid(league)
    table.notes = notes(telling_of(results), league)
    if any(bot.faults for bot in league.bots):
        table.notes += [
            "To see the faults:",
            "  " + command("table", results.path, "--view=faults"),
        ]
    table.notes.append(f"Results: {results.path}")
    return table.render(style)


def grid(league: League) -> Grid:
    plan = league.plan
    by_series = plan.measure.percent
    headings = ["rank", "bot", "could\nbe", "hands", "total", "per\nhand"]
    headings += ["series\nshare"] * by_series + ["95%\n±", "hands\nwon", "series\nW-D-L", "faults"]
    rows = []
    for bot in league.standings:
        row = [str(bot.rank), bot.bot, rank_range(bot), str(bot.hands), str(bot.total)]
        if by_series:
            row.append(f"{bot.total / bot.hands:z.2f}" if bot.hands else "-")
        row += [plan.measure.write(bot.mean), plan.measure.write(_radius(bot)), str(bot.hands_won)]
        rows.append([*row, "-".join(map(str, bot.series.values())), str(bot.faults)])
    return Grid(headings, rows, {1}, plan.name)


def rank_range(bot: Standing) -> str:
    best, worst = bot.best_rank, bot.worst_rank
    return str(best) if best == worst else f"{best}-{worst}"


def notes(telling: Telling, league: League) -> list[str]:
    """What a reader needs in order to trust the table, a sentence or two each."""
    results, plan, lines = telling.results, league.plan, []
    if not results.complete:
        of = "" if telling.planned is None else f" of {telling.planned:,}"
        lines.append(f"UNFINISHED: {results.round.stored:,}{of} matches played.")
    if verdict := telling.verdict():
        lines += verdict.sentences
    lines.append(f'{plan.measure.ranking} "Could be" is the ranks that chance leaves open (95%).')
    lines.append(f"Rules: {in_brief(plan.rules)}.")
    played = f"{count(league.hands, 'hand')}"
    if league.hands:
        played += f", {league.no_winner / league.hands:.1%} with no winner"
    lines.append(f"{played}. Bots were {'' if plan.sandbox else 'not '}confined in the sandbox.")
    possible = plan.design.possible_tables(len(plan.lineup), plan.rules.players)
    if len(plan.tables) < possible:
        lines.append(f"Tables: a balanced sample of {len(plan.tables):,} out of {possible:,}.")
    if plan.changed:
        lines.append(f"Changed part-way through the run: {listed(plan.changed)}.")
    return lines + [f"Excluded: {gone.bot}: {gone.reason}" for gone in plan.excluded]


def _radius(bot: Standing) -> float | None:
    if bot.mean is None or bot.low is None or bot.high is None:
        return None
    return max(bot.mean - bot.low, bot.high - bot.mean)  # a share's is cut off at 0 and 1


def _whole(results: Results, league: League) -> dict[str, Any]:
    plan = results.plan
    return {
        "name": plan.name,
        "scoring": plan.rules.scoring,
        "ranked_by": plan.measure.key,
        "seed": plan.seed,
        "complete": results.complete,
        "hands": league.hands,
        "decisions": league.decisions,
        "no_winner": league.no_winner,
        "sandbox": plan.sandbox is not None,
        "results": str(results.path),
        "standings": [{key: getattr(bot, key) for key in _FIELDS} for bot in league.standings],
        "excluded": [{"bot": gone.bot, "reason": gone.reason} for gone in plan.excluded],
        "changed": plan.changed,
    }


def _flat(bot: Standing) -> dict[str, Any]:
    row: dict[str, Any] = {}
    for key in _FIELDS:
        if key == "series":
            row |= {f"series_{result}": number for result, number in bot.series.items()}
        else:
            row[key] = getattr(bot, key)
    return row
