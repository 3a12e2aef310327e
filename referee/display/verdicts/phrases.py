"""What the verdicts of all designs share."""

from collections.abc import Sequence
from typing import NamedTuple

from referee.display.text import listed
from referee.results.findings.common import CommonFindings
from referee.results.findings.naming import name_of
from referee.results.standings import Standing
from referee.schedule.measures import Measure
from referee.store.reader import Results


class Verdict(NamedTuple):
    headline: str
    sentences: list[str]


class KeyFigure(NamedTuple):
    title: str
    figure: str
    below: str


class EntryVerdict(NamedTuple):
    headline: str  # it follows the bot's name
    sentences: Sequence[str] = ()
    figures: Sequence[KeyFigure] = ()  # those that only its design has
    neighbours: Sequence[Standing] = ()  # it and the bots around it, in a large league


def title(results: Results) -> str:
    name, number = name_of(results), results.plan.round
    return name if number == 1 else f"{name}, round {number}"


def some(names: Sequence[str], last: str = "and", most: int = 4) -> str:
    if len(names) > most:
        others = f"{len(names) - most + 1:,} others"
        names = [*names[: most - 1], others if last == "and" else f"any of {others}"]
    return listed(names, last)


def so_far(findings: CommonFindings) -> str:
    return "" if findings.complete else " so far"


def without_luck(findings: CommonFindings) -> str:
    return ", with luck taken out" if findings.luck else ""


def shows_as_nothing(measure: Measure, gap: float) -> bool:
    return measure.write(gap) == measure.write(0)


def gap_size(measure: Measure, gap: float) -> str:
    if shows_as_nothing(measure, gap):
        return "too little to show in the standings"
    return f"{measure.write(gap)} {measure.gap_words}"


def gap_figure(
    measure: Measure, heading: str, value: float | None, low: float | None, high: float | None
) -> KeyFigure:
    below = "no interval yet" if low is None else f"95%: {measure.span(low, high)}"
    return KeyFigure(heading, measure.write(value, signed=True), below)


def how_sure_a_rank(bot: Standing) -> str:
    if bot.best_rank == bot.worst_rank:
        return "Chance does not explain that rank."
    return f"Allowing for chance, its true rank could be from {bot.best_rank} to {bot.worst_rank}."
