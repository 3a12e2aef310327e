"""Puts the report together, with the sections that it shares with the site's front page."""

from itertools import zip_longest
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from referee.bots.manifest import Excluded
from referee.display import rules, verdicts
from referee.display.pages import charts
from referee.display.pages.hands import Library
from referee.display.pages.paths import PathHider
from referee.display.pages.templating import templates
from referee.display.verdicts.notes import ESTIMATE, luck_story, notes, refusals
from referee.display.verdicts.run import AGAINST_THE_FIELD, field_of
from referee.results.findings import Findings, findings_of
from referee.results.findings.details import OpponentGaps, history, profiles
from referee.results.gate import Gate, Viewer, is_kept
from referee.results.luck.adjusted import Luck
from referee.store.reader import Results
from referee.store.records import HandId

_FAULTS_A_BOT = 3
_FAULTS_EXPLAINED = 60
_MOMENTS = 60


def render(
    results: Results, asked: list[HandId], *, with_logs: bool = False, luck: Luck | None = None
) -> str:
    summaries = list(results.summaries())
    plan, findings = results.plan, findings_of(results, luck, summaries)
    gate = Gate(results, Viewer("organiser", with_logs=with_logs))
    records = gate.faults(_FAULTS_A_BOT)
    at_fault = [records[bot.bot] for bot in findings.league.standings if bot.bot in records]
    # Every bot's first fault comes before any bot's second.
    rounds = zip_longest(*(record.examples for record in at_fault))
    explained = [one for examples in rounds for one in examples if one][:_FAULTS_EXPLAINED]
    excluded, turned_away = gate.refusals(plan.excluded), gate.refusals(plan.turned_away)
    hide = PathHider(results)
    library = Library(results, gate, hide, luck=bool(luck))
    library.add_league(findings, summaries, explained, list(dict.fromkeys(asked)))
    shared = standings_section(findings, turned_away, excluded)
    axis = shared["axis"]
    heat = charts.heat_map(findings, axis)
    gaps = OpponentGaps(findings, luck.summaries if luck else summaries)
    template = templates(results, hide).get_template("page.html")
    return template.render(
        shared | rules_section(findings),
        file=Path(results.path.name),
        comparison=charts.comparison(findings),
        heat=heat,
        opponents=charts.opponents(findings, gaps, axis, heat.bots),
        course=charts.course(
            findings, axis, history(results, findings.league, summaries, _MOMENTS)
        ),
        profiles=profiles(plan, summaries),
        luck_story=luck_story(findings),
        records=records,
        explained=explained,
        excluded=excluded,
        turned_away=turned_away,
        quoting=gate.quotes_all,
        deals_kept=is_kept(results, plan.round),
        library=library,
    )


def standings_section(
    findings: Findings,
    turned_away: list[Excluded],
    excluded: list[Excluded],
    *,
    closed: bool = True,
) -> dict[str, Any]:
    """What the headline, league.html and field.html need."""
    field = field_of(findings.gauntlet) if findings.gauntlet else ""
    return {
        "field": field,
        "findings": findings,
        "league": findings.league,
        "verdict": verdicts.of_run(findings, closed=closed),
        "against_the_field": AGAINST_THE_FIELD,
        "noun": "candidate" if field else "bot",
        "mean_name": findings.measure.name,
        "sign": findings.measure.sign,
        "estimate": ESTIMATE if findings.plan.estimates else "",  # it goes above the table
        "notes": [one for one in notes(findings) if one != ESTIMATE]
        + refusals(turned_away, excluded),
        "axis": charts.Axis(findings),
    }


def rules_section(findings: Findings) -> dict[str, Any]:
    """What rules.html needs."""
    plan, design = findings.plan, {}
    if findings.duel:
        design = asdict(findings.duel.design)
    elif findings.gauntlet:
        design = {"against": ", ".join(findings.gauntlet.field.values())}
    return {
        "findings": findings,
        "plan": plan,
        "design": design,
        "sections": rules.sections(plan.rules, plan.limits),
        "limits": asdict(plan.limits),
    }
