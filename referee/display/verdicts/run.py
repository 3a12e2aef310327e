"""The verdict of a whole run: who won, how surely, and why."""

from collections.abc import Sequence
from typing import NamedTuple

from referee.display.text import count, listed
from referee.results.duel import LEAST_SERIES
from referee.results.findings import Findings, name_of
from referee.results.findings.records import DuelPart, DuelVerdict, GauntletPart, RoundRobinPart
from referee.results.prizes import Prize
from referee.results.standings import Standing
from referee.schedule.measures import Measure
from referee.schedule.plan import Plan
from referee.store.reader import Results

AGAINST_THE_FIELD = {
    "better": "better than the field",
    "worse": "worse than the field",
    "unsure": "too close to call against the field",
    "early": "too few series",
}
_IN_THE_FINAL = "The standings count only its hands, and may change until it is over."
_TOO_FEW = "Too few series have been played to tell skill from chance."
_BY_LUCK = (
    "That goes by the real scores. An earlier release judged this duel with luck taken out, and "
    "its verdict can be shown only where the extra named lab is installed."
)


class Verdict(NamedTuple):
    headline: str
    sentences: list[str]


def of_run(findings: Findings, *, closed: bool = True) -> Verdict:
    """Unless the league is `closed`, more rounds are expected."""
    if not findings.plan.tables:
        size, there = findings.plan.rules.players, len(findings.plan.lineup)
        so_far = f"so far there {'is' if there == 1 else 'are'} {there or 'none'}"
        return Verdict("Waiting for entries", [f"Play starts with {size} bots, and {so_far}."])
    if findings.plan.final_state == "playing":
        return Verdict("The final is being played", [_IN_THE_FINAL])
    if findings.plan.final_state == "played":
        return _of_final(findings)
    if not findings.league.matches:
        return Verdict("No match has finished yet", [])
    if findings.duel:
        return _of_duel(findings, findings.duel)
    if findings.gauntlet:
        return _of_gauntlet(findings, findings.gauntlet)
    assert findings.round_robin
    return _of_league(findings, findings.round_robin, over=closed and findings.complete)


def title(results: Results) -> str:
    return round_title(name_of(results), results.plan)


def round_title(name: str, plan: Plan) -> str:
    """A contest opens a round for every upload, so the number would mean nothing to a reader."""
    return name if plan.round == 1 or plan.hosted or plan.final else f"{name}, round {plan.round}"


def prize_title(prize: Prize) -> str:
    if prize.place == 1:
        return "Joint winners" if prize.bots[1:] else "The winner"
    ending = {1: "st", 2: "nd", 3: "rd"}.get(prize.place % 10, "th")
    place = f"{prize.place}{'th' if prize.place % 100 in (11, 12, 13) else ending} place"
    return f"Joint {place}" if prize.bots[1:] else place


def _of_final(findings: Findings) -> Verdict:
    if findings.plan.final and not findings.plan.final.places:
        return Verdict("Final standings", ["This final was for marks, and had no prizes."])
    if not findings.prizes:
        return Verdict("Final standings", ["Nobody wins, since no bot in them may take a prize."])
    prize = findings.prizes[0]
    winners = _some([bot.bot for bot in prize.bots])
    headline = f"Final standings: {winners} {'share first place' if prize.bots[1:] else 'wins'}"
    said = _winning_lead(findings.measure, prize)
    above = [bot for bot in findings.standings if bot.rank < prize.bots[0].rank]
    if baselines := [bot.bot for bot in above if bot.baseline]:
        which = "baselines {} rank" if baselines[1:] else "baseline {} ranks"
        said.append(f"The {which.format(_some(baselines))} higher, but baselines take no prize.")
    if late := [bot.bot for bot in above if bot.entry in findings.plan.late]:
        said.append(f"{_some(late)} handed in after the final, and so can take no prize.")
    return Verdict(headline, said)


def _winning_lead(measure: Measure, prize: Prize) -> list[str]:
    first, second = prize.bots[0], prize.next_best
    if prize.bots[1:]:
        return ["Their means are equal."]
    if not second:
        return []
    gap = _gap_size(measure, abs((first.mean or 0) - (second.mean or 0)))
    lead = f"It leads {second.bot} by {gap}"
    if not prize.challengers:
        return [f"{lead}, and is surely ahead of every other entrant."]
    if prize.challengers == [second]:
        return [f"{lead}, which could be chance."]
    others = _some([bot.bot for bot in prize.challengers], "or")
    return [f"{lead}, but its win could be chance, since {others} could be as good."]


