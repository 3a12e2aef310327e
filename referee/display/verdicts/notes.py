"""What a reader needs in order to trust the standings, a sentence or two each."""

from referee.bots.manifest import Excluded
from referee.display.rules import in_brief
from referee.display.text import count, listed
from referee.display.verdicts.run import field_of, if_unfinished
from referee.results.findings import Findings
from referee.results.settling import Places
from referee.schedule.plan import Plan, Settling

ESTIMATE = (
    "The standings are an estimate of the full round robin: each bot met a sample of the others, "
    "and its mean allows for which ones it drew."
)


def notes(findings: Findings, *, verdict: list[str] | None = None, key: str = "") -> list[str]:
    """The terminal has no other place for the `verdict`, and may have its own `key` to columns."""
    plan, league, lines = findings.plan, findings.league, []
    if plan.final_state == "playing":  # it adds matches as it goes, so it has no fixed number
        lines.append("UNFINISHED: the final has more hands to play.")
    elif not findings.decided:
        played, planned = findings.progress
        of = "" if planned is None else f" of {planned:,}"
        lines.append(f"UNFINISHED: {played:,}{of} matches played.")
    if not plan.tables:
        lines.append(f"Nothing can be played yet, since a table needs {plan.rules.players} bots.")
    lines += verdict or []
    if findings.too_short:
        lines.append(_too_short(findings))
    if plan.settling and findings.settled:
        lines.append(_settled(findings.settled, plan.settling, plan))
    key = key or '"Could be" is where the true rank may lie, with 95% confidence.'
    lines += [f"{plan.measure.ranking} {key}", *_who_played(findings)]
    if plan.estimates:
        lines.append(ESTIMATE)
    if findings.luck:
        lines.append("Real scores decide the ranks, with their luck left in.")
    if plan.settling and plan.settling.began_with:
        lines.append("Play went on where places were in doubt, and the ranks allow for that.")
    lines.append(f"Rules: {in_brief(plan.rules)}.")
    hands = count(league.hands, "hand")
    if plan.round > 1:
        hands += f", {league.played:,} of them new"
    if league.hands:
        hands += f", {league.no_winner / league.hands:.1%} with no winner"
    lines.append(f"{hands}. Bots were {'' if plan.settings.sandbox else 'not '}sandboxed.")
    possible = plan.design.possible_tables(len(plan.lineup), plan.rules.players)
    balanced = not (plan.estimates and (plan.settings.opponents or plan.settling))
    if len(plan.tables) < possible and balanced:
        lines.append(
            f"The tables are a balanced sample of {len(plan.tables):,} out of {possible:,}."
        )
    if plan.changed:
        lines.append(f"Changed part-way through the run: {listed(plan.changed)}.")
    return lines


def refusals(turned_away: list[Excluded], excluded: list[Excluded]) -> list[str]:
    """Apart from `notes`, since a reason may quote the bot."""
    return [
        f"A new version of {gone.bot} was rejected, so the previous one plays on: {gone.reason}"
        for gone in turned_away
    ] + [f"Excluded: {gone.bot}: {gone.reason}" for gone in excluded]


def luck_story(findings: Findings) -> str:
    if not (findings.luck and findings.luck.summary):
        return ""
    measure = findings.measure
    (most, best), (least, worst), leader, overtakes, surely = findings.luck.summary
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


def _too_short(findings: Findings) -> str:
    most = max(sum(bot.series.values()) for bot in findings.standings)
    said = f"This run is too short{if_unfinished(findings)} to measure chance well: no bot has "
    said += f"played more than {count(most, 'series', 'series')}."
    return said + " So the means are shown without intervals." * findings.hides_intervals


def _who_played(findings: Findings) -> list[str]:
    if findings.gauntlet:
        return [f"Every candidate played {field_of(findings.gauntlet)} on the same deals."]
    if findings.duel and findings.duel.fillers:
        fillers = listed(findings.names[entry] for entry in findings.duel.fillers)
        return [f"Only the duel's two bots are ranked. The other seats were filled by {fillers}."]
    return []


def _settled(found: Places, asked: Settling, plan: Plan) -> str:
    first = "first place is" if asked.places == 1 else f"first {asked.places} places are"
    pairs = [f"{one.bot} and {other.bot}" for one, other in found.open or found.equal]
    some = "; ".join(pairs[:3])
    if pairs[3:]:
        some += f"; and {count(len(pairs) - 3, 'more pair')}"
    if found.open:
        budget = "the final's hands" if plan.final else f"the limit of {asked.max_hands:,} hands"
        return f"Not settled within {budget}. Still in doubt: {some}."
    margin = f"{plan.measure.write(asked.margin)} {plan.measure.gap_words}"
    equal = f", or equal within {margin} ({some})" if found.equal else ""
    return f"Settled: the {first} sure{equal}."
