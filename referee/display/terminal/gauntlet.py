"""A gauntlet's table and gradebook."""

from collections.abc import Mapping
from typing import Any

from referee.analysis.gauntlet import Estimate, Mark
from referee.analysis.luck.adjusted import Luck
from referee.analysis.standings import League
from referee.display.terminal.grid import Grid
from referee.display.text import listed
from referee.schedule.measures import Measure

_VERDICTS = {
    1: "better than the field",
    -1: "worse than the field",
    0: "not told apart from the field",
}
_NAMED = 6


def fields(mark: Mark) -> dict[str, float | None]:
    return {
        name + end: value
        for name, estimate in mark._asdict().items()
        for end, value in zip(("", "_low", "_high"), estimate, strict=True)
    }


def grid(league: League, marks: Mapping[int, Mark], title: str, luck: Luck | None) -> Grid:
    measure, rows = league.measure, []
    for bot in league.standings:
        gap, advantage = marks[bot.entry]
        cells = ["-", "-"] if bot is league.bots[0] else _cells(measure, gap)
        row = [str(bot.rank), bot.bot, str(bot.hands), measure.write(bot.mean)]
        row += [measure.write(luck.of(bot).luck, signed=True)] if luck else []
        rows.append([*row, *cells, *_cells(measure, advantage), str(bot.faults)])
    mean = "series\nshare" if measure.percent else "per\nhand"
    headings = ["rank", "bot", "hands", mean, *["luck"] * bool(luck)]
    headings += ["gap", "95%\n±", "over\nfield", "95%\n±", "faults"]
    return Grid(headings, rows, {1}, title)


def key(league: League, field: list[str]) -> str:
    named = (
        field if len(field) <= _NAMED else [*field[: _NAMED - 1], f"{len(field) - _NAMED + 1} more"]
    )
    return (
        f"{league.measure.ranking} Every candidate played {listed(named)} on the same deals. The "
        f"gap is to {league.bots[0].bot}. Both it and the lead over the field are positive when "
        "better, and * marks one that is more than luck."
    )


def gradebook(
    league: League, marks: Mapping[int, Mark], rows: list[dict[str, Any]], field: list[str]
) -> list[dict[str, Any]]:
    """`rows` are the standings'. Those who were excluded get one too."""
    for row, bot in zip(rows, league.standings, strict=True):
        advantage = marks[bot.entry].advantage
        row["verdict"] = "too few series" if advantage.low is None else _VERDICTS[advantage.sign]
    gone = [one for one in league.plan.excluded if one.bot not in field]
    blank = dict.fromkeys(rows[0])
    return rows + [blank | {"bot": one.bot, "verdict": f"excluded: {one.reason}"} for one in gone]


def lead(league: League, marks: Mapping[int, Mark]) -> tuple[str, str]:
    """A headline, and a sentence."""
    best, measure = league.standings[0], league.measure
    if (advantage := marks[best.entry].advantage).low is None or best.mean is None:
        return "It is too early to say who does best", "Too few series have been played."
    level = [bot.bot for bot in league.standings if bot.rank == 1]
    if len(league.bots) == 1:
        headline = f"{best.bot} is {_VERDICTS[advantage.sign]}"
    elif len(level) > 1:
        headline = (
            f"{listed(level) if len(level) <= 3 else f'{len(level)} candidates'} do equally well"
        )
    else:
        headline = f"{best.bot} does best" + ", but it could be luck" * (best.worst_rank > 1)
    size, span = measure.write(advantage.value, signed=True), measure.span(*advantage[1:])
    return (
        headline,
        f"The lead of {best.bot} over the field is {size} {measure.gap_words} ({span}).",
    )


def _cells(measure: Measure, estimate: Estimate) -> list[str]:
    value, low, high = estimate
    radius = (
        None if value is None or low is None or high is None else max(value - low, high - value)
    )
    return ["*" * abs(estimate.sign) + measure.write(value, signed=True), measure.write(radius)]
