"""A league's verdict: who won, how surely, and why."""

from referee.analysis.findings.league import LeagueFindings
from referee.display.text import count, listed
from referee.display.verdicts import phrases
from referee.display.verdicts.phrases import EntryVerdict, Verdict, some

_RESULTS = {1: "it beat {}", -1: "it lost to {}", 0: "its result against {} is too close to call"}


def of_run(findings: LeagueFindings, *, final: bool) -> Verdict:
    first, over = findings.first, final and findings.complete
    names, so_far = [bot.bot for bot in first.bots], "" if over else " so far"
    headline = {
        "early": "It is too early to say who leads",
        "shared": f"{some(names)} share first place{so_far}",
        "clear": f"{names[0]} {'wins' if over else 'leads so far'}",
        "unsure": f"{names[0]} is first{so_far}, but it could be chance",
    }[first.verdict]
    said = [_how_surely(findings), *_head_to_head(findings)]
    if bot := findings.first_but_for_faults:
        faults = count(bot.faults, "fault")
        said.append(f"Without the penalties for its {faults}, {bot.bot} would lead.")
    return Verdict(headline, said)


def of_entry(findings: LeagueFindings, entry: int) -> EntryVerdict:
    bot = findings.standing_of(entry)
    if not bot or bot.mean is None:
        return EntryVerdict("has no rank yet")
    said = [phrases.how_sure_a_rank(bot)]
    if pairs := findings.at_odds_with_rank(entry):
        results = listed(_RESULTS[pair.sign].format(pair.other.bot) for pair in pairs)
        said.append(
            f"Head to head, {results}. That is a different question: it compares two bots at the "
            "tables they shared, while the ranks compare all the bots over all their tables."
        )
    headline = f"ranks {bot.rank} of {len(findings.standings)}{phrases.so_far(findings)}"
    return EntryVerdict(headline, said)


def _how_surely(findings: LeagueFindings) -> str:
    verdict, (first, *_), second, gap, challengers = findings.first
    if gap is None or second is None:
        return "Too few series have been played to tell skill from chance."
    lead = f"It leads {second.bot} by {phrases.gap_size(findings.measure, gap)}"
    if verdict == "shared":
        lead = "Their means are equal"
    if verdict == "clear":
        return f"{lead}, and is ahead of every bot by more than chance explains."
    if not challengers:
        return f"{lead}, but its true rank could be as low as {first.worst_rank}."
    names = [bot.bot for bot in (first, *challengers)]
    return f"{lead}. Allowing for chance, the best could be {some(names, 'or')}."


def _head_to_head(findings: LeagueFindings) -> list[str]:
    if not (pair := findings.top_pair):
        return []
    measure, opening = findings.measure, f"Head to head{phrases.without_luck(findings)}"
    gap, span = measure.write(pair.advantage), measure.span(pair.low, pair.high)
    if phrases.shows_as_nothing(measure, pair.advantage):
        said = f"{opening}, the top two were level ({span})."
    else:
        doubt = "" if pair.settled else ", which is too close to call"
        said = f"{opening}, {pair.bot.bot} led {pair.other.bot} by {gap} ({span}){doubt}."
    return [said, "That counts only the tables they shared, while the ranks count every table."]
