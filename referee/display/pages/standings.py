"""What the report and the site's front page share."""

from typing import Any

from msgspec.structs import asdict

from referee.bots.manifest import Excluded
from referee.display import rules, verdicts
from referee.display.pages.charts import Axis
from referee.display.verdicts import gauntlet
from referee.display.verdicts.notes import ESTIMATE, notes, refusals
from referee.results.findings import Findings
from referee.results.findings.duel import DuelFindings
from referee.results.findings.gauntlet import GauntletFindings


def standings_section(
    findings: Findings, turned_away: list[Excluded], excluded: list[Excluded], *, final: bool = True
) -> dict[str, Any]:
    """What the headline, league.html and field.html need."""
    field = gauntlet.field_of(findings) if isinstance(findings, GauntletFindings) else ""
    return {
        "field": field,
        "findings": findings,
        "league": findings.league,
        "verdict": verdicts.of_run(findings, final=final),
        "against_the_field": gauntlet.AGAINST_THE_FIELD,
        "noun": "candidate" if field else "bot",
        "is_duel": isinstance(findings, DuelFindings),
        "mean_name": findings.measure.name,
        "sign": findings.measure.sign,
        "estimate": ESTIMATE if findings.plan.estimates else "",  # it goes above the table
        "notes": [one for one in notes(findings) if one != ESTIMATE]
        + refusals(turned_away, excluded),
        "axis": Axis(findings),
    }


def rules_section(findings: Findings) -> dict[str, Any]:
    """What rules.html needs."""
    plan, design = findings.plan, {}
    if isinstance(findings, DuelFindings):
        design = asdict(findings.design)
    elif isinstance(findings, GauntletFindings):
        design = {"against": ", ".join(findings.field)}
    return {
        "results": findings.results,
        "plan": plan,
        "design": design,
        "sections": rules.sections(plan.rules, plan.limits),
        "limits": asdict(plan.limits),
    }
