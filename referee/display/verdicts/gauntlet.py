"""A gauntlet's verdict. How a candidate did against the field comes before its rank."""

from referee.display.text import count, listed
from referee.display.verdicts import phrases
from referee.display.verdicts.phrases import EntryVerdict, Verdict, gap_figure, some
from referee.results.findings.gauntlet import GauntletFindings
from referee.results.standings import Standing

AGAINST_THE_FIELD = {
    "better": "better than the field",
    "worse": "worse than the field",
    "unsure": "too close to call against the field",
    "early": "too few series",
}
_ALONE = {1: "is ahead of {}", -1: "is behind {}", 0: "is too close to call against {}"}


def field_of(findings: GauntletFindings) -> str:
    return some(findings.field, most=6)


def of_run(findings: GauntletFindings) -> Verdict:
    best = findings.first.bots[0]
    if findings.marks[best.entry].advantage.verdict == "early":
        said = f"Too few series have been played against {field_of(findings)}."
        return Verdict("It is too early to judge the candidates", [said])
    headline = "With luck taken out, " * bool(findings.luck) + _headline(findings)
    return Verdict(headline, [_against_the_field(findings, best), *_among_candidates(findings)])


def of_entry(findings: GauntletFindings, entry: int) -> EntryVerdict:
    if not (bot := findings.standing_of(entry)):
        return EntryVerdict("is in the field", ["Every candidate plays it, and it has no rank."])
    if bot.mean is None:
        return EntryVerdict("has no rank yet", [f"It plays against {field_of(findings)}."])
    (gap, advantage), candidates = findings.marks[entry], len(findings.standings)
    said = [_against_the_field(findings, bot)]
    figures = [gap_figure(findings.measure, "Lead over the field", *advantage)]
    if candidates > 1:
        rank = f"It ranks {bot.rank} of {count(candidates, 'candidate')}."
        said += [rank, phrases.how_sure_a_rank(bot)]
    if pairs := findings.at_odds_with_rank(entry):
        results = listed(_ALONE[pair.sign].format(pair.other.bot) for pair in pairs)
        said.append(
            f"Taken as a pair, it {results}. That is a different question: the ranks must hold "
            "for all the candidates at once."
        )
    if entry != findings.reference.entry:
        figures.append(gap_figure(findings.measure, f"Gap to {findings.reference.bot}", *gap))
    if advantage.verdict == "early":
        return EntryVerdict("has played too few series for a verdict", said, figures)
    headline = f"is {AGAINST_THE_FIELD[advantage.verdict]}{phrases.so_far(findings)}"
    return EntryVerdict(headline, said, figures)


def _headline(findings: GauntletFindings) -> str:
    first, so_far = findings.first, phrases.so_far(findings)
    best = first.bots[0]
    verdict = findings.marks[best.entry].advantage.verdict
    if not first.runner_up:
        return f"{best.bot} is {AGAINST_THE_FIELD[verdict]}{so_far}"
    if findings.all_lose:
        return f"{'every' if findings.luck else 'Every'} candidate is worse than the field{so_far}"
    if first.verdict == "shared":
        return f"{some([bot.bot for bot in first.bots])} share first place{so_far}"
    if verdict != "better":
        return f"{best.bot} ranks first{so_far}, but is {AGAINST_THE_FIELD[verdict]}"
    return f"{best.bot} does best{so_far}" + ", but it could be chance" * (first.verdict != "clear")


def _against_the_field(findings: GauntletFindings, bot: Standing) -> str:
    measure, lead, field = findings.measure, findings.marks[bot.entry].advantage, field_of(findings)
    if lead.value is None or lead.low is None or lead.high is None:
        return f"It has played too few series against {field}."
    if len(findings.field) > 1:
        field = f"the field of {field}"
    size = f"{measure.write(abs(lead.value))} {measure.gap_words}"
    said = f"{bot.bot} is {size} {'behind' if lead.value < 0 else 'ahead of'} {field}"
    if lead.verdict == "unsure":
        return f"{said}, which could be chance (its lead is {measure.span(lead.low, lead.high)})."
    near, far = map(measure.write, sorted([abs(lead.low), abs(lead.high)]))
    return f"{said} ({near} to {far})."


def _among_candidates(findings: GauntletFindings) -> list[str]:
    verdict, _, second, gap, _ = findings.first
    if second is None or gap is None or verdict == "shared":
        return []
    said = f"Among the candidates, it leads {second.bot} by "
    said += phrases.gap_size(findings.measure, gap)
    if verdict == "clear":
        return [f"{said}, and chance does not explain its first place."]
    return [f"{said}, but its first place could be chance."]
