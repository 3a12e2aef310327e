"""What a run found, worked out once. The terminal, JSON, CSV and every page only render it."""

from referee.results.findings.duel import DuelFindings
from referee.results.findings.gauntlet import GauntletFindings
from referee.results.findings.league import LeagueFindings
from referee.results.luck.adjusted import Luck
from referee.schedule.designs import Duel, Gauntlet
from referee.store.reader import Results
from referee.store.records import Summary

Findings = LeagueFindings | DuelFindings | GauntletFindings


def findings_of(
    results: Results, luck: Luck | None = None, summaries: list[Summary] | None = None
) -> Findings:
    """Given the summaries that count, only its `name` and `history` need the file to be open."""
    design = results.plan.design
    if isinstance(design, Duel):
        return DuelFindings(results, luck, summaries, design)
    if isinstance(design, Gauntlet):
        return GauntletFindings(results, luck, summaries, design)
    return LeagueFindings(results, luck, summaries)
