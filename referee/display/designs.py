"""What is said differently of each design. The choice is made once, in `telling_of`."""

from typing import NamedTuple

from referee.analysis.duel import DuelJudge
from referee.analysis.standings import League, Standing
from referee.display import duel
from referee.schedule.designs import Duel
from referee.store.reader import Results


class Verdict(NamedTuple):
    headline: str
    sentences: list[str]
    lead: str = ""  # what follows the headline, if not the sentences as they are


class Telling:
    """Of a league, whose table is its result."""

    caveat = ""  # about the table's intervals

    def __init__(self, results: Results) -> None:
        self.results = results
        self.planned: int | None = results.plan.match_count

    def result(self, style: str) -> str | None:
        """What a run ends by printing, if not the table."""
        return None

    def verdict(self) -> Verdict | None:
        """The design's own, if the table does not give it."""
        return None

    def contenders(self, league: League) -> list[Standing]:
        """The bots that the run is about, the most important first."""
        return league.standings


class _DuelTelling(Telling):
    caveat = "The duel's own verdict is stricter, since it was checked as play went on."

    def __init__(self, results: Results, design: Duel) -> None:
        super().__init__(results)
        self.planned = None
        self._judge = DuelJudge(results.plan, design, results.summaries())

    def result(self, style: str) -> str:
        return duel.show(self.results, self._judge, style)

    def verdict(self) -> Verdict:
        results, judge = self.results, self._judge
        lead = duel.sentence(results, judge, of_leader=True)
        return Verdict(duel.headline(results, judge), [duel.sentence(results, judge)], lead)

    def contenders(self, league: League) -> list[Standing]:
        return [league.by_entry[entry] for entry in duel.leader_first(self._judge)]


def telling_of(results: Results) -> Telling:
    design = results.plan.design
    return _DuelTelling(results, design) if isinstance(design, Duel) else Telling(results)
