"""What a run found, worked out once. The terminal, JSON, CSV and every page only render it.

`records` says what is found, and `published` is the documented JSON. What only some pages need,
and would make `table` or a site's refresh dear, is in `details` and is asked for separately.
"""

import dataclasses
from collections.abc import Iterable
from itertools import combinations

from msgspec.structs import replace

from referee.results.duel import DuelJudge
from referee.results.findings.details import without_faults
from referee.results.findings.records import (
    DuelPart,
    DuelVerdict,
    Findings,
    FirstPlace,
    GauntletPart,
    LuckPart,
    LuckSummary,
    RoundRobinPart,
)
from referee.results.gate import spent_seed
from referee.results.gauntlet import marks
from referee.results.luck.adjusted import Luck, own_luck
from referee.results.prizes import prizes_of
from referee.results.settling import places
from referee.results.standings import KeptSums, League, Pair, Standing
from referee.schedule.designs import Duel, Gauntlet, gauntlet_name, league_name
from referee.store.reader import Results
from referee.store.records import Summary

__all__ = ["Findings", "findings_of", "name_of"]

_ENOUGH_SERIES = 10  # from each seat, over all of a bot's tables


def findings_of(
    results: Results,
    luck: Luck | None = None,
    summaries: list[Summary] | None = None,
    name: str = "",
    kept: KeptSums | None = None,
) -> Findings:
    """Given the summaries that count, `name_of` and any `own_luck`, the file may be closed."""

    def real() -> Iterable[Summary]:
        return results.summaries() if summaries is None else summaries

    luck = luck or own_luck(results, real())
    league = League(results.plan, results.names, real(), kept=kept)
    findings = _common(results, name or name_of(results), league, luck)
    compared = luck.summaries if luck else real()
    match results.plan.design:
        case Duel() as design:
            findings = _as_duel(findings, design, compared)
        case Gauntlet() as design:
            findings = _as_gauntlet(findings, design, compared)
        case _:
            findings = _as_round_robin(findings)
    if _is_too_short(findings):
        findings = replace(findings, too_short=True, hides_intervals=_intervals_mislead(findings))
    return _with_luck(findings, luck) if luck else findings


def name_of(results: Results) -> str:
    """A name that nobody chose follows the bots that are playing."""
    plan, settings, names = results.plan, results.plan.settings, results.names
    if settings.source or "name" in settings.flags:
        return settings.name
    match plan.design, results.settings_of(1).design:
        case Gauntlet(field=field), Gauntlet(field=at_first) if field != at_first:
            return gauntlet_name([names[entry] for entry in field])
        case Duel() | Gauntlet(), _:
            return settings.name
    if _has_default_name(results):
        return league_name([names[entry] for entry in plan.lineup])
    return settings.name


def _has_default_name(results: Results) -> bool:
    """A public copy does not say where its name came from, so the name itself must show it."""
    name, entered = results.plan.settings.name, set(results.names.values())
    entered.update(results.opening_of(1).entries)
    if " v " in name:
        return entered.issuperset(name.split(" v "))
    size = name.removeprefix("League of ")
    return size != name and size in map(str, range(len(entered) + 1))


def _common(results: Results, name: str, league: League, luck: Luck | None) -> Findings:
    plan, compared = results.plan, luck.league if luck else league
    playing = {results.names[entry]: entry for entry in plan.lineup}
    asked = plan.settling
    return Findings(
        name=name,
        path=results.path,
        plan=plan,
        spent_seed=spent_seed(results),
        started=results.round.started,
        release=results.round.referee,
        names=results.names,
        complete=results.complete,
        progress=results.progress,
        league=league,
        compared=compared,
        standings=league.standings,
        rows=_rows(league.standings),
        compared_standings={bot.entry: bot for bot in compared.standings},
        contenders=league.standings,
        baselines=[playing[name] for name in plan.settings.baselines if name in playing],
        settled=places(league, asked) if asked and asked.places and results.complete else None,
    )


def _as_round_robin(findings: Findings) -> Findings:
    provisional = [bot for bot in findings.standings if bot.provisional]
    may_lead = [bot for bot in findings.standings if not bot.provisional]
    top, tables = {bot.entry for bot in may_lead[:2]}, findings.plan.tables
    part = RoundRobinPart(
        first=_first_place(may_lead),
        passed_over=[bot for bot in provisional if may_lead and bot.rank <= may_lead[0].rank],
        top_two_never_met=len(top) == 2 and not any(top.issubset(t.entries) for t in tables),
        top_pair=_top_pair(findings, may_lead),
        first_but_for_faults=_first_but_for_faults(findings, may_lead),
    )
    prizes = prizes_of(findings.league)
    return replace(findings, round_robin=part, contenders=may_lead + provisional, prizes=prizes)


def _as_duel(findings: Findings, design: Duel, summaries: Iterable[Summary]) -> Findings:
    """Its standings are the two rivals alone. Asking for luck later does not judge it again."""
    first, second, *fillers = findings.plan.lineup
    judged = findings.compared if design.luck else findings.league
    judge = DuelJudge(findings.plan, design, summaries, judged.measure)
    fixed = judge.fixed_interval if findings.complete else None
    verdict = DuelVerdict(
        first,
        second,
        judge.verdict,
        judge.advantage,
        judge.interval or fixed,
        judge.hands,
        judge.faults,
        judge.decided_by_faults,
        judge.advantage_without_faults,
        "sequential" if judge.interval else "fixed" if fixed else None,
    )
    part = DuelPart(design=design, verdict=verdict, fillers=fillers)
    standings = _rivals(findings.league, part)
    return replace(
        findings,
        duel=part,
        progress=(findings.progress[0], None),
        standings=standings,
        rows=_rows(standings),
        compared_standings={bot.entry: bot for bot in _rivals(findings.compared, part)},
        contenders=sorted(standings, key=lambda bot: bot.entry != part.of_leader.bot),
    )


