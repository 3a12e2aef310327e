"""What the findings of every design hold. Nothing is worked out until it is asked for."""

from collections.abc import Iterable
from functools import cached_property
from typing import Literal, NamedTuple

from referee.game.faults import charged
from referee.results.findings.naming import name_of
from referee.results.history import Moment, history
from referee.results.luck.adjusted import Luck
from referee.results.profiles import Profile, profiles
from referee.results.settling import Places, places
from referee.results.standings import League, Pair, Standing
from referee.store.reader import Results
from referee.store.records import Summary

_MOMENTS = 60


Side = Literal["ahead", "behind", "unsure"]


class FirstPlace(NamedTuple):
    """`early` means that nobody can be named yet, and `unsure` that the lead could be chance."""

    verdict: Literal["early", "shared", "clear", "unsure"]
    bots: list[Standing]  # more than one if it is shared
    runner_up: Standing | None
    gap: float | None  # between their means, once there are enough series to judge it
    challengers: list[Standing]  # the others that could truly be first


class LuckSummary(NamedTuple):
    """Who was lucky, and whether it mattered at the top."""

    most: tuple[float, str]  # the luck, and whose it was
    least: tuple[float, str]
    leader: Standing  # with luck taken out
    overtakes: Standing | None  # the real leader, if that is another
    surely: bool


class Rates(NamedTuple):
    """The figures that make up a mean. The two of points leave out the penalties for faults."""

    hands_won: float
    points_a_win: float
    points_a_loss: float
    hands_with_a_fault: float
    series_won: float


