"""Puts the report together."""

from itertools import zip_longest
from pathlib import Path

from msgspec.structs import asdict

from referee.analysis.gate import Gate, Viewer
from referee.analysis.luck.adjusted import Luck
from referee.analysis.profiles import profiles
from referee.display import rules
from referee.display.pages import charts, pairs, verdict
from referee.display.pages.hands import Library
from referee.display.pages.paths import PathHider
from referee.display.pages.templating import templates
from referee.display.terminal.designs import telling_of
from referee.display.terminal.league import notes, refusals
from referee.display.terminal.luck import story
from referee.store.reader import Results
from referee.store.records import HandId

_FAULTS_A_BOT = 3
_FAULTS_EXPLAINED = 60


def render(
    results: Results, asked: list[HandId], *, with_logs: bool = False, luck: Luck | None = None
) -> str:
    plan, telling = results.plan, telling_of(results, luck)
    league = telling.league
    axis = charts.Axis(league)
    gate = Gate(results, Viewer("organiser", with_logs=with_logs))
    records = gate.faults(_FAULTS_A_BOT)
    at_fault = [records[bot.bot] for bot in league.standings if bot.bot in records]
    # Every bot's first fault comes before any bot's second.
    rounds = zip_longest(*(record.examples for record in at_fault))
    explained = [one for examples in rounds for one in examples if one][:_FAULTS_EXPLAINED]
    excluded, turned_away = gate.refusals(plan.excluded), gate.refusals(plan.turned_away)
    hide = PathHider(results)
    library = Library(results, gate, hide, luck=bool(luck))
    library.add_league(telling, league, explained, list(dict.fromkeys(asked)))
    met = pairs.both_ways(league)
    heat = pairs.heat_map(league, met, axis)
    template = templates(results, hide).get_template("page.html")
    return template.render(
        results=results,
        plan=plan,
        file=Path(results.path.name),
        league=league,
        verdict=verdict.verdict(telling, league),
        comparison=verdict.comparison(telling, league),
        mean_name=plan.measure.name,
        sign=plan.measure.sign,
        caveat=telling.caveat,
        design=telling.settings,
        notes=notes(telling, league) + refusals(turned_away, excluded),
        axis=axis,
        heat=heat,
        opponents=pairs.opponents(league, met, axis, heat.bots),
        course=charts.course(results, league, axis),
        profiles=profiles(plan, results.summaries()),
        luck=luck,
        luck_story=story(league, luck) if luck else "",
        records=records,
        explained=explained,
        excluded=excluded,
        turned_away=turned_away,
        quoting=gate.quotes_all,
        library=library,
        sections=rules.sections(plan.rules, plan.limits),
        limits=asdict(plan.limits),
    )
