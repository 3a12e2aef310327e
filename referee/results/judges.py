"""A judge says which finished matches may be stored, and when a round is over."""

from typing import Protocol

from referee.results.duel import DuelJudge
from referee.results.luck.adjusted import Luck
from referee.schedule.designs import Duel
from referee.store.reader import Results
from referee.store.records import PlayedMatch


class Judge(Protocol):
    @property
    def planned(self) -> int | None:
        """How many matches the round will have, if that is known."""

    @property
    def over(self) -> bool: ...

    @property
    def so_far(self) -> str:
        """What the matches show, if that is more telling than their count."""

    def take(self, played: PlayedMatch) -> list[PlayedMatch]:
        """The matches to store, now that this one has finished."""


class FixedLength:
    so_far = ""

    def __init__(self, stored: int, planned: int) -> None:
        self.planned, self._stored = planned, stored

    @property
    def over(self) -> bool:
        return self._stored >= self.planned

    def take(self, played: PlayedMatch) -> list[PlayedMatch]:
        self._stored += 1
        return [played]


def judge_of(results: Results, luck: Luck | None = None) -> Judge:
    plan = results.plan
    if isinstance(plan.design, Duel) and luck:
        return DuelJudge(plan, plan.design, luck.summaries, luck.league.measure)
    if isinstance(plan.design, Duel):
        return DuelJudge(plan, plan.design, results.summaries())
    return FixedLength(*results.progress)
