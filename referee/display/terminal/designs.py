"""What is said differently of each design. The choice is made once, in `telling_of`."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, NamedTuple

from msgspec.structs import asdict

from referee.analysis.duel import DuelJudge
from referee.analysis.gauntlet import Mark, marks
from referee.analysis.judges import judge_of
from referee.analysis.luck.adjusted import Luck
from referee.analysis.standings import League, Standing
from referee.display.terminal import duel, gauntlet
from referee.display.terminal.grid import Grid
from referee.display.terminal.luck import beside
from referee.schedule.designs import Duel, Gauntlet
from referee.store.reader import Results
from referee.store.records import Summary

_BY_LUCK = "The duel stopped by its scores with luck taken out: add --luck for that verdict."


class Verdict(NamedTuple):
    headline: str
    sentences: list[str]
    lead: str = ""  # what follows the headline, if not the sentences as they are


class Telling:
    """Of a league, whose table is its result."""

    caveat = ""  # about the table's intervals

    def __init__(self, results: Results, luck: Luck | None = None) -> None:
        self.results, self.luck = results, luck
        self.planned: int | None = results.progress[1]
        self.settings: dict[str, Any] = {}  # the design's own
        self._summaries: Callable[[], Iterable[Summary]] = results.summaries

    def read_ahead(self, summaries: list[Summary]) -> None:
        """With those that count, it needs the file no more."""
        self._summaries = lambda: summaries

    @cached_property
    def league(self) -> League:
        return League(self.results.plan, self.results.names, self._summaries())

    def grid(self, usual: Grid) -> Grid:
        return beside(usual, self.league, self.luck) if self.luck else usual

    def key(self) -> str:
        """How to read the table."""
        ranking = self.results.plan.measure.ranking
        return f'{ranking} "Could be" is the ranks that chance leaves open (95%).'

    def fields(self, bot: Standing) -> dict[str, Any]:
        """What a standing adds in JSON and CSV."""
        return self.luck.of(bot)._asdict() if self.luck else {}

    def csv_rows(self, usual: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return usual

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

    def __init__(self, results: Results, luck: Luck | None, design: Duel) -> None:
        super().__init__(results, luck)
        self.planned, self.settings = None, asdict(design)
        judge = judge_of(results, luck)
        assert isinstance(judge, DuelJudge)
        self._judge, self._hint = judge, [_BY_LUCK] * (design.luck and not luck)

    def result(self, style: str) -> str:
        return duel.show(self.results, self._judge, style)

    def verdict(self) -> Verdict:
        results, judge = self.results, self._judge
        lead = duel.sentence(results, judge, of_leader=True)
        said = [duel.sentence(results, judge), *self._hint]
        return Verdict(duel.headline(results, judge), said, " ".join([lead, *self._hint]))

    def contenders(self, league: League) -> list[Standing]:
        return [league.by_entry[entry] for entry in duel.leader_first(self._judge)]


class _GauntletTelling(Telling):
    caveat = "Candidates never met: each gap is between their results against the field."

    def __init__(self, results: Results, luck: Luck | None, design: Gauntlet) -> None:
        super().__init__(results, luck)
        self._field = [results.names[entry] for entry in design.field]
        self._design, self.settings = design, {"against": ", ".join(self._field)}

    @cached_property
    def _marks(self) -> dict[int, Mark]:
        if self.luck:
            return marks(self.luck.league, self.luck.summaries)
        return marks(self.league, self._summaries())

    def grid(self, usual: Grid) -> Grid:
        return gauntlet.grid(self.league, self._marks, usual.title, self.luck)

    def key(self) -> str:
        return gauntlet.key(self.league, self._field) + " Both have luck taken out." * bool(
            self.luck
        )

    def fields(self, bot: Standing) -> dict[str, Any]:
        return gauntlet.fields(self._marks[bot.entry]) | super().fields(bot)

    def csv_rows(self, usual: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return gauntlet.gradebook(self.league, self._marks, usual, list(self._design.field_names))

    def verdict(self) -> Verdict:
        headline, sentence = gauntlet.lead(self.league, self._marks)
        return Verdict(headline, [sentence])


def telling_of(results: Results, luck: Luck | None = None) -> Telling:
    design = results.plan.design
    if isinstance(design, Gauntlet):
        return _GauntletTelling(results, luck, design)
    return (
        _DuelTelling(results, luck, design) if isinstance(design, Duel) else Telling(results, luck)
    )