class CommonFindings:
    """Ranks and means are always the real ones. With `luck`, every gap has luck taken out."""

    def __init__(
        self, results: Results, luck: Luck | None, summaries: list[Summary] | None
    ) -> None:
        self.results, self.luck, self._read = results, luck, summaries
        self.plan, self.names, self.complete = results.plan, results.names, results.complete
        self.measure = results.plan.measure

    @cached_property
    def name(self) -> str:
        return name_of(self.results)

    @property
    def progress(self) -> tuple[int, int | None]:
        """The matches played, and how many there will be if that is known."""
        return self.results.progress

    @cached_property
    def league(self) -> League:
        """The real scores' sums, for every bot."""
        return League(self.plan, self.names, self._summaries())

    @property
    def compared(self) -> League:
        """The scores that gaps are taken from."""
        return self.luck.league if self.luck else self.league

    @cached_property
    def standings(self) -> list[Standing]:
        """The bots that the run is about, in order of rank."""
        return self._ranked(self.league)

    @cached_property
    def compared_standings(self) -> dict[int, Standing]:
        """The same bots by entry, ranked and ordered as in `compared`."""
        bots = self._ranked(self.compared) if self.luck else self.standings
        return {bot.entry: bot for bot in bots}

    @property
    def contenders(self) -> list[Standing]:
        """The standings, starting with the bot that the verdict is about."""
        return self.standings

    def standing_of(self, entry: int) -> Standing | None:
        return self._by_entry.get(entry)

    @cached_property
    def baselines(self) -> list[int]:
        """The entries of those that are playing, in the order of the tournament file."""
        playing = {self.names[entry]: entry for entry in self.plan.lineup}
        return [playing[name] for name in self.plan.settings.baselines if name in playing]

    def against_baselines(self, entry: int) -> dict[int, Side | None]:
        """By each baseline's entry, going by the 95% interval of the gap between the two means.

        It is None where either has no mean, and for a baseline against itself.
        """
        return {other: self._side(entry, other) for other in self.baselines}

    def _side(self, entry: int, baseline: int) -> Side | None:
        league = self.league
        one, other = league.by_entry.get(entry), league.by_entry[baseline]
        if one is None or one is other or one.mean is None or other.mean is None:
            return None
        gap = league.gap(one, other)
        if not gap or abs(gap[0]) <= league.bounds.radius(gap[1]):
            return "unsure"
        return "ahead" if self.measure.sign * gap[0] > 0 else "behind"

    def opponents_of(self, entry: int) -> list[Pair]:
        """Its gap to each bot that it really played, where that adds to the verdict."""
        return []

    def at_odds_with_rank(self, entry: int) -> list[Pair]:
        """Its pairs with the bots next to it, where a pair alone is judged unlike the ranks."""
        league, row = self.league, self._rows[entry]
        found = []
        for other in (*self.standings[max(0, row - 1) : row], *self.standings[row + 1 : row + 2]):
            ahead, behind = (entry, other.entry), (other.entry, entry)
            by_rank = (ahead in league.apart) - (behind in league.apart)
            pair = league.pair(entry, other.entry)
            if pair and pair.low is not None and pair.sign != by_rank:
                found.append(pair)
        return found

    @cached_property
    def settled(self) -> Places | None:
        """Once a round that was to settle its first places is over."""
        asked = self.plan.settling
        return places(self.league, asked) if asked and self.complete else None

    @cached_property
    def luck_summary(self) -> LuckSummary | None:
        if not self.luck:
            return None
        each = ((self.luck.of(bot).luck, bot.bot) for bot in self.standings)
        known = [(luck, name) for luck, name in each if luck is not None]
        if len(known) < 2:
            return None
        first = (self._may_lead or self.standings)[0]
        able = {bot.entry for bot in self._may_lead} or self._by_entry.keys()
        leader = next(bot for bot in self.compared_standings.values() if bot.entry in able)
        overtakes = None if self._by_entry[leader.entry].rank == first.rank else first
        surely = self._surely_ahead(leader.entry, first.entry)
        return LuckSummary(max(known), min(known), leader, overtakes, surely)

    @cached_property
    def profiles(self) -> dict[int, Profile]:
        return profiles(self.plan, self._summaries())

    @cached_property
    def history(self) -> list[Moment]:
        return history(self.results, _MOMENTS)

    def rates_of(self, bot: Standing) -> Rates:
        """For a bot that has played."""
        earned = self._without_faults(bot)
        return Rates(
            bot.hands_won / bot.hands,
            earned / max(1, bot.hands_won),
            earned / max(1, bot.hands - bot.hands_won),
            bot.faults / bot.hands,
            bot.series["won"] / sum(bot.series.values()),
        )

    @property
    def _may_lead(self) -> list[Standing]:
        return self.standings

    @cached_property
    def _by_entry(self) -> dict[int, Standing]:
        return {bot.entry: bot for bot in self.standings}

    @cached_property
    def _rows(self) -> dict[int, int]:
        return {bot.entry: row for row, bot in enumerate(self.standings)}

    def _summaries(self) -> Iterable[Summary]:
        return self.results.summaries() if self._read is None else self._read

    def _compared_summaries(self) -> Iterable[Summary]:
        return self.luck.summaries if self.luck else self._summaries()

    def _ranked(self, league: League) -> list[Standing]:
        return league.standings

    def _surely_ahead(self, entry: int, other: int) -> bool:
        return (entry, other) in self.compared.apart

    def _without_faults(self, bot: Standing) -> int:
        return charged(bot.total, -bot.faults, self.plan.rules, self.plan.limits.fault_penalty)


def first_place(standings: list[Standing]) -> FirstPlace:
    """Among these bots, which are in order of rank."""
    if not standings:
        return FirstPlace("early", [], None, None, [])
    first, second = standings[0], next(iter(standings[1:]), None)
    level = [bot for bot in standings if bot.rank == first.rank]
    challengers = [bot for bot in standings[1:] if bot.best_rank <= first.best_rank]
    if first.mean is None:
        return FirstPlace("early", level, second, None, challengers)
    gap = None
    if first.low is not None and second and second.mean is not None:
        gap = abs(first.mean - second.mean)
    if len(level) > 1:
        return FirstPlace("shared", level, second, gap, challengers)
    if first.worst_rank == 1:
        return FirstPlace("clear", level, second, gap, challengers)
    return FirstPlace("unsure", level, second, gap, challengers)