def _of_league(findings: Findings, league: RoundRobinPart, *, over: bool) -> Verdict:
    first = league.first
    if first.verdict == "early":
        return Verdict("It is too early to say who leads", [_why_early(findings)])
    names, so_far = [bot.bot for bot in first.bots], "" if over else " so far"
    headline = {
        "shared": f"{_some(names)} share first place{so_far}",
        "clear": f"{names[0]} {'wins' if over else 'leads so far'}",
        "unsure": f"{names[0]} is first{so_far}, but it could be chance",
    }[first.verdict]
    said = [_how_surely(findings.measure, league), *_head_to_head(findings, league)]
    if above := [bot.bot for bot in league.passed_over]:
        headline = f"{_some(names)} {'lead' if names[1:] else 'leads'}, provisional entries aside"
        ranks = (
            "rank at least as high, but have" if above[1:] else "ranks at least as high, but has"
        )
        said.insert(0, f"{_some(above)} {ranks} played too little to be called the leader.")
    if bot := league.first_but_for_faults:
        faults = count(bot.faults, "fault")
        said.append(f"Without the penalties for its {faults}, {bot.bot} would lead.")
    return Verdict(headline, said)


def _why_early(findings: Findings) -> str:
    if any(bot.mean is not None for bot in findings.standings):
        return "Every rank is provisional, since no bot has played at half of its tables yet."
    return _TOO_FEW


def _how_surely(measure: Measure, league: RoundRobinPart) -> str:
    verdict, (first, *_), second, gap, challengers = league.first
    if gap is None or second is None:
        return _TOO_FEW
    who = first.bot if league.passed_over else "It"
    lead = f"{who} leads {second.bot} by {_gap_size(measure, gap)}"
    if verdict == "shared":
        lead = "Their means are equal"
    if verdict == "clear":
        return f"{lead}, and is ahead of every bot by more than chance explains."
    if not challengers:
        return f"{lead}, but its true rank could be as low as {first.worst_rank}."
    names = [bot.bot for bot in (first, *challengers)]
    return f"{lead}. Allowing for chance, the best could be {_some(names, 'or')}."


def _head_to_head(findings: Findings, league: RoundRobinPart) -> list[str]:
    if league.top_two_never_met:
        return ["The top two did not meet, so they are compared by how they did against others."]
    if not (pair := league.top_pair):
        return []
    measure, opening = findings.measure, f"Head to head{without_luck(findings)}"
    gap, span = measure.write(pair.advantage), measure.span(pair.low, pair.high)
    if _shows_as_nothing(measure, pair.advantage):
        said = f"{opening}, the top two were level ({span})."
    else:
        doubt = "" if pair.settled else ", which is too close to call"
        said = f"{opening}, {pair.bot.bot} led {pair.other.bot} by {gap} ({span}){doubt}."
    return [said, "That counts only the tables they shared, while the ranks count every table."]


def _of_duel(findings: Findings, duel: DuelPart) -> Verdict:
    found = duel.of_leader
    first, second = findings.names[found.bot], findings.names[found.other]
    headline = {
        "equal": f"{first} and {second} are equal",
        "undecided": f"No verdict{'' if findings.complete else ' yet'} on {first} and {second}",
    }.get(found.verdict, f"{first} is better than {second}")
    return Verdict(headline, duel_sentences(findings, duel, found.bot))


def duel_sentences(findings: Findings, duel: DuelPart, side: int | None = None) -> list[str]:
    """From the side of one rival, which is by default the one that was named first."""
    found = duel.verdict if side is None else duel.verdict.of(side)
    said = [_gap(findings, found, duel.design.margin)]
    if found.interval_kind == "fixed":
        said.append(f"That is a fixed-size 95% interval, since {_needs(findings)}.")
    return said + [_BY_LUCK] * (duel.design.luck and not findings.luck)


def _needs(findings: Findings) -> str:
    """It counts series as the standings beside it do."""
    least = LEAST_SERIES * findings.plan.rules.players
    return (
        f"a verdict needs each bot to play {least} series, which is {LEAST_SERIES} from each seat"
    )


def _gap(findings: Findings, found: DuelVerdict, margin: float) -> str:
    first, second = findings.names[found.bot], findings.names[found.other]
    measure, hands = findings.measure, count(found.hands, "hand")
    if not found.interval:
        return f"Undecided between {first} and {second} after {hands}: {_needs(findings)}."
    gap, span = measure.write(found.advantage, signed=True), measure.span(*found.interval)
    if found.verdict == "equal":
        size = f"{measure.write(margin)} {measure.gap_words}"
        said = f"{first} and {second} are equal within {size}: the gap is {gap} ({span})"
    elif found.verdict == "undecided":
        state = "Undecided" if findings.complete else "Undecided so far"
        size = f"{measure.write(abs(found.advantage))} {measure.gap_words}"
        side = "behind" if found.advantage < 0 else "ahead of"
        said = f"{state}: {first} is {size} {side} {second} (its true lead could be {span})"
    else:
        near, far = map(measure.write, sorted(map(abs, found.interval)))
        size = f"{measure.write(abs(found.advantage))} {measure.gap_words}"
        said = f"{first} is {found.verdict} than {second} by {size} ({near} to {far})"
    hands += " with luck taken out" * findings.judged_without_luck
    return f"{said}, over {hands}{_faults(findings, found)}."


