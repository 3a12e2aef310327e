"""A league's verdict: who won, how surely, and why."""

from referee.display.text import count, listed
from referee.display.verdicts import baselines, phrases
from referee.display.verdicts.phrases import EntryVerdict, Verdict, some
from referee.results.findings.league import LeagueFindings

_TOO_FEW = "Too few series have been played to tell skill from chance."
_RESULTS = {1: "it beat {}", -1: "it lost to {}", 0: "its result against {} is too close to call"}


def of_run(findings: LeagueFindings, *, final: bool) -> Verdict:
    first, over = findings.first, final and findings.complete
    if first.verdict == "early":
        return Verdict("It is too early to say who leads", [_why_early(findings)])
    names, so_far = [bot.bot for bot in first.bots], "" if over else " so far"
    headline = {
        "shared": f"{some(names)} share first place{so_far}",
        "clear": f"{names[0]} {'wins' if over else 'leads so far'}",
        "unsure": f"{names[0]} is first{so_far}, but it could be chance",
    }[first.verdict]
    said = [_how_surely(findings), *_head_to_head(findings)]
    if above := [bot.bot for bot in findings.passed_over]:
        headline = f"{some(names)} {'lead' if names[1:] else 'leads'}, provisional entries aside"
        ranks = (
            "rank at least as high, but have" if above[1:] else "ranks at least as high, but has"
        )
        said.insert(0, f"{some(above)} {ranks} played too little to be called the leader.")
    if bot := findings.first_but_for_faults:
        faults = count(bot.faults, "fault")
        said.append(f"Without the penalties for its {faults}, {bot.bot} would lead.")
    return Verdict(headline, said)


def of_entry(findings: LeagueFindings, entry: int) -> EntryVerdict:
    bot = findings.standing_of(entry)
    if not bot or bot.mean is None:
        return EntryVerdict("has no rank yet")
    said = [phrases.how_sure_a_rank(bot)]
    if bot.provisional:
        said.insert(0, "That rank is provisional until it has played at half of its tables.")
    said += baselines.of_entry(findings, entry)
    if findings.plan.estimates and bot.raw_mean is not None:
        write = findings.measure.write
        said.append(
            f"Its plain mean against the {count(bot.opponents, 'opponent')} that it met is "
            f"{write(bot.raw_mean)}. Allowing for how strong they are, {write(bot.mean)} is the "
            "estimate of its mean in the full round robin, and that decides its rank."
        )
    if pairs := findings.at_odds_with_rank(entry):
        results = listed(_RESULTS[pair.sign].format(pair.other.bot) for pair in pairs)
        said.append(
            f"Head to head, {results}. That is a different question: it compares two bots at the "
            "tables they shared, while the ranks compare all the bots over all their tables."
        )
    headline = f"ranks {bot.rank} of {len(findings.standings)}{phrases.so_far(findings)}"
    headline = "provisionally " * bot.provisional + headline
    return EntryVerdict(headline, said, neighbours=findings.neighbours_of(entry))


def _why_early(findings: LeagueFindings) -> str:
    if any(bot.mean is not None for bot in findings.standings):
        return "Every rank is provisional, since no bot has played at half of its tables yet."
    return _TOO_FEW


def _how_surely(findings: LeagueFindings) -> str:
    verdict, (first, *_), second, gap, challengers = findings.first
    if gap is None or second is None:
        return _TOO_FEW
    who = first.bot if findings.passed_over else "It"
    lead = f"{who} leads {second.bot} by {phrases.gap_size(findings.measure, gap)}"
    if verdict == "shared":
        lead = "Their means are equal"
    if verdict == "clear":
        return f"{lead}, and is ahead of every bot by more than chance explains."
    if not challengers:
        return f"{lead}, but its true rank could be as low as {first.worst_rank}."
    names = [bot.bot for bot in (first, *challengers)]
    return f"{lead}. Allowing for chance, the best could be {some(names, 'or')}."


def _head_to_head(findings: LeagueFindings) -> list[str]:
    if findings.top_two_never_met:
        return ["The top two did not meet, so they are compared by how they did against others."]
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
