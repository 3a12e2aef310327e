"""Where one entry stands: in the run, against the baselines, and against its last version."""

from collections.abc import Sequence
from typing import NamedTuple

from referee.display.text import count, listed
from referee.display.verdicts.run import (
    AGAINST_THE_FIELD,
    Verdict,
    against_the_field,
    duel_sentences,
    field_of,
    if_unfinished,
    prize_title,
)
from referee.results.findings import Findings
from referee.results.findings.details import at_odds_with_rank, neighbours_of
from referee.results.findings.records import DuelPart, GauntletPart
from referee.results.standings import Standing
from referee.results.versions import VersionComparison
from referee.schedule.measures import Measure
from referee.schedule.plan import Late

_RESULTS = {1: "it beat {}", -1: "it lost to {}", 0: "its result against {} is too close to call"}
_ALONE = {1: "is ahead of {}", -1: "is behind {}", 0: "is too close to call against {}"}
_SIDES = {
    "ahead": "It is ahead of the {}.",
    "behind": "It is behind the {}.",
    "unsure": "Against the {}, it is too close to call.",
}
_WHY_NOT = {
    "other rules": "They played under different rules or limits.",
    "other field": "So far they have not met the same opponents in the same versions.",
    "too few": "They have played too few series against the same opponents.",
}


class KeyFigure(NamedTuple):
    title: str
    figure: str
    below: str


class EntryVerdict(NamedTuple):
    headline: str  # it follows the bot's name
    sentences: Sequence[str] = ()
    figures: Sequence[KeyFigure] = ()  # those that only its design has
    neighbours: Sequence[Standing] = ()  # it and the bots around it, in a large league


def of_entry(findings: Findings, entry: int) -> EntryVerdict:
    """For any bot that has ever played."""
    if entry not in findings.plan.lineup:
        return EntryVerdict("is not in this round")
    if findings.duel:
        return _in_duel(findings, findings.duel, entry)
    if findings.gauntlet:
        return _in_gauntlet(findings, findings.gauntlet, entry)
    return _in_league(findings, entry)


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


def of_late(late: Late, result: Standing | None, measure: Measure, *, frozen: bool) -> str:
    """For the entrant who handed in that version."""
    said = f"Version {late.version} came under an extension, so it takes no prize."
    if not late.seated:
        return f"{said} Your last version will play the final's field when the extension ends."
    if frozen:
        return f"{said} Its result will be shown when the freeze is lifted."
    if not result:
        return f"{said} It is playing the final's field."
    mean = measure.write(result.mean)
    return f"{said} Against the final's field its mean is {mean}, which would rank {result.rank}."


def _in_league(findings: Findings, entry: int) -> EntryVerdict:
    bot = findings.standing_of(entry)
    if not bot or bot.mean is None:
        return EntryVerdict("has no rank yet")
    said = [*_prize_won(findings, bot), _how_sure_a_rank(bot)]
    if bot.provisional:
        said.insert(0, "That rank is provisional until it has played at half of its tables.")
    said += _against_baselines(findings, entry)
    if findings.plan.estimates and bot.raw_mean is not None:
        write = findings.measure.write
        said.append(
            f"Its plain mean against the {count(bot.opponents, 'opponent')} that it met is "
            f"{write(bot.raw_mean)}. Allowing for how strong they are, {write(bot.mean)} is the "
            "estimate of its mean in the full round robin, and that decides its rank."
        )
    if pairs := at_odds_with_rank(findings, entry):
        results = listed(_RESULTS[pair.sign].format(pair.other.bot) for pair in pairs)
        said.append(
            f"Head to head, {results}. That is a different question: it compares two bots at the "
            "tables they shared, while the ranks compare all the bots over all their tables."
        )
    headline = f"ranks {bot.rank} of {len(findings.standings)}{if_unfinished(findings)}"
    headline = "provisionally " * bot.provisional + headline
    return EntryVerdict(headline, said, neighbours=neighbours_of(findings, entry))


def _prize_won(findings: Findings, bot: Standing) -> list[str]:
    for prize in findings.prizes:
        if bot in prize.bots and prize.place == 1:
            return [
                "It shares first place in the final." if prize.bots[1:] else "It wins the final."
            ]
        if bot in prize.bots:
            return [f"It takes {prize_title(prize).lower()} among the entrants."]
    return []


def _against_baselines(findings: Findings, entry: int) -> list[str]:
    said = ["It is one of the organiser's baselines."] if entry in findings.baselines else []
    sides = findings.against_baselines(entry)
    for side, sentence in _SIDES.items():
        if names := [findings.names[other] for other in sides if sides[other] == side]:
            said.append(sentence.format(f"baseline{'s' * (len(names) > 1)} {listed(names)}"))
    return said


def _in_duel(findings: Findings, duel: DuelPart, entry: int) -> EntryVerdict:
    if entry in duel.fillers:
        rivals = listed(findings.names[rival] for rival in duel.rivals)
        return EntryVerdict("fills a seat", [f"It has no rank, as the duel is between {rivals}."])
    found = duel.verdict.of(entry)
    other = findings.names[found.other]
    headline = {
        "equal": f"is equal to {other}",
        "undecided": f"has no verdict{'' if findings.complete else ' yet'} against {other}",
    }.get(found.verdict, f"is {found.verdict} than {other}")
    figures = []
    if found.interval:
        figures = [_gap_figure(findings.measure, "Lead", found.advantage, *found.interval)]
    return EntryVerdict(headline, duel_sentences(findings, duel, entry), figures)


def _in_gauntlet(findings: Findings, gauntlet: GauntletPart, entry: int) -> EntryVerdict:
    if not (bot := findings.standing_of(entry)):
        return EntryVerdict("is in the field", ["Every candidate plays it, and it has no rank."])
    if bot.mean is None:
        return EntryVerdict("has no rank yet", [f"It plays against {field_of(gauntlet)}."])
    (gap, advantage), candidates = gauntlet.marks[entry], len(findings.standings)
    said = [against_the_field(findings, gauntlet, bot)]
    if findings.luck:
        said.append("Its gaps have luck taken out, while its mean and rank go by the real scores.")
    figures = [_gap_figure(findings.measure, "Lead over the field", *advantage)]
    if candidates > 1:
        rank = f"It ranks {bot.rank} of {count(candidates, 'candidate')}."
        said += [rank, _how_sure_a_rank(bot)]
    if pairs := at_odds_with_rank(findings, entry):
        results = listed(_ALONE[pair.sign].format(pair.other.bot) for pair in pairs)
        said.append(
            f"Taken as a pair, it {results}. That is a different question: the ranks must hold "
            "for all the candidates at once."
        )
    if entry != gauntlet.reference.entry:
        figures.append(_gap_figure(findings.measure, f"Gap to {gauntlet.reference.bot}", *gap))
    if advantage.verdict == "early":
        return EntryVerdict("has played too few series for a verdict", said, figures)
    headline = f"is {AGAINST_THE_FIELD[advantage.verdict]}{if_unfinished(findings)}"
    return EntryVerdict(headline, said, figures)


def _gap_figure(
    measure: Measure, heading: str, value: float | None, low: float | None, high: float | None
) -> KeyFigure:
    below = "no interval yet" if low is None else f"95%: {measure.span(low, high)}"
    return KeyFigure(heading, measure.write(value, signed=True), below)


def _how_sure_a_rank(bot: Standing) -> str:
    if bot.best_rank == bot.worst_rank:
        return "Chance does not explain that rank."
    return f"Allowing for chance, its true rank could be from {bot.best_rank} to {bot.worst_rank}."
