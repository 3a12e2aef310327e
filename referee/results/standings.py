"""The standings and their uncertainty, from match summaries alone."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import combinations, groupby
from math import lcm
from operator import attrgetter
from typing import NamedTuple, Self

from referee.game.rules import Rules
from referee.results.counts import Counts, counts_of
from referee.results.stats.apart import Apart
from referee.results.stats.bounds import DOUBT, Bounds
from referee.results.stats.observations import points_by_entry
from referee.results.stats.round_robin import FittedMeans
from referee.results.stats.spread import Error, Spread, Sums
from referee.schedule.matches import MatchRecord
from referee.schedule.measures import Measure, within
from referee.schedule.plan import Plan
from referee.store.connection import Damaged
from referee.store.reader import Results
from referee.store.records import Summary


@dataclass
class Standing:
    entry: int
    bot: str
    version: int
    previous_rank: int | None
    hands: int = 0
    total: int = 0
    hands_won: int = 0
    series: dict[str, int] = field(default_factory=lambda: {"won": 0, "drawn": 0, "lost": 0})
    faults: int = 0
    mean: float | None = None  # over whole observations, as the next two are
    low: float | None = None
    high: float | None = None
    rank: int = 0
    best_rank: int = 0
    worst_rank: int = 0
    raw_mean: float | None = None  # the plain mean of its tables, where `mean` is an estimate
    opponents: int = 0  # how many it has met
    provisional: bool = False  # until its version has played at half of its tables
    baseline: bool = False
    gone_from_above: int = 0  # the entries that ranked higher in the previous round, and have left

    @property
    def moved(self) -> int | None:
        """The places that it has gained by passing others. It is None for a newcomer."""
        return self.previous_rank and self.previous_rank - self.gone_from_above - self.rank


class Pair(NamedTuple):
    """Two bots at the tables they shared. `advantage` is positive when `bot` is ahead."""

    bot: Standing
    other: Standing
    series: int
    advantage: float
    low: float | None
    high: float | None

    @property
    def settled(self) -> bool:
        return self.low is not None and self.high is not None and self.low * self.high > 0

    @property
    def sign(self) -> int:
        """1 if `bot` is surely ahead, -1 if it is surely behind, and else 0."""
        return (1 if self.advantage > 0 else -1) if self.settled else 0

    def swapped(self) -> "Pair":
        low, high = (None if end is None else 0 - end for end in (self.high, self.low))
        return Pair(self.other, self.bot, self.series, 0 - self.advantage, low, high)


class _Added(NamedTuple):
    """What the matches on one table's deals came to, after all that this depends on."""

    summaries: list[Summary]
    terms: tuple[Rules, int]  # with the number of matches in a whole block
    sums: Sums | None
    counts: list[Counts]


KeptSums = dict[int, _Added]  # by deals


