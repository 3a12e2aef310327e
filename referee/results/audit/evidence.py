"""Evidence of copied entries and arranged results, among the matches that count."""

from itertools import combinations
from math import comb
from typing import NamedTuple

from referee.bots.likeness import sample_behind, with_same_files
from referee.results.audit.agreement import ALIKE, compare_choices
from referee.results.audit.lopsided import Balance, weigh_pairs
from referee.store.reader import Results


class Resemblance(NamedTuple):
    entries: tuple[int, int]
    same_files: bool
    agreement: float | None
    positions: int


class Audit(NamedTuple):
    copies: list[Resemblance]  # the closest first
    unchanged: dict[int, str]  # the sample that each of these entries is
    unmet: int  # pairs that sat at no table together, so only their files were compared
    uncompared: int  # pairs that met, and shared too few positions
    balance: Balance


def audit(results: Results) -> Audit:
    bots = {version.entry: version.bot for version in results.lineup()}
    unchanged = {entry: name for entry, bot in bots.items() if (name := sample_behind(bot))}
    own = {entry: bot for entry, bot in bots.items() if entry not in unchanged}
    same, summaries = with_same_files(own), list(results.summaries())
    tables = (sorted(own.keys() & one.match.entries) for one in summaries)
    met = {pair for table in tables for pair in combinations(table, 2)}
    choices = compare_choices(results, summaries, sorted(met | same), same)
    copies = [
        Resemblance(pair, pair in same, seen.agreement, seen.positions)
        for pair, seen in choices.items()
        if pair in same or (seen.agreement or 0) >= ALIKE
    ]
    copies.sort(key=lambda one: (not one.same_files, -(one.agreement or 0)))
    uncompared = sum(choices[two].agreement is None and not choices[two].unlike for two in met)
    unmet = comb(len(own), 2) - len(met)
    return Audit(copies, unchanged, unmet, uncompared, weigh_pairs(results.plan, summaries))