def _faults(findings: Findings, found: DuelVerdict) -> str:
    names = findings.names
    had = [f"{names[entry]} had {faults:,}" for entry, faults in found.faults.items() if faults]
    if not had:
        return ""
    if found.verdict != "undecided" and not found.decided_by_faults:
        return f"; faults did not decide it ({listed(had)})"
    lead = found.advantage_without_faults
    gap = f"{findings.measure.write(abs(lead))} {'behind' if lead < 0 else 'ahead'}"
    part = "decided it"
    if found.verdict == "undecided":
        part = "make up at least half of that gap" if found.decided_by_faults else "were charged"
    return (
        f"; faults {part} ({listed(had)}), "
        f"and without their penalties {names[found.bot]} would be {gap}"
    )


def _of_gauntlet(findings: Findings, gauntlet: GauntletPart) -> Verdict:
    best = gauntlet.first.bots[0]
    if gauntlet.marks[best.entry].advantage.verdict == "early":
        said = f"Too few series have been played against {field_of(gauntlet)}."
        return Verdict("It is too early to judge the candidates", [said])
    headline = "With luck taken out, " * bool(findings.luck) + _headline(findings, gauntlet)
    said = against_the_field(findings, gauntlet, best)
    return Verdict(headline, [said, *_among_candidates(findings, gauntlet)])


def _headline(findings: Findings, gauntlet: GauntletPart) -> str:
    first, so_far = gauntlet.first, if_unfinished(findings)
    best = first.bots[0]
    verdict = gauntlet.marks[best.entry].advantage.verdict
    if not first.runner_up:
        return f"{best.bot} is {AGAINST_THE_FIELD[verdict]}{so_far}"
    if all(mark.advantage.verdict == "worse" for mark in gauntlet.marks.values()):
        return f"{'every' if findings.luck else 'Every'} candidate is worse than the field{so_far}"
    if first.verdict == "shared":
        return f"{_some([bot.bot for bot in first.bots])} share first place{so_far}"
    if verdict != "better":
        return f"{best.bot} ranks first{so_far}, but is {AGAINST_THE_FIELD[verdict]}"
    return f"{best.bot} does best{so_far}" + ", but it could be chance" * (first.verdict != "clear")


def against_the_field(findings: Findings, gauntlet: GauntletPart, bot: Standing) -> str:
    measure, lead, field = findings.measure, gauntlet.marks[bot.entry].advantage, field_of(gauntlet)
    if lead.value is None or lead.low is None or lead.high is None:
        return f"It has played too few series against {field}."
    if len(gauntlet.field) > 1:
        field = f"the field of {field}"
    size = f"{measure.write(abs(lead.value))} {measure.gap_words}"
    said = f"{bot.bot} is {size} {'behind' if lead.value < 0 else 'ahead of'} {field}"
    if lead.verdict == "unsure":
        return f"{said}, which could be chance (its lead is {measure.span(lead.low, lead.high)})."
    near, far = map(measure.write, sorted([abs(lead.low), abs(lead.high)]))
    return f"{said} ({near} to {far})."


def _among_candidates(findings: Findings, gauntlet: GauntletPart) -> list[str]:
    verdict, _, second, gap, _ = gauntlet.first
    if second is None or gap is None or verdict == "shared":
        return []
    said = f"Among the candidates, it leads {second.bot} by "
    said += _gap_size(findings.measure, gap)
    if verdict == "clear":
        return [f"{said}, and chance does not explain its first place."]
    return [f"{said}, but its first place could be chance."]


def field_of(gauntlet: GauntletPart) -> str:
    return _some([*gauntlet.field.values()], most=6)


def _some(names: Sequence[str], last: str = "and", most: int = 4) -> str:
    if len(names) > most:
        others = f"{len(names) - most + 1:,} others"
        names = [*names[: most - 1], others if last == "and" else f"any of {others}"]
    return listed(names, last)


def if_unfinished(findings: Findings) -> str:
    return "" if findings.decided else " so far"


def without_luck(findings: Findings) -> str:
    return ", with luck taken out" if findings.luck else ""


def _shows_as_nothing(measure: Measure, gap: float) -> bool:
    return measure.write(gap) == measure.write(0)


def _gap_size(measure: Measure, gap: float) -> str:
    if _shows_as_nothing(measure, gap):
        return "too little to show in the standings"
    return f"{measure.write(gap)} {measure.gap_words}"
