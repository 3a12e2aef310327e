"""What a run found, as plain data. No record here holds a results file, so each outlives it."""

import dataclasses
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from referee.results.duel import Finding
from referee.results.gauntlet import Mark
from referee.results.luck.adjusted import Fortune
from referee.results.prizes import Prize
from referee.results.settling import Places
from referee.results.standings import League, Pair, Standing
from referee.schedule.designs import Duel
from referee.schedule.measures import Measure
from referee.schedule.plan import Plan

Side = Literal["ahead", "behind", "unsure"]
IntervalKind = Literal["sequential", "fixed"]
_OPPOSITE: dict[Finding, Finding] = {"better": "worse", "worse": "better"}


class FirstPlace(NamedTuple):
    """`early` means that nobody can be named yet, and `unsure` that the lead could be chance."""

    verdict: Literal["early", "shared", "clear", "unsure"]
    bots: list[Standing]  # more than one if it is shared
    runner_up: Standing | None
    gap: float | None  # between their means, once there are enough series to judge it
    challengers: list[Standing]  # the others that could truly be first


class RoundRobinPart(Struct, frozen=True, kw_only=True):
    """Who leads a league, and why. A provisional entry is never the leader, wherever it ranks."""

    first: FirstPlace
    passed_over: list[Standing]  # the provisional entries that rank at least as high
    top_two_never_met: bool  # and they will not, since no table seats them both
    top_pair: Pair | None  # the top two head to head, from the side of the one that led
    first_but_for_faults: Standing | None  # another bot that would lead without its penalties


class DuelVerdict(NamedTuple):
    """From the side of `bot`: its gaps are positive when that one is ahead."""

    bot: int
    other: int
    verdict: Finding
    advantage: float
    interval: tuple[float, float] | None
    hands: int
    faults: dict[int, int]
    decided_by_faults: bool
    advantage_without_faults: float
    interval_kind: IntervalKind | None

    def of(self, entry: int) -> "DuelVerdict":
        """The same from the side of either rival."""
        if entry == self.bot:
            return self
        return self._replace(
            bot=self.other,
            other=self.bot,
            verdict=_OPPOSITE.get(self.verdict, self.verdict),
            advantage=-self.advantage,
            interval=self.interval and (-self.interval[1], -self.interval[0]),
            advantage_without_faults=-self.advantage_without_faults,
        )


class DuelPart(Struct, frozen=True, kw_only=True):
    """Only a duel's own rule, which allows for stopping early, gives its verdict."""

    design: Duel
    verdict: DuelVerdict  # from the side of the bot that was named first
    fillers: list[int]  # the entries that fill a larger table, and have no rank

    @property
    def rivals(self) -> tuple[int, int]:
        return self.verdict.bot, self.verdict.other

    @property
    def of_leader(self) -> DuelVerdict:
        """The rivals stay as they were named until there is an interval to go by."""
        found = self.verdict
        return found.of(found.other) if found.interval and found.advantage < 0 else found


class GauntletPart(Struct, frozen=True, kw_only=True):
    """How the candidates did. With luck, all of this has luck taken out."""

    field: dict[int, str]  # the names, by entry
    marks: dict[int, Mark]  # by entry
    reference: Standing  # the candidate that was named first, to which each gap is measured
    first: FirstPlace
    excluded: list[tuple[str, str]]  # the candidates that could not play, and why


class LuckSummary(NamedTuple):
    """Who was lucky, and whether it mattered at the top."""

    most: tuple[float, str]  # the luck, and whose it was
    least: tuple[float, str]
    leader: Standing  # with luck taken out
    overtakes: Standing | None  # the real leader, if that is another
    surely: bool


class LuckPart(Struct, frozen=True, kw_only=True):
    fortunes: dict[int, Fortune]  # by entry
    summary: LuckSummary | None  # None until two bots have a mean


class Findings(Struct, frozen=True, kw_only=True):
    """Ranks and means are always the real ones. With `luck`, every gap has luck taken out.

    Exactly one of `round_robin`, `duel` and `gauntlet` is there.
    """

    name: str
    path: Path
    plan: Plan
    spent_seed: str | None  # None while cards may still be dealt from it
    started: str  # when the round opened
    release: str  # of referee, which opened it
    names: dict[int, str]  # of every entry that has ever had a bot
    complete: bool
    progress: tuple[int, int | None]  # the matches played, and how many there will be if known

    league: League  # the sums of the real scores, for every bot
    compared: League  # those that gaps are taken from
    standings: list[Standing]  # the bots that the run is about, in order of rank
    rows: dict[int, int]  # where each entry is in `standings`
    compared_standings: dict[int, Standing]  # the same bots by entry, as `compared` ranks them
    contenders: list[Standing]  # `standings`, starting with the bot that the verdict is about
    baselines: list[int]  # those that are playing, in the order of the tournament file
    settled: Places | None  # once a round that was to settle its first places is over

    prizes: list[Prize] = []  # once a final has been played
    round_robin: RoundRobinPart | None = None
    duel: DuelPart | None = None
    gauntlet: GauntletPart | None = None
    luck: LuckPart | None = None
    too_short: bool = False  # to trust its intervals
    hides_intervals: bool = False  # of means, from people, since they would contradict "could be"

    @property
    def measure(self) -> Measure:
        return self.plan.measure

    @property
    def judged_without_luck(self) -> bool:
        """Whether the verdict has luck taken out. A league's never has."""
        return bool(self.luck and (self.duel.design.luck if self.duel else self.gauntlet))

    def as_shown(self, bot: Standing) -> Standing:
        """For the terminal and the pages. Programs get every interval, and `too_short`."""
        return dataclasses.replace(bot, low=None, high=None) if self.hides_intervals else bot

    @property
    def decided(self) -> bool:
        """Whether the standings will stay. A late version may play on, and changes none of them."""
        return self.complete or self.plan.final_state == "played"

    def standing_of(self, entry: int) -> Standing | None:
        return self.standings[self.rows[entry]] if entry in self.rows else None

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
