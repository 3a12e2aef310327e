"""Each pair of bots at the tables they shared."""

from itertools import pairwise

from msgspec.structs import astuple

from referee.display.figures import series_played
from referee.display.terminal.grid import Grid, as_csv, as_json
from referee.display.text import columns, paragraph, plain
from referee.display.verdicts.run import duel_sentences, without_luck
from referee.results.findings import Findings, findings_of
from referee.results.findings.published import PairRow
from referee.results.luck.adjusted import Luck
from referee.results.standings import League, Pair
from referee.store.reader import Results

_MOST_LISTED = 10  # bots
_COLUMNS = 60
_MOST_CHARTED = 120
_NAME = 14
_VERDICTS = {1: "ahead", -1: "behind", 0: "too close to call"}
_MARKS = {1: "+", -1: "-", 0: "."}


def show(results: Results, style: str, only: str | None, luck: Luck | None = None) -> str:
    findings = findings_of(results, luck)
    league = findings.compared
    if only is None:
        pairs = league.pairs()
    else:
        entry = results.find_bot(only)
        pairs = league.pairs_of(entry) if any(bot.entry == entry for bot in league.bots) else []
    if style == "json":
        return as_json({"pairs": [PairRow.of(pair) for pair in pairs]})
    if style == "csv":
        return as_csv(PairRow.__struct_fields__, (astuple(PairRow.of(pair)) for pair in pairs))
    what = "candidates compared" if findings.gauntlet else "head to head"
    title = f"{findings.name}: {what}{without_luck(findings)}"
    if style != "text" or only is not None or len(league.bots) <= _MOST_LISTED:
        return _grid(findings, pairs, title).render(style)
    neighbours = {(one.entry, other.entry) for one, other in pairwise(league.standings)}
    close = [pair for pair in pairs if (pair.bot.entry, pair.other.entry) in neighbours]
    grid = _grid(findings, close, "Each bot against the next in the standings")
    if pairs and not close:
        grid.notes = ["No two bots that are next to each other in the standings have met."]
    grid.notes.append("For all of one bot's pairs add --bot NAME; for every pair, --format csv.")
    return f"{paragraph(plain(title))}\n\n{_chart(league, pairs)}\n\n{grid.render(style)}"


def _grid(findings: Findings, pairs: list[Pair], title: str) -> Grid:
    plan = findings.plan
    rows = [
        [
            pair.bot.bot,
            pair.other.bot,
            str(series_played(plan, pair)),
            plan.measure.write(pair.advantage, signed=True),
            plan.measure.span(pair.low, pair.high),
            _verdict(findings, pair),
        ]
        for pair in pairs
    ]
    headings = ["bot", "against", "series", "gap", "95% interval", "verdict"]
    return Grid(
        headings, rows, {0, 1, 5}, title, _notes(findings) if rows else ["No pair has met yet."]
    )


def _verdict(findings: Findings, pair: Pair) -> str:
    if findings.duel and {pair.bot.entry, pair.other.entry} == {*findings.duel.rivals}:
        return findings.duel.verdict.of(pair.bot.entry).verdict
    return _VERDICTS[pair.sign]


def _notes(findings: Findings) -> list[str]:
    where = "at shared tables"
    if findings.gauntlet:
        where = "against the field, since candidates never meet"
    said = [
        f"The gap is in {findings.measure.gap_name} {where}, and is positive when the first bot "
        "did better. Each interval stands alone: about 1 in 20 misses the truth."
    ]
    if findings.duel:
        why = "it was checked as play went on"
        if findings.duel.verdict.interval_kind == "fixed":
            why = "it allows for a difference too rare to have shown yet"
        said.append(
            "These intervals suppose a fixed number of series. The duel's verdict has a wider one, "
            f"since {why}."
        )
        said += duel_sentences(findings, findings.duel)
    return said


def _chart(league: League, pairs: list[Pair]) -> str:
    """One character a pair, with rows and columns both in the order of the table."""
    marks = {(bot.entry, bot.entry): "\\" for bot in league.bots}
    for pair in [*pairs, *(pair.swapped() for pair in pairs)]:
        marks[pair.bot.entry, pair.other.entry] = _MARKS[pair.sign]
    lines, charted = [], league.standings[:_MOST_CHARTED]
    for start in range(0, len(charted), _COLUMNS):
        others = charted[start : start + _COLUMNS]
        ruler = "".join(f"{start + n + 1:<5}" for n in range(0, len(others), 5))
        lines.append(" " * (_NAME + 6) + ruler.rstrip())
        for number, bot in enumerate(charted, 1):
            row = "".join(marks.get((bot.entry, other.entry), " ") for other in others)
            lines.append(f"{number:>4} {_fit(plain(bot.bot))} {row}".rstrip())
        lines.append("")
    key = "The row's bot is: + ahead of the column's, - behind it, . too close to call."
    if league.plan.estimates:
        key += " A blank means that the two did not meet."
    if len(charted) < len(league.bots):
        key += f" These are the first {len(charted)} bots."
    return "\n".join([*lines, paragraph(key)])


def _fit(name: str) -> str:
    while columns(name) > _NAME:
        name = name[:-2] + "…"
    return name + " " * (_NAME - columns(name))
