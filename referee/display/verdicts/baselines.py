"""Where an entry stands against the baselines."""

from referee.display.text import listed
from referee.results.findings.common import CommonFindings

_SIDES = {
    "ahead": "It is ahead of the {}.",
    "behind": "It is behind the {}.",
    "unsure": "Against the {}, it is too close to call.",
}


def of_entry(findings: CommonFindings, entry: int) -> list[str]:
    said = ["It is one of the organiser's baselines."] if entry in findings.baselines else []
    sides = findings.against_baselines(entry)
    for side, sentence in _SIDES.items():
        if names := [findings.names[other] for other in sides if sides[other] == side]:
            said.append(sentence.format(f"baseline{'s' * (len(names) > 1)} {listed(names)}"))
    return said
