"""Each pair of bots at the tables they shared."""

from itertools import pairwise

from referee.display import figures
from referee.display.sheet import Sheet, as_csv, as_json
from referee.display.text import columns, paragraph, plain
from referee.results.reader import Results
from referee.results.standings import League, Pair

_FIELDS = ["bot", "other", "series", "advantage", "low", "high"]
_MOST_LISTED = 10  # bots
_COLUMNS = 60
_NAME = 14


def show(results: Results, style: str, only: str | None) -> str:
    league = League(results.plan, results.summaries())
    pairs = league.pairs()
    if only is not None:
        place = results.find_bot(only)
        both_ways = [*(pair.swapped() for pair in pairs), *pairs]
        pairs = [pair for pair in both_ways if pair.bot.place == place]
    values = [[pair.bot.bot, pair.other.bot, *pair[2:]] for pair in pairs]
    if style == "json":
        return as_json({"pairs": [dict(zip(_FIELDS, row, strict=True)) for row in values]})
    if style == "csv":
        return as_csv(_FIELDS, values)
    title = f"{results.plan.name}: head to head"
    if style != "text" or only is not None or len(league.bots) <= _MOST_LISTED:
        return _sheet(league, pairs, title).render(style)
    neighbours = {(one.place, other.place) for one, other in pairwise(league.standings)}
    close = [pair for pair in pairs if (pair.bot.place, pair.other.place) in neighbours]
    sheet = _sheet(league, close, "Each bot against the next in the table")
    sheet.notes.append("For all of one bot's pairs add --bot NAME; for every pair, --format csv.")
    return f"{paragraph(plain(title))}\n\n{_chart(league, pairs)}\n\n{sheet.render(style)}"


def _sheet(league: League, pairs: list[Pair], title: str) -> Sheet:
    plan = league.plan
    rows = [
        [
            pair.bot.bot,
            pair.other.bot,
            str(pair.series),
            figures.mean(plan, pair.advantage, signed=True),
            figures.span(plan, pair.low, pair.high),
            ("ahead" if pair.advantage > 0 else "behind") if pair.settled else "unclear",
        ]
        for pair in pairs
    ]
    unit = "share of series" if plan.ranked_by == "series" else figures.measure(plan)
    note = (
        f"The gap is in {unit} at shared tables, and is positive when the first bot did better. "
        "Each interval stands alone: about 1 in 20 misses the truth."
    )
    headings = ["bot", "against", "series", "gap", "95% interval", "verdict"]
    return Sheet(headings, rows, {0, 1, 5}, title, [note if rows else "No pair has met yet."])


def _chart(league: League, pairs: list[Pair]) -> str:
    """One character a pair, with rows and columns both in the order of the table."""
    marks = {(bot.place, bot.place): "\\" for bot in league.bots}
    for pair in [*pairs, *(pair.swapped() for pair in pairs)]:
        mark = ("+" if pair.advantage > 0 else "-") if pair.settled else "."
        marks[pair.bot.place, pair.other.place] = mark
    lines = []
    for start in range(0, len(league.bots), _COLUMNS):
        others = league.standings[start : start + _COLUMNS]
        ruler = "".join(f"{start + n + 1:<5}" for n in range(0, len(others), 5))
        lines.append(" " * (_NAME + 6) + ruler.rstrip())
        for number, bot in enumerate(league.standings, 1):
            row = "".join(marks.get((bot.place, other.place), " ") for other in others)
            lines.append(f"{number:>4} {_fit(plain(bot.bot))} {row}".rstrip())
        lines.append("")
    key = "The row's bot is: + ahead of the column's, - behind it, . not told apart from it."
    return "\n".join([*lines, paragraph(key)])


def _fit(name: str) -> str:
    while columns(name) > _NAME:
        name = name[:-2] + "…"
    return name + " " * (_NAME - columns(name))
