"""What a league found. Its standings are its result."""

from functools import cached_property

from referee.analysis.findings.common import CommonFindings, FirstPlace, first_place
from referee.analysis.standings import Pair, Standing


class LeagueFindings(CommonFindings):
    @cached_property
    def first(self) -> FirstPlace:
        return first_place(self.standings)

    @property
    def top_pair(self) -> Pair | None:
        """The top two head to head, from the side of the one that led.

        It says nothing new when every bot is at every table.
        """
        if len(self.plan.tables) == 1:
            return None
        pair = self.compared.pair(self.standings[0].entry, self.standings[1].entry)
        if not pair or pair.low is None:
            return None
        return pair if pair.advantage >= 0 else pair.swapped()

    @property
    def first_but_for_faults(self) -> Standing | None:
        """The bot that would lead without the penalties for its faults, if it does not."""
        played = [bot for bot in self.standings if bot.mean is not None]
        if self.measure.percent or not played:
            return None
        sign = self.plan.rules.sign
        best = max(played, key=lambda bot: sign * self._without_faults(bot) / bot.hands)
        return best if best.rank > 1 and best.faults else None

    def opponents_of(self, entry: int) -> list[Pair]:
        pairs = self.compared.pairs_of(entry)
        return sorted(pairs, key=lambda pair: self._rows[pair.other.entry])