def _as_gauntlet(findings: Findings, design: Gauntlet, summaries: Iterable[Summary]) -> Findings:
    """Its standings are the candidates."""
    league, compared, excluded = findings.league, findings.compared, findings.plan.excluded
    part = GauntletPart(
        field={entry: findings.names[entry] for entry in design.field},
        marks=marks(compared, summaries),
        reference=league.bots[0],
        first=_first_place(compared.standings),
        excluded=[(one.bot, one.reason) for one in excluded if one.bot not in design.field_names],
    )
    contenders = [league.by_entry[bot.entry] for bot in compared.standings]
    return replace(findings, gauntlet=part, contenders=contenders)


def _is_too_short(findings: Findings) -> bool:
    """Even the busiest bot has played so little that chance itself is badly measured."""
    bots = findings.standings
    most = max((sum(bot.series.values()) for bot in bots), default=0)
    in_doubt = any(bot.best_rank < bot.worst_rank for bot in bots)
    return in_doubt and 0 < most < _ENOUGH_SERIES * findings.plan.rules.players


def _intervals_mislead(findings: Findings) -> bool:
    """Whether two of them do not overlap, though the ranks cannot tell those bots apart."""
    spans = [
        (bot.entry, bot.low, bot.high)
        for bot in findings.standings
        if bot.low is not None and bot.high is not None
    ]
    apart = () if findings.duel else findings.league.apart
    return any(
        max(low, other_low) > min(high, other_high) and (ahead, behind) not in apart
        for (ahead, low, high), (behind, other_low, other_high) in combinations(spans, 2)
    )


def _with_luck(findings: Findings, luck: Luck) -> Findings:
    fortunes = {bot.entry: luck.of(bot) for bot in findings.league.bots}
    each = ((fortunes[bot.entry].luck, bot.bot) for bot in findings.standings)
    known = [(amount, name) for amount, name in each if amount is not None]
    summary = None
    if len(known) > 1:
        summary = LuckSummary(max(known), min(known), *_leader_without_luck(findings))
    return replace(findings, luck=LuckPart(fortunes=fortunes, summary=summary))


def _leader_without_luck(findings: Findings) -> tuple[Standing, Standing | None, bool]:
    """Also the real leader if that is another, and whether it is surely behind."""
    may_lead = [bot for bot in findings.standings if not (findings.round_robin and bot.provisional)]
    real = {bot.entry: bot for bot in may_lead or findings.standings}
    first = next(iter(real.values()))
    leader = next(bot for bot in findings.compared_standings.values() if bot.entry in real)
    if findings.duel:
        surely = findings.duel.verdict.of(leader.entry).verdict == "better"
    else:
        surely = (leader.entry, first.entry) in findings.compared.apart
    return leader, None if real[leader.entry].rank == first.rank else first, surely


def _rows(standings: list[Standing]) -> dict[int, int]:
    return {bot.entry: row for row, bot in enumerate(standings)}


def _rivals(league: League, duel: DuelPart) -> list[Standing]:
    """Their ranks are sure only if the duel's verdict says so."""
    first, second = (bot for bot in league.standings if bot.entry in duel.rivals)
    level = first.rank == second.rank
    sure = not level and duel.verdict.of(first.entry).verdict == "better"
    return [
        dataclasses.replace(first, rank=1, best_rank=1, worst_rank=1 if sure else 2),
        dataclasses.replace(
            second, rank=1 if level else 2, best_rank=2 if sure else 1, worst_rank=2
        ),
    ]


def _first_place(standings: list[Standing]) -> FirstPlace:
    """Among these bots, which are in order of rank."""
    if not standings:
        return FirstPlace("early", [], None, None, [])
    first, second = standings[0], next(iter(standings[1:]), None)
    level = [bot for bot in standings if bot.rank == first.rank]
    challengers = [bot for bot in standings[1:] if bot.best_rank <= first.best_rank]
    if first.mean is None:
        return FirstPlace("early", level, second, None, challengers)
    gap = None
    if first.low is not None and second and second.mean is not None:
        gap = abs(first.mean - second.mean)
    if len(level) > 1:
        return FirstPlace("shared", level, second, gap, challengers)
    if first.worst_rank == 1:
        return FirstPlace("clear", level, second, gap, challengers)
    return FirstPlace("unsure", level, second, gap, challengers)


def _top_pair(findings: Findings, may_lead: list[Standing]) -> Pair | None:
    """It would say nothing new when every bot is at every table."""
    if len(findings.plan.tables) == 1 or len(may_lead) < 2:
        return None
    pair = findings.compared.pair(may_lead[0].entry, may_lead[1].entry)
    if not pair or pair.low is None:
        return None
    return pair if pair.advantage >= 0 else pair.swapped()


def _first_but_for_faults(findings: Findings, may_lead: list[Standing]) -> Standing | None:
    plan, played = findings.plan, [bot for bot in may_lead if bot.mean is not None]
    if plan.measure.percent or not played:
        return None

    def mean(bot: Standing) -> float:
        if plan.estimates:  # Its total does not allow for the opponents that it drew.
            return (bot.mean or 0) + (without_faults(plan, bot) - bot.total) / bot.hands
        return without_faults(plan, bot) / bot.hands

    best = max(played, key=lambda bot: plan.rules.sign * mean(bot))
    return best if best.rank > played[0].rank and best.faults else None
