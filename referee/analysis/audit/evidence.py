"""Evidence of copied entries and arranged results, among the matches that count."""

from itertools import combinations
from typing import NamedTuple

from referee.analysis.audit.agreement import ALIKE, compare_choices
from referee.analysis.audit.lopsided import Balance, weigh_pairs
from referee.entries.versions.likeness import same_files, sample_behind
from referee.store.reader import Results


class Resemblance(NamedTuple):
    entries: tuple[int, int]
    same_files: bool
    agreement: float | None
    positions: int


class Audit(NamedTuple):
    copies: list[Resemblance]  # the closest first
    unchanged: dict[int, str]  # the sample that each of these entries is
    uncompared: int  # pairs that shared too few positions
    balance: Balance


def audit(results: Results) -> Audit:
    bots = {version.entry: version.bot for version in results.lineup()}
    unchanged = {entry: name for entry, bot in bots.items() if (name := sample_behind(bot))}
    pairs = list(combinations(sorted(bots.keys() - unchanged.keys()), 2))
    same = {(one, other) for one, other in pairs if same_files(bots[one], bots[other])}
    summaries = list(results.summaries())
    choices = compare_choices(results, summaries, pairs, same)
    copies = [
        Resemblance(pair, pair in same, seen.agreement, seen.positions)
        for pair, seen in choices.items()
        if pair in same or (seen.agreement or 0) >= ALIKE
    ]
    copies.sort(key=lambda one: (not one.same_files, -(one.agreement or 0)))
    uncompared = sum(seen.agreement is None and not seen.unlike for seen in choices.values())
    return Audit(copies, unchanged, uncompared, weigh_pairs(results.plan, summaries))
