"""The league table."""

from math import comb
from typing import Any

from referee.display import figures
from referee.display.duel import sentence
from referee.display.rules import in_brief
from referee.display.sheet import Sheet, as_csv, as_json
from referee.display.text import command, count, listed
from referee.results.duel import Judge
from referee.results.reader import Results
from referee.results.standings import League, Standing
from referee.tournament.plan import Plan

_FIELDS = ["rank", "bot", "hands", "total", "mean", "low", "high", "hands_won", "series", "faults"]
_FIELDS += ["best_rank", "worst_rank"]


def show(results: Results, style: str) -> str:
    league = League(results.plan, results.summaries())
    if style == "json":
        return as_json(_whole(results, league))
    if style == "csv":
        rows = [_flat(bot) for bot in league.standings]
        return as_csv(list(rows[0]), [row.values() for row in rows])
    table = sheet(league)
    table.notes = notes(results, league)
    if any(bot.faults for bot in league.bots):
        table.notes += [
            "To see the faults:",
            "  " + command("table", results.path, "--view=faults"),
        ]
    table.notes.append(f"Results: {results.path}")
    return table.render(style)


def sheet(league: League) -> Sheet:
    plan = league.plan
    by_series = plan.ranked_by == "series"
    headings = ["rank", "bot", "could\nbe", "hands", "total", "per\nhand"]
    headings += ["series\nshare"] * by_series + ["95%\n±", "hands\nwon", "series\nW-D-L", "faults"]
    rows = []
    for bot in league.standings:
        row = [str(bot.rank), bot.bot, rank_range(bot), str(bot.hands), str(bot.total)]
        if by_series:
            row.append(f"{bot.total / bot.hands:z.2f}" if bot.hands else "-")
        row += [figures.mean(plan, bot.mean), figures.mean(plan, _radius(bot)), str(bot.hands_won)]
        rows.append([*row, "-".join(map(str, bot.series.values())), str(bot.faults)])
    return Sheet(headings, rows, {1}, plan.name)


def rank_range(bot: Standing) -> str:
    best, worst = bot.best_rank, bot.worst_rank
    return str(best) if best == worst else f"{best}-{worst}"


def notes(results: Results, league: League) -> list[str]:
    """What a reader needs in order to trust the table, a sentence or two each."""
    plan = results.plan
    lines = []
    if not results.complete:
        of = "" if plan.duel else f" of {plan.match_count:,}"
        lines.append(f"UNFINISHED: {league.matches:,}{of} matches played.")
    if plan.duel:
        lines.append(sentence(Judge.of(plan, results.summaries()), results.complete))
    lines.append(f'{_ranking(plan)} "Could be" is the ranks that chance leaves open (95%).')
    lines.append(f"Rules: {in_brief(plan.rules)}.")
    played = f"{count(league.hands, 'hand')}"
    if league.hands:
        played += f", {league.no_winner / league.hands:.1%} with no winner"
    lines.append(f"{played}. Bots were {'' if plan.sandbox else 'not '}confined in the sandbox.")
    possible = comb(len(plan.bots), plan.rules.players)
    if len(plan.tables) < possible and not plan.duel:
        lines.append(f"Tables: a balanced sample of {len(plan.tables):,} out of {possible:,}.")
    if plan.changed:
        lines.append(f"Changed part-way through the run: {listed(plan.changed)}.")
    return lines + [f"Excluded: {gone.bot}: {gone.reason}" for gone in plan.excluded]


def _ranking(plan: Plan) -> str:
    if plan.ranked_by == "series":
        return "Highest share of series wins."
    return "Lowest penalty wins." if plan.rules.sign < 0 else "Highest score wins."


def _radius(bot: Standing) -> float | None:
    if bot.mean is None or bot.low is None or bot.high is None:
        return None
    return max(bot.mean - bot.low, bot.high - bot.mean)  # a share's is cut off at 0 and 1


def _whole(results: Results, league: League) -> dict[str, Any]:
    plan = results.plan
    return {
        "name": plan.name,
        "scoring": plan.rules.scoring,
        "ranked_by": plan.ranked_by,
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
