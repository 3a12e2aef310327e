"""How each version of an entry did, and whether it beat the one before."""

from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from referee.results.past_play import Company, PastPlay, TablePlay, gain
from referee.results.standings import Standing, Tally, ranks_of, tally_of_means
from referee.results.stats.bounds import Bounds
from referee.schedule.measures import Measure, within
from referee.store.reader import Results, open_results
from referee.store.schedule_reader import Stint
from referee.store.schema import LastResult, Recap


class VersionComparison(NamedTuple):
    """Of a version with an earlier one. `advantage` is positive if the later did better."""

    earlier: int
    verdict: Literal["better", "worse", "unsure", "too few", "other field", "other rules"]
    measure: Measure | None = None
    opponents: int = 0  # those that both met in the same version
    advantage: float = 0.0
    low: float | None = None
    high: float | None = None


class VersionFindings(NamedTuple):
    number: int
    stints: list[Stint]
    playing: bool
    measure: Measure  # of the next three, which it last had in the standings
    mean: float | None = None
    low: float | None = None
    high: float | None = None
    earlier_rules: bool = False  # than those in force
    comparison: VersionComparison | None = None


def recap_of(path: Path, number: int) -> Recap:
    """Works out the standings just before a round opened."""
    with open_results(path) as results:
        lineup = results.opening_of(number).lineup
        results.cut_at(results.rounds[number].opened)
        tally = tally_of_means(results)
    gone = [
        LastResult(bot.entry, bot.version, tally.mean_of(bot.entry), *tally.interval_of(bot.entry))
        for bot in tally.bots
        if lineup.get(bot.entry) != bot.version
    ]
    return Recap(ranks_of(tally), gone)


def bare_versions(
    results: Results, stints: Sequence[Stint], standing: Standing | None
) -> list[VersionFindings]:
    """As much of `versions_of` as needs no open file."""
    found = []
    for number in sorted({one.version for one in stints}):
        own = [one for one in stints if one.version == number]
        playing = results.plan.lineup.get(own[0].entry) == number
        figures = (standing.mean, standing.low, standing.high) if standing and playing else (None,)
        found.append(VersionFindings(number, own, playing, results.plan.measure, *figures))
    return found


def versions_of(
    results: Results, stints: Sequence[Stint], standing: Standing | None, past: PastPlay
) -> list[VersionFindings]:
    """Oldest first, given one entry's stints and its place in the present standings."""
    played = defaultdict(list)
    # Tables that share deals are not independent, as a comparison needs them to be.
    if stints and not results.plan.design.shares_deals:
        for table in past.of(results, stints[0].entry):
            played[table.version].append(table)
    found, earlier = [], None
    for one in bare_versions(results, stints, standing):
        if one.mean is None:
            one = _with_last_result(results, one)
        if one.number in played:
            if earlier:
                one = one._replace(comparison=_compare(results, earlier, played[one.number]))
            earlier = played[one.number]
        found.append(one)
    return found


def _with_last_result(results: Results, version: VersionFindings) -> VersionFindings:
    for stint in reversed(version.stints):
        if stint.last < results.round.number:
            mean, low, high = _on_leaving(results, stint)
            if mean is not None:
                then = results.settings_of(stint.last)
                return version._replace(
                    measure=then.measure,
                    mean=mean,
                    low=low,
                    high=high,
                    earlier_rules=then.rules != results.plan.rules,
                )
    return version


def _on_leaving(results: Results, stint: Stint) -> tuple[float | None, float | None, float | None]:
    for noted in (results.recap_of(stint.last + 1) or Recap()).last_results:
        if (noted.entry, noted.version) == (stint.entry, stint.version):
            return noted.mean, noted.low, noted.high
    # That round has no recap yet. Unless means are estimated, the entry's own tables are enough.
    then = copy(results)
    then.go_back_to(stint.last)
    tally = Tally(then.plan, then.names)
    if not then.plan.estimates:
        own = [table for table in then.plan.tables if stint.entry in table.entries]
        then.plan = replace(then.plan, tables=own)
    for summary in then.summaries():
        tally.observe(summary)
    return tally.mean_of(stint.entry), *tally.interval_of(stint.entry)


def _compare(results: Results, old: list[TablePlay], new: list[TablePlay]) -> VersionComparison:
    before, after, earlier = _by_company(old), _by_company(new), old[0].version
    shared = [table for table in new if table.company in before]
    if not shared:
        same_rules = {one.terms for one in before} & {one.terms for one in after}
        return VersionComparison(earlier, "other field" if same_rules else "other rules")
    # Results under different rules cannot be added, so the latest that both played under count.
    terms, settings = shared[-1].company.terms, results.settings_of(shared[-1].round)
    companies = sorted({table.company for table in shared if table.company.terms == terms})
    measure, opponents = settings.measure, {e for one in companies for e, _ in one.opponents}
    unit = measure.unit * settings.rules.players
    points, error = gain([(before[one], after[one]) for one in companies], measure.step)
    advantage = measure.sign * points / unit + 0.0  # adding turns -0.0 into 0.0
    if not error:
        return VersionComparison(earlier, "too few", measure, len(opponents), advantage)
    radius = Bounds().radius(error) / unit
    low, high = within(measure.gap_range, advantage, radius)
    found = VersionComparison(earlier, "unsure", measure, len(opponents), advantage, low, high)
    if low > 0:
        return found._replace(verdict="better")
    return found._replace(verdict="worse") if high < 0 else found


def _by_company(tables: list[TablePlay]) -> dict[Company, list[int]]:
    points: dict[Company, list[int]] = {}
    for table in tables:
        points.setdefault(table.company, []).extend(table.points)
    return points
