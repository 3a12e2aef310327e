"""The findings in words, for the terminal and the pages alike.

"Chance" is ordinary randomness. "Luck" is only what `--luck` measures and takes out.
"""

from referee.display.verdicts import duel, gauntlet, league
from referee.display.verdicts.phrases import EntryVerdict, Verdict
from referee.results.findings import Findings
from referee.results.findings.duel import DuelFindings
from referee.results.findings.gauntlet import GauntletFindings


def of_run(findings: Findings, *, final: bool = True) -> Verdict:
    """Unless `final`, more rounds are expected."""
    if not findings.plan.tables:
        size, there = findings.plan.rules.players, len(findings.plan.lineup)
        so_far = f"so far there {'is' if there == 1 else 'are'} {there or 'none'}"
        return Verdict("Waiting for entries", [f"Play starts with {size} bots, and {so_far}."])
    if not findings.league.matches:
        return Verdict("No match has finished yet", [])
    if isinstance(findings, DuelFindings):
        return duel.of_run(findings)
    if isinstance(findings, GauntletFindings):
        return gauntlet.of_run(findings)
    return league.of_run(findings, final=final)


def of_entry(findings: Findings, entry: int) -> EntryVerdict:
    """For any bot that has ever played."""
    if entry not in findings.plan.lineup:
        return EntryVerdict("is not in this round")
    if isinstance(findings, DuelFindings):
        return duel.of_entry(findings, entry)
    if isinstance(findings, GauntletFindings):
        return gauntlet.of_entry(findings, entry)
    return league.of_entry(findings, entry)
