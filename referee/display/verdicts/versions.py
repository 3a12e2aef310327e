"""Whether a version beat the one before, in words."""

from referee.display.text import count
from referee.display.verdicts.phrases import Verdict
from referee.results.versions import VersionComparison

_WHY_NOT = {
    "other rules": "They played under different rules or limits.",
    "other field": "So far they have not met the same opponents in the same versions.",
    "too few": "They have played too few series against the same opponents.",
}


def of_comparison(found: VersionComparison) -> Verdict:
    earlier, measure = f"version {found.earlier}", found.measure
    if measure is None or found.low is None or found.high is None:
        return Verdict(f"It cannot be compared with {earlier}.", [_WHY_NOT[found.verdict]])
    who = (
        "the one opponent" if found.opponents == 1 else f"the {count(found.opponents, 'opponent')}"
    )
    against, write = f"Against {who} that both met, it did", measure.write
    if found.verdict == "unsure":
        span = f"from {write(-found.low)} {measure.gap_words} worse to {write(found.high)} better"
        said = f"Against {who} that both met, it could be anything {span}."
        return Verdict(f"Too close to call against {earlier}.", [said])
    least, most = sorted([abs(found.low), abs(found.high)])
    gap = f"{write(abs(found.advantage))} {measure.gap_words} {found.verdict}"
    said = f"{against} {gap} ({write(least)} to {write(most)})."
    return Verdict(f"{found.verdict.capitalize()} than {earlier}.", [said])
