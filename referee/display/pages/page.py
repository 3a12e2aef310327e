"""Puts the report together."""

from itertools import zip_longest
from pathlib import Path

from referee.display.pages import charts, pairs
from referee.display.pages.comparison import comparison
from referee.display.pages.hands import Library
from referee.display.pages.paths import PathHider
from referee.display.pages.standings import rules_section, standings_section
from referee.display.pages.templating import templates
from referee.display.verdicts.luck import story
from referee.results.findings import findings_of
from referee.results.gate import Gate, Viewer
from referee.results.luck.adjusted import Luck
from referee.store.reader import Results
from referee.store.records import HandId

_FAULTS_A_BOT = 3
_FAULTS_EXPLAINED = 60


def render(
    results: Results, asked: list[HandId], *, with_logs: bool = False, luck: Luck | None = None
) -> str:
    plan, findings = results.plan, findings_of(results, luck)
    gate = Gate(results, Viewer("organiser", with_logs=with_logs))
    records = gate.faults(_FAULTS_A_BOT)
    at_fault = [records[bot.bot] for bot in findings.league.standings if bot.bot in records]
    # Every bot's first fault comes before any bot's second.
    rounds = zip_longest(*(record.examples for record in at_fault))
    explained = [one for examples in rounds for one in examples if one][:_FAULTS_EXPLAINED]
    excluded, turned_away = gate.refusals(plan.excluded), gate.refusals(plan.turned_away)
    hide = PathHider(results)
    library = Library(results, gate, hide, luck=bool(luck))
    library.add_league(findings, explained, list(dict.fromkeys(asked)))
    shared = standings_section(findings, turned_away, excluded)
    axis = shared["axis"]
    heat = pairs.heat_map(findings, axis)
    template = templates(results, hide).get_template("page.html")
    return template.render(
        shared | rules_section(findings),
        file=Path(results.path.name),
        comparison=comparison(findings),
        heat=heat,
        opponents=pairs.opponents(findings, axis, heat.bots),
        course=charts.course(findings, axis),
        luck=luck,
        luck_story=story(findings),
        records=records,
        explained=explained,
        excluded=excluded,
        turned_away=turned_away,
        quoting=gate.quotes_all,
        library=library,
    )
