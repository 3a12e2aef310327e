"""The league table."""

from typing import Any

from msgspec.structs import asdict

from referee.analysis.luck.adjusted import Luck
from referee.analysis.settling import places
from referee.analysis.standings import League, Standing
from referee.display.rules import in_brief
from referee.display.terminal.designs import Telling, telling_of
from referee.display.terminal.grid import Grid, as_csv, as_json
from referee.display.terminal.luck import notes as luck_notes
from referee.display.text import command, count, listed
from referee.entries.manifest import Excluded
from referee.schedule.plan import Plan, Settling
from referee.store.reader import Results

_FIELDS = ["rank", "bot", "hands", "total", "mean", "low", "high", "hands_won", "series", "faults"]
_FIELDS += ["best_rank", "worst_rank", "version", "previous_rank"]
_SKIPPED = 5


def show(results: Results, style: str, luck: Luck | None = None) -> str:
    telling = telling_of(results, luck)
    league = telling.league
    if style == "json":
        return as_json(whole(telling))
    if style == "csv":
        rows = telling.csv_rows([_flat(bot) | telling.fields(bot) for bot in league.standings])
        return as_csv(list(rows[0]), [row.values() for row in rows])
    table = telling.grid(grid(league))
    plan = league.plan
    table.notes = notes(telling, league, telling.key()) + refusals(plan.turned_away, plan.excluded)
    table.notes += [f"Skipped: {one.file}: {one.reason}" for one in plan.skipped[:_SKIPPED]]
    if more := len(plan.skipped[_SKIPPED:]):
        table.notes.append(f"Skipped: {count(more, 'more file')}, which --format=json lists.")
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
    if not plan.previous_ranks:
        return Grid(headings, rows, {1}, title(plan))
    for row, bot in zip(rows, league.standings, strict=True):
        row[2:2] = [str(bot.version), movement(bot)]
        del row[6]  # the total, which makes room
    return Grid(
        [*headings[:2], "v", "moved", *headings[2:4], *headings[5:]], rows, {1}, title(plan)
    )


def title(plan: Plan) -> str:
    return plan.name if plan.round == 1 else f"{plan.name}, round {plan.round}"


def movement(bot: Standing) -> str:
    """Places gained since the last round."""
    if bot.previous_rank is None:
        return "new"
    return f"{bot.previous_rank - bot.rank:+}" if bot.previous_rank != bot.rank else "="


def rank_range(bot: Standing) -> str:
    best, worst = bot.best_rank, bot.worst_rank
    return str(best) if best == worst else f"{best}-{worst}"


def notes(telling: Telling, league: League, key: str = "") -> list[str]:
    """What a reader needs in order to trust the table, a sentence or two each."""
    results, plan, lines = telling.results, league.plan, []
    if not results.complete:
        of = "" if telling.planned is None else f" of {telling.planned:,}"
        lines.append(f"UNFINISHED: {results.progress[0]:,}{of} matches played.")
    if verdict := telling.verdict():
        lines += verdict.sentences
    if plan.settling and results.complete:
        lines.append(_settled(league, plan.settling))
    lines.append(key or Telling.key(telling))
    if telling.luck:
        lines += luck_notes(league)
    if plan.sequential:
        lines.append("Play went on where ranks were in doubt, and the intervals allow for that.")
    lines.append(f"Rules: {in_brief(plan.rules)}.")
    played = f"{count(league.hands, 'hand')}"
    if plan.round > 1:
        played += f", {league.played:,} of them new"
    if league.hands:
        played += f", {league.no_winner / league.hands:.1%} with no winner"
    lines.append(f"{played}. Bots were {'' if plan.sandbox else 'not '}confined in the sandbox.")
    possible = plan.design.possible_tables(len(plan.lineup), plan.rules.players)
    if len(plan.tables) < possible:
        lines.append(f"Tables: a balanced sample of {len(plan.tables):,} out of {possible:,}.")
    if plan.changed:
        lines.append(f"Changed part-way through the run: {listed(plan.changed)}.")
    return lines


def refusals(turned_away: list[Excluded], excluded: list[Excluded]) -> list[str]:
    """Apart from `notes`, since a reason may quote the bot."""
    return [
        f"Turned away: a new version of {gone.bot}, so the last plays on: {gone.reason}"
        for gone in turned_away
    ] + [f"Excluded: {gone.bot}: {gone.reason}" for gone in excluded]


def _settled(league: League, asked: Settling) -> str:
    found, first = (
        places(league, asked),
        "first place" if asked.places == 1 else f"first {asked.places} places",
    )
    pairs = [f"{one.bot} and {other.bot}" for one, other in found.open or found.equal]
    some = "; ".join(pairs[:3]) + (
        f"; and {count(len(pairs) - 3, 'more pair')}" if pairs[3:] else ""
    )
    if found.open:
        return f"Not settled within --max-hands {asked.max_hands:,}. Still in doubt: {some}."
    margin = f"{league.measure.write(asked.margin)} {league.measure.gap_words}"
    equal = f", or equal within {margin} ({some})" if found.equal else ""
    return f"Settled: the {first} {'is' if asked.places == 1 else 'are'} told apart{equal}."


def _radius(bot: Standing) -> float | None:
    if bot.mean is None or bot.low is None or bot.high is None:
        return None
    return max(bot.mean - bot.low, bot.high - bot.mean)  # a share's is cut off at 0 and 1


def whole(telling: Telling) -> dict[str, Any]:
    results, league = telling.results, telling.league
    plan, settled = results.plan, {}
    if plan.settling and results.complete:
        found = places(league, plan.settling)
        settled = {"settled": not found.open, "settled_by": found.reason}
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
        "standings": [
            {key: getattr(bot, key) for key in _FIELDS} | telling.fields(bot)
            for bot in league.standings
        ],
        "excluded": [{"bot": gone.bot, "reason": gone.reason} for gone in plan.excluded],
        "changed": plan.changed,
        "round": plan.round,
        "played": league.played,
        "skipped": [asdict(one) for one in plan.skipped],
        "turned_away": [{"bot": gone.bot, "reason": gone.reason} for gone in plan.turned_away],
        **settled,
        **({"luck": True} if telling.luck else {}),
    }


def _flat(bot: Standing) -> dict[str, Any]:
    row: dict[str, Any] = {}
    for key in _FIELDS:
        if key == "series":
            row |= {f"series_{result}": number for result, number in bot.series.items()}
        else:
            row[key] = getattr(bot, key)
    return row
