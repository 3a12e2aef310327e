"""What a gauntlet found: how each candidate did against the field, and against the others."""

from functools import cached_property

from referee.results.findings.common import CommonFindings, FirstPlace, first_place
from referee.results.gauntlet import FieldGaps, Mark, marks
from referee.results.luck.adjusted import Luck
from referee.results.standings import Pair, Standing
from referee.schedule.designs import Gauntlet
from referee.store.reader import Results
from referee.store.records import Summary


class GauntletFindings(CommonFindings):
    """Its standings are the candidates. With luck, its whole verdict has luck taken out."""

    def __init__(
        self, results: Results, luck: Luck | None, summaries: list[Summary] | None, design: Gauntlet
    ) -> None:
        super().__init__(results, luck, summaries)
        self.design = design
        self.field = [self.names[entry] for entry in design.field]

    @cached_property
    def marks(self) -> dict[int, Mark]:
        """By entry."""
        return marks(self.compared, self._compared_summaries())

    @property
    def reference(self) -> Standing:
        """The candidate that was named first, to which each `gap` is measured."""
        return self.league.bots[0]

    @cached_property
    def first(self) -> FirstPlace:
        return first_place(self.compared.standings)

    @property
    def all_lose(self) -> bool:
        return all(mark.advantage.verdict == "worse" for mark in self.marks.values())

    @property
    def contenders(self) -> list[Standing]:
        return [self._by_entry[entry] for entry in self.compared_standings]

    def opponents_of(self, entry: int) -> list[Pair]:
        return self._field_gaps.of(entry, self.design.field)

    @cached_property
    def _field_gaps(self) -> FieldGaps:
        return FieldGaps(self.compared, self._compared_summaries())