class Tally:
    """Running sums, which take matches in any order."""

    def __init__(
        self, plan: Plan, names: Mapping[int, str], measure: Measure | None = None
    ) -> None:
        self.plan, self.measure = plan, measure or plan.measure
        self.by_entry = {
            entry: Standing(entry, names[entry], version, plan.previous_ranks.get(entry))
            for entry, version in plan.lineup.items()
        }
        gone = sorted(rank for one, rank in plan.previous_ranks.items() if one not in plan.lineup)
        for bot in self.by_entry.values():
            bot.gone_from_above = bisect_left(gone, bot.previous_rank or 0)
            bot.baseline = bot.bot in plan.settings.baselines
        self.bots = [self.by_entry[entry] for entry in plan.design.ranked(plan.lineup)]
        self.matches = self.hands = self.decisions = self.no_winner = 0
        self.played = 0  # the hands that this round added
        self.spread = Spread(self.measure.step)
        self._estimates = plan.estimates
        self._fitted: FittedMeans | None = None
        self._waiting: dict[tuple[int, int], list[Summary]] = defaultdict(list)  # for a seating
        # Where tables share deals, a bot at several of them plays each series that many times.
        shared = Counter((table.deals, entry) for table in plan.tables for entry in table.entries)
        common = lcm(*shared.values())
        self._weights = {entry: common // times for (_, entry), times in shared.items()}
        self._tables_due = Counter(entry for _, entry in shared)
        self.played_to_settle = 0  # the hands that were added for that
        self.unit = self.measure.unit * plan.rules.players * common  # the points in a mean of 1
        self.bounds = Bounds()

    def add(self, summary: Summary) -> None:
        self.observe(summary)
        self._count(summary.match, counts_of(self.plan.rules, summary))

    def observe(self, summary: Summary) -> None:
        """Adds a match to the means, and to none of the counts."""
        self._require_seated(match := summary.match)
        block = self._waiting[match.deals, match.block]
        block.append(summary)
        if len(block) == self.plan.matches_sharing(match.deals):
            seen = points_by_entry(self.measure, self._waiting.pop((match.deals, match.block)))
            if self.plan.design.shares_deals:
                seen = {bot: [x * self._weights[bot] for x in own] for bot, own in seen.items()}
            self.spread.extend(match.deals, seen)
            self._fitted = None

    @property
    def fitted(self) -> FittedMeans | None:
        """If the tables are a sample of opponents."""
        if self._estimates and self._fitted is None:
            self._fitted = FittedMeans(self.spread, self.by_entry, [b.entry for b in self.bots])
        return self._fitted

    def mean_of(self, entry: int) -> float | None:
        if not self.fitted:
            return self.raw_mean_of(entry)
        mean = self.fitted.means.get(entry)
        return None if mean is None else within(self.measure.mean_range, mean / self.unit, 0)[0]

    def interval_of(self, entry: int) -> tuple[float | None, float | None]:
        error_of = self.fitted.errors.get if self.fitted else self.spread.of_mean
        if (mean := self.mean_of(entry)) is None or not (error := error_of(entry)):
            return None, None
        return within(self.measure.mean_range, mean, self.bounds.radius(error) / self.unit)

    def raw_mean_of(self, entry: int) -> float | None:
        mean = self.spread.mean(entry)
        return None if mean is None else float(mean / self.unit)

    def _add_keeping(self, summaries: Iterable[Summary], kept: KeptSums) -> None:
        rules, now = self.plan.rules, KeptSums()
        for deals, group in groupby(summaries, attrgetter("match.deals")):
            own, terms = list(group), (rules, self.plan.matches_sharing(deals))
            added = kept.get(deals)
            if added and added.summaries == own and added.terms == terms:
                self._require_seated(own[0].match)
                if added.sums:
                    self.spread.adopt(deals, added.sums)
            else:
                for summary in own:
                    self.observe(summary)
                counts = [counts_of(rules, summary) for summary in own]
                added = _Added(own, terms, self.spread.sums_of(deals), counts)
            now[deals] = added
            for summary, counted in zip(own, added.counts, strict=True):
                self._count(summary.match, counted)
        kept.clear()
        kept.update(now)

    def _require_seated(self, match: MatchRecord) -> None:
        if not self._weights.keys() >= {*match.entries}:
            raise Damaged(f"match {match.id} seats a bot that is not in its round")

    def _count(self, match: MatchRecord, counts: Counts) -> None:
        hands, decisions, no_winner, seats = counts
        self.matches += 1
        self.hands += hands
        self.decisions += decisions
        self.no_winner += no_winner
        if match.round == self.plan.round:
            self.played += hands
        first = self.plan.settling.first_match if self.plan.settling else None
        if first is not None and match.id >= first:
            self.played_to_settle += hands
        for entry, total, hands_won, faults, won, drawn, lost in seats:
            bot = self.by_entry[entry]
            bot.hands += hands
            bot.total += total
            bot.hands_won += hands_won
            bot.faults += faults
            bot.series["won"] += won
            bot.series["drawn"] += drawn
            bot.series["lost"] += lost


class League(Tally):
    """`standings` is in order of rank."""

    def __init__(
        self,
        plan: Plan,
        names: Mapping[int, str],
        summaries: Iterable[Summary],
        measure: Measure | None = None,
        kept: KeptSums | None = None,
    ) -> None:
        """With `kept`, only the tables that differ from the last league's are added up again.

        The summaries must then be in order of their deals, and no match may be added afterwards.
        """
        super().__init__(plan, names, measure)
        self.apart: Container[tuple[int, int]] = ()  # entries, the one that is surely ahead first
        # Where tables share deals, what each adds depends on the others.
        if kept is not None and measure is None and not plan.design.shares_deals:
            self._add_keeping(summaries, kept)
        else:
            for summary in summaries:
                self.add(summary)
        self.rank()

    def rank(self) -> None:
        """Call it again after adding matches."""
        met = self.spread.opponents()
        for bot in self.bots:
            bot.provisional = self._is_provisional(bot.entry)
            bot.mean, bot.opponents = self.mean_of(bot.entry), met[bot.entry]
            bot.raw_mean = self.raw_mean_of(bot.entry) if self.fitted else bot.mean
            bot.low, bot.high = self.interval_of(bot.entry)
        self.standings = _ranked(self.bots, self.measure)
        for bot in self.bots:
            bot.best_rank, bot.worst_rank = 1, len(self.bots)
        self._growths = self._growths_in_play_off()
        self.apart = self._apart_by_fit(self.fitted) if self.fitted else self._apart_by_pairs()

    @classmethod
    def of(cls, results: Results) -> Self:
        return cls(results.plan, results.names, results.summaries())

    def pairs(self) -> list[Pair]:
        """Each pair that has met, the higher in the standings first, in their order."""
        row = {bot.entry: row for row, bot in enumerate(self.standings)}
        met = (
            sorted(pair, key=row.__getitem__)
            for pair in self.spread.pairs()
            if row.keys() >= {*pair}
        )
        pairs = (self.pair(one, other) for one, other in met)
        return sorted(filter(None, pairs), key=lambda p: (row[p.bot.entry], row[p.other.entry]))

    def pairs_of(self, entry: int) -> list[Pair]:
        """One bot's alone, from its side."""
        others = (bot.entry for bot in self.standings if bot.entry != entry)
        return [pair for other in others if (pair := self.pair(entry, other))]

    def pair(self, one: int, other: int) -> Pair | None:
        return self.pair_in(self.spread, self.unit, one, other)

    def pair_in(self, spread: Spread, unit: int, one: int, other: int) -> Pair | None:
        """By any sums of these bots' results, in which `unit` points make a mean of 1."""
        first, second = sorted((one, other))
        if not spread.have_met(first, second):
            return None
        series, gap, error = spread.shared_gap(first, second)
        gap = self.measure.sign * gap / unit + 0.0  # adding turns -0.0 into 0.0
        low = high = None
        if error:
            low, high = within(self.measure.gap_range, gap, self.bounds.radius(error) / unit)
        pair = Pair(self.by_entry[first], self.by_entry[second], series, gap, low, high)
        return pair if one == first else pair.swapped()

    def gap(self, one: Standing, other: Standing) -> tuple[float, Error] | None:
        """Between two means, in points, if there is enough to judge it by."""
        if one.mean is None or other.mean is None:
            return None
        if self.fitted:
            error = self.fitted.of_gap(one.entry, other.entry)
            return error and ((one.mean - other.mean) * self.unit, error)
        # Until they have met all their opponents, which ones they have met is chance too.
        played = self.spread.tables_played
        partial = any(played(bot.entry) < self._tables_due[bot.entry] for bot in (one, other))
        error = self.spread.of_league_gap(one.entry, other.entry, partial=partial)
        return error and ((one.mean - other.mean) * self.unit, error)

    def growth(self, one: Standing, other: Standing) -> float:
        """For `Bounds`, when it judges their order. It is 0 unless either was in the play-off."""
        return max(self._growths.get(one.entry, 0), self._growths.get(other.entry, 0))

    def _growths_in_play_off(self) -> dict[int, float]:
        began = self.plan.settling.began_with if self.plan.settling else {}
        return {e: max(1, self.spread.observations(e) / max(1, had)) for e, had in began.items()}

    def _is_provisional(self, entry: int) -> bool:
        """Only until its version has first played at half of its tables."""
        plan = self.plan
        short = 2 * self.spread.tables_played(entry) < self._tables_due[entry] or not plan.tables
        return short and (plan.provisional is None or entry in plan.provisional)

    def _apart_by_pairs(self) -> set[tuple[int, int]]:
        """Holm's method over all pairs, so that every range is right at once 95% of the time."""
        tests = [
            (self.bounds.chance(*gap, self.growth(ahead, behind)), ahead, behind)
            for ahead, behind in combinations(self.standings, 2)
            if (gap := self.gap(ahead, behind))
        ]
        tests.sort(key=lambda test: test[0])
        apart = set()
        for done, (chance, ahead, behind) in enumerate(tests):
            if chance >= DOUBT / (len(tests) - done):
                break
            apart.add((ahead.entry, behind.entry))
            ahead.worst_rank -= 1
            behind.best_rank += 1
        return apart

    def _apart_by_fit(self, fitted: FittedMeans) -> Apart:
        """The same, for a league with too many pairs to go through."""
        scores = {bot.entry: self.measure.sign * (bot.mean or 0) * self.unit for bot in self.bots}
        apart = Apart(scores, {e: fitted.against_any(e) for e in fitted.errors}, self._growths)
        for entry in fitted.errors:
            self.by_entry[entry].best_rank += apart.ahead(entry)
            self.by_entry[entry].worst_rank -= apart.behind(entry)
        return apart


def tally_of_means(results: Results) -> Tally:
    """With no counts and no ranges of rank, it is quicker than a `League`."""
    tally = Tally(results.plan, results.names)
    for summary in results.summaries():
        tally.observe(summary)
    return tally


def ranks_of(tally: Tally) -> dict[int, int]:
    """By entry, for those with a mean."""
    for bot in tally.bots:
        bot.mean = tally.mean_of(bot.entry)
    return {b.entry: b.rank for b in _ranked(tally.bots, tally.measure) if b.mean is not None}


def _ranked(bots: list[Standing], measure: Measure) -> list[Standing]:
    """Sets their ranks by their means, and puts them in that order."""

    def order(bot: Standing) -> tuple[bool, float]:
        return bot.mean is None, -measure.sign * (bot.mean or 0)

    standings, rank = sorted(bots, key=order), 1
    for _, group in groupby(standings, key=order):
        equals = list(group)
        for bot in equals:
            bot.rank = rank
        rank += len(equals)
    return standings
