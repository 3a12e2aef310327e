"""A duel's verdict."""

from referee.display.text import count, listed
from referee.display.verdicts.phrases import EntryVerdict, Verdict, gap_figure
from referee.results.duel import LEAST_SERIES
from referee.results.findings.duel import DuelFindings, DuelVerdict

_BY_LUCK = "This duel was judged with luck taken out. Add --luck to see that verdict."
_FIXED = f"That is a fixed-size 95% interval, since a verdict needs at least {LEAST_SERIES} series."


def of_run(findings: DuelFindings) -> Verdict:
    found = findings.of_leader
    first, second = findings.names[found.bot], findings.names[found.other]
    headline = {
        "equal": f"{first} and {second} are equal",
        "undecided": f"No verdict{'' if findings.complete else ' yet'} on {first} and {second}",
    }.get(found.verdict, f"{first} is better than {second}")
    return Verdict(headline, sentences(findings, found))


def of_entry(findings: DuelFindings, entry: int) -> EntryVerdict:
    if entry in findings.fillers:
        rivals = listed(findings.names[rival] for rival in findings.rivals)
        return EntryVerdict("fills a seat", [f"It has no rank, as the duel is between {rivals}."])
    found = findings.verdict.of(entry)
    other = findings.names[found.other]
    headline = {
        "equal": f"is equal to {other}",
        "undecided": f"has no verdict{'' if findings.complete else ' yet'} against {other}",
    }.get(found.verdict, f"is {found.verdict} than {other}")
    figures = []
    if found.interval:
        figures = [gap_figure(findings.measure, "Lead", found.advantage, *found.interval)]
    return EntryVerdict(headline, sentences(findings, found), figures)


def sentences(findings: DuelFindings, found: DuelVerdict) -> list[str]:
    said = [_sentence(findings, found), *[_FIXED] * (found.interval_kind == "fixed")]
    return said + [_BY_LUCK] * findings.lacks_its_luck


def _sentence(findings: DuelFindings, found: DuelVerdict) -> str:
    first, second = findings.names[found.bot], findings.names[found.other]
    measure, hands = findings.measure, count(found.hands, "hand")
    if not found.interval:
        return (
            f"Undecided between {first} and {second} after {hands}: "
            f"a verdict needs at least {LEAST_SERIES} series."
        )
    gap, span = measure.write(found.advantage, signed=True), measure.span(*found.interval)
    if found.verdict == "equal":
        margin = f"{measure.write(findings.design.margin)} {measure.gap_words}"
        said = f"{first} and {second} are equal within {margin}: the gap is {gap} ({span})"
    elif found.verdict == "undecided":
        state = "Undecided" if findings.complete else "Undecided so far"
        size = f"{measure.write(abs(found.advantage))} {measure.gap_words}"
        side = "behind" if found.advantage < 0 else "ahead of"
        said = f"{state}: {first} is {size} {side} {second} (its true lead could be {span})"
    else:
        near, far = map(measure.write, sorted(map(abs, found.interval)))
        size = f"{measure.write(abs(found.advantage))} {measure.gap_words}"
        said = f"{first} is {found.verdict} than {second} by {size} ({near} to {far})"
    hands += " with luck taken out" * bool(findings.luck)
    return f"{said}, over {hands}{_faults(findings, found)}."


def _faults(findings: DuelFindings, found: DuelVerdict) -> str:
    names = findings.names
    had = [f"{names[entry]} had {faults:,}" for entry, faults in found.faults.items() if faults]
    if not had:
        return ""
    if not found.decided_by_faults:
        return f"; faults did not decide it ({listed(had)})"
    lead = found.advantage_without_faults
    gap = f"{findings.measure.write(abs(lead))} {'behind' if lead < 0 else 'ahead'}"
    return (
        f"; faults decided it ({listed(had)}), "
        f"and without their penalties {names[found.bot]} would be {gap}"
    )
