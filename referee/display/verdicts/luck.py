"""What `--luck` found."""

from referee.results.findings import Findings


def notes(findings: Findings) -> list[str]:
    words = findings.measure.gap_words
    return [f"Luck is in {words}, and positive when lucky. Real scores decide the ranks."]


def story(findings: Findings) -> str:
    if not findings.luck_summary:
        return ""
    measure = findings.measure
    (most, best), (least, worst), leader, overtakes, surely = findings.luck_summary
    if measure.write(least) == measure.write(most):
        return "The cards favoured nobody."
    top = f"Without luck, {leader.bot} is still first."
    if overtakes:
        top = f"Without luck, {leader.bot} would be ahead of {overtakes.bot}"
        top += "." if surely else ", but that could be chance."
    gained, lost = (measure.write(one, signed=True) for one in (most, least))
    return (
        f"The cards were kindest to {best} ({gained} {measure.gap_words}) "
        f"and least kind to {worst} ({lost}). {top}"
    )
