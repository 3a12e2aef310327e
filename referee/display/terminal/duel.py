"""A duel's verdict."""

from typing import Any

from referee.analysis.duel import LEAST_SERIES, DuelJudge
from referee.display.terminal.grid import Grid, as_csv, as_json
from referee.display.text import count, listed, paragraph, plain
from referee.schedule.measures import Adjusted
from referee.store.reader import Results


def show(results: Results, judge: DuelJudge, style: str) -> str:
    low, high = judge.interval or (None, None)
    fields: dict[str, Any] = {"verdict": judge.verdict, "advantage": judge.advantage}
    fields |= {"low": low, "high": high, "hands": judge.hands}
    fields |= {"decided_by_faults": judge.decided_by_faults, "results": str(results.path)}
    if isinstance(judge.measure, Adjusted):
        fields["luck"] = True
    if style == "json":
        return as_json(fields)
    if style == "csv":
        return as_csv(list(fields), [fields.values()])
    verdict = sentence(results, judge)
    if style == "text":
        return paragraph(plain(verdict)) + "\n"
    return Grid([], [], set(), notes=[verdict]).render(style)


def leader_first(judge: DuelJudge) -> list[int]:
    """The rivals, as they were named until there is an interval to go by."""
    return judge.rivals[::-1] if judge.interval and judge.advantage < 0 else judge.rivals


def headline(results: Results, judge: DuelJudge) -> str:
    first, second = (results.names[entry] for entry in leader_first(judge))
    headlines = {
        "equal": f"{first} and {second} are equal",
        "undecided": f"No verdict{'' if results.complete else ' yet'} on {first} and {second}",
    }
    return headlines.get(judge.verdict, f"{first} is better than {second}")


def sentence(results: Results, judge: DuelJudge, *, of_leader: bool = False) -> str:
    """Its subject is the bot that was named first, or else the one that is ahead."""
    plan, rivals = results.plan, leader_first(judge) if of_leader else judge.rivals
    first, second = (results.names[entry] for entry in rivals)
    way = 1 if rivals == judge.rivals else -1
    measure, hands = plan.measure.gap_words, count(judge.hands, "hand")
    if not judge.interval:
        return (
            f"Undecided between {first} and {second} after {hands}: "
            f"a verdict needs at least {LEAST_SERIES} series."
        )
    verdict, (low, high) = judge.verdict, sorted(way * end for end in judge.interval)
    if verdict in ("better", "worse"):
        near, far = (plan.measure.write(end) for end in sorted([abs(low), abs(high)]))
        gap = plan.measure.write(abs(judge.advantage))
        verdict = "better" if low > 0 else "worse"
        said = f"{first} is {verdict} than {second} by {gap} {measure} ({near} to {far})"
    else:
        gap = plan.measure.write(way * judge.advantage, signed=True)
        interval = f"({plan.measure.span(low, high)})"
        if verdict == "equal":
            margin = plan.measure.write(judge.margin)
            said = f"{first} and {second} are equal within {margin} {measure}"
            said += f": the gap is {gap} {interval}"
        else:
            state = "Undecided" if results.complete else "Undecided so far"
            said = f"{state}: the lead of {first} over {second} is {gap} {measure} {interval}"
    hands += " with luck taken out" * isinstance(judge.measure, Adjusted)
    return f"{said}, over {hands}{_faults(results, judge, first, way)}."


def _faults(results: Results, judge: DuelJudge, first: str, way: int) -> str:
    plan, names = results.plan, results.names
    had = [f"{names[entry]} had {faults:,}" for entry, faults in judge.faults.items() if faults]
    if not had:
        return ""
    if not judge.decided_by_faults:
        return f"; faults did not decide it ({listed(had)})"
    gap = plan.measure.write(way * judge.advantage_without_faults, signed=True)
    return (
        f"; faults decided it ({listed(had)}), "
        f"and without their penalties the lead of {first} is {gap}"
    )
