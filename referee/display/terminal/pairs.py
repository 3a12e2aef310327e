"""Each pair of bots at the tables they shared."""

from itertools import pairwise

from referee.analysis.luck.adjusted import Luck
from referee.analysis.standings import League, Pair
from referee.display.terminal.grid import Grid, as_csv, as_json
from referee.display.text import columns, paragraph, plain
from referee.store.reader import Results

_FIELDS = ["bot", "other", "series", "advantage", "low", "high"]
_MOST_LISTED = 10  # bots
_COLUMNS = 60
_NAME = 14


def show(results: Results, style: str, only: str | None, luck: Luck | None = None) -> str:
    league = luck.league if luck else League.of(results)
    pairs = league.pairs()
    if only is not None:
        entry = results.find_bot(only)
        both_ways = [*(pair.swapped() for pair in pairs), *pairs]
        pairs = [pair for pair in both_ways if pair.bot.entry == entry]
    values = [[pair.bot.bot, pair.other.bot, *pair[2:]] for pair in pairs]
    if style == "json":
        return as_json({"pairs": [dict(zip(_FIELDS, row, strict=True)) for row in values]})
    if style == "csv":
        return as_csv(_FIELDS, values)
    title = f"{results.plan.name}: head to head" + ", with luck taken out" * bool(luck)
    if style != "text" or only is not None or len(league.bots) <= _MOST_LISTED:
        return _grid(league, pairs, title).render(style)
    neighbours = {(one.entry, other.entry) for one, other in pairwise(league.standings)}
    close = [pair for pair in pairs if (pair.bot.entry, pair.other.entry) in neighbours]
    grid = _grid(league, close, "Each bot against the next in the table")
    grid.notes.append("For all of one bot's pairs add --bot NAME; for every pair, --format csv.")
    return f"{paragraph(plain(title))}\n\n{_chart(league, pairs)}\n\n{grid.render(style)}"


def _grid(league: League, pairs: list[Pair], title: str) -> Grid:
    plan = league.plan
    rows = [
        [
            pair.bot.bot,
            pair.other.bot,
            str(pair.series),
            plan.measure.write(pair.advantage, signed=True),
            plan.measure.span(pair.low, pair.high),
            ("ahead" if pair.advantage > 0 else "behind") if pair.settled else "unclear",
        ]
        for pair in pairs
    ]
    note = (
        f"The gap is in {plan.measure.gap_name} at shared tables, and is positive when the first "
        "bot did better. Each interval stands alone: about 1 in 20 misses the truth."
    )
    headings = ["bot", "against", "series", "gap", "95% interval", "verdict"]
    return Grid(headings, rows, {0, 1, 5}, title, [note if rows else "No pair has met yet."])


def _chart(league: League, pairs: list[Pair]) -> str:
    """One character a pair, with rows and columns both in the order of the table."""
    marks = {(bot.entry, bot.entry): "\\" for bot in league.bots}
    for pair in [*pairs, *(pair.swapped() for pair in pairs)]:
        mark = ("+" if pair.advantage > 0 else "-") if pair.settled else "."
        marks[pair.bot.entry, pair.other.entry] = mark
    lines = []
    for start in range(0, len(league.bots), _COLUMNS):
        others = league.standings[start : start + _COLUMNS]
        ruler = "".join(f"{start + n + 1:<5}" for n in range(0, len(others), 5))
        lines.append(" " * (_NAME + 6) + ruler.rstrip())
        for number, bot in enumerate(league.standings, 1):
            row = "".join(marks.get((bot.entry, other.entry), " ") for other in others)
            lines.append(f"{number:>4} {_fit(plain(bot.bot))} {row}".rstrip())
        lines.append("")
    key = "The row's bot is: + ahead of the column's, - behind it, . not told apart from it."
    return "\n".join([*lines, paragraph(key)])


def _fit(name: str) -> str:
    while columns(name) > _NAME:
        name = name[:-2] + "…"
    return name + " " * (_NAME - columns(name))
