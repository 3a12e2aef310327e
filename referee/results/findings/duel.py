"""What a duel found. Only its own rule, which allows for stopping early, gives a verdict."""

from dataclasses import replace
from functools import cached_property
from typing import Literal, NamedTuple

from referee.results.duel import DuelJudge, Finding
from referee.results.findings.common import CommonFindings
from referee.results.luck.adjusted import Luck
from referee.results.standings import League, Standing
from referee.schedule.designs import Duel
from referee.store.reader import Results
from referee.store.records import Summary

_OPPOSITE: dict[Finding, Finding] = {"better": "worse", "worse": "better"}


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
    interval_kind: Literal["sequential", "fixed"] | None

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


class DuelFindings(CommonFindings):
    """Its standings are the two rivals. The bots that fill a larger table have no rank."""

    def __init__(
        self, results: Results, luck: Luck | None, summaries: list[Summary] | None, design: Duel
    ) -> None:
        super().__init__(results, luck, summaries)
        self.design = design
        self.rivals, self.fillers = [*self.plan.lineup][:2], [*self.plan.lineup][2:]
        self.lacks_its_luck = design.luck and not luck  # so this is not the verdict that stopped it

    @property
    def progress(self) -> tuple[int, None]:
        return super().progress[0], None

    @cached_property
    def verdict(self) -> DuelVerdict:
        """Of the bot that was named first."""
        measure = self.luck.league.measure if self.luck else self.measure
        judge = DuelJudge(self.plan, self.design, self._compared_summaries(), measure)
        fixed = judge.fixed_interval if self.complete else None
        return DuelVerdict(
            self.rivals[0],
            self.rivals[1],
            judge.verdict,
            judge.advantage,
            judge.interval or fixed,
            judge.hands,
            judge.faults,
            judge.decided_by_faults,
            judge.advantage_without_faults,
            "sequential" if judge.interval else "fixed" if fixed else None,
        )

    @property
    def of_leader(self) -> DuelVerdict:
        """The rivals stay as they were named until there is an interval to go by."""
        found = self.verdict
        return found.of(found.other) if found.interval and found.advantage < 0 else found

    @property
    def contenders(self) -> list[Standing]:
        return [self._by_entry[entry] for entry in self.of_leader[:2]]

    def _ranked(self, league: League) -> list[Standing]:
        first, second = (bot for bot in league.standings if bot.entry in self.rivals)
        level = first.rank == second.rank
        sure = not level and self._surely_ahead(first.entry, second.entry)
        return [
            replace(first, rank=1, best_rank=1, worst_rank=1 if sure else 2),
            replace(second, rank=1 if level else 2, best_rank=2 if sure else 1, worst_rank=2),
        ]

    def _surely_ahead(self, entry: int, other: int) -> bool:
        return self.verdict.of(entry).verdict == "better"
