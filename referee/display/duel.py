"""A duel's verdict."""

from typing import Any

from referee.display import figures
from referee.display.sheet import Sheet, as_csv, as_json
from referee.display.text import count, listed, paragraph, plain
from referee.results.duel import LEAST_SERIES, Judge
from referee.results.reader import Results


def show(results: Results, style: str) -> str:
    judge = Judge.of(results.plan, results.summaries())
    low, high = judge.interval or (None, None)
    fields: dict[str, Any] = {"verdict": judge.verdict, "advantage": judge.advantage}
    fields |= {"low": low, "high": high, "hands": judge.hands}
    fields |= {"decided_by_faults": judge.decided_by_faults, "results": str(results.path)}
    if style == "json":
        return as_json(fields)
    if style == "csv":
        return as_csv(list(fields), [fields.values()])
    verdict = sentence(judge, results.complete)
    if style == "text":
        return paragraph(plain(verdict)) + "\n"
    return Sheet([], [], set(), notes=[verdict]).render(style)


def so_far(judge: Judge) -> str:
    """Short enough for a progress line."""
    gap = figures.mean(judge.plan, judge.advantage, signed=True)
    interval = f" ({figures.span(judge.plan, *judge.interval)})" if judge.interval else ""
    return f"{gap}{interval} after {count(judge.hands, 'hand')}"


def sentence(judge: Judge, complete: bool) -> str:
    plan = judge.plan
    first, second = plan.bots[0].name, plan.bots[1].name
    measure, hands = figures.measure(plan), count(judge.hands, "hand")
    if not judge.interval:
        return (
            f"Undecided between {first} and {second} after {hands}: "
            f"a verdict needs at least {LEAST_SERIES} series."
        )
    verdict, (low, high) = judge.verdict, judge.interval
    if verdict in ("better", "worse"):
        near, far = (figures.mean(plan, end) for end in sorted([abs(low), abs(high)]))
        gap = figures.mean(plan, abs(judge.advantage))
        said = f"{first} is {verdict} than {second} by {gap} {measure} ({near} to {far})"
    else:
        gap = figures.mean(plan, judge.advantage, signed=True)
        interval = f"({figures.span(plan, low, high)})"
        if verdict == "equal":
            margin = figures.mean(plan, judge.margin)
            said = f"{first} and {second} are equal within {margin} {measure}"
            said += f": the gap is {gap} {interval}"
        else:
            state = "Undecided" if complete else "Undecided so far"
            said = f"{state}: the lead of {first} over {second} is {gap} {measure} {interval}"
    return f"{said}, over {hands}{_faults(judge)}."


def _faults(judge: Judge) -> str:
    plan = judge.plan
    had = [f"{b.name} had {n:,}" for b, n in zip(plan.bots, judge.faults, strict=False) if n]
    if not had:
        return ""
    if not judge.decided_by_faults:
        return f"; faults did not decide it ({listed(had)})"
    gap = figures.mean(plan, judge.advantage_without_faults, signed=True)
    return (
        f"; faults decided it ({listed(had)}), "
        f"and without their penalties the lead of {plan.bots[0].name} is {gap}"
    )
