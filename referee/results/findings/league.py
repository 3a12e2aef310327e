"""What a league found. Its standings are its result."""

from functools import cached_property

from referee.results.findings.common import CommonFindings, FirstPlace, first_place
from referee.results.standings import Pair, Standing

_NEIGHBOURS = 3  # on either side
_FEW = 10  # bots, among which anyone finds their place at a glance


class LeagueFindings(CommonFindings):
    @cached_property
    def first(self) -> FirstPlace:
        """A provisional entry is never the leader, wherever it ranks."""
        return first_place(self._may_lead)

    @property
    def passed_over(self) -> list[Standing]:
        """The provisional entries that rank as high as the leader, or higher."""
        leader = self.first.bots[:1]
        return [
            bot
            for bot in self.standings
            if bot.provisional and leader and bot.rank <= leader[0].rank
        ]

    @property
    def contenders(self) -> list[Standing]:
        return sorted(self.standings, key=lambda bot: bot.provisional)

    @property
    def top_two_never_met(self) -> bool:
        """And will not, as no table seats them both."""
        top = {bot.entry for bot in self._may_lead[:2]}
        return len(top) == 2 and not any(top.issubset(one.entries) for one in self.plan.tables)

    @property
    def top_pair(self) -> Pair | None:
        """The top two head to head, from the side of the one that led.

        It says nothing new when every bot is at every table.
        """
        if len(self.plan.tables) == 1 or len(self._may_lead) < 2:
            return None
        pair = self.compared.pair(self._may_lead[0].entry, self._may_lead[1].entry)
        if not pair or pair.low is None:
            return None
        return pair if pair.advantage >= 0 else pair.swapped()

    @property
    def first_but_for_faults(self) -> Standing | None:
        """The bot that would lead without the penalties for its faults, if it does not."""
        played = [bot for bot in self._may_lead if bot.mean is not None]
        if self.measure.percent or not played:
            return None
        sign = self.plan.rules.sign
        best = max(played, key=lambda bot: sign * self._mean_without_faults(bot))
        return best if best.rank > played[0].rank and best.faults else None

    def opponents_of(self, entry: int) -> list[Pair]:
        pairs = self.compared.pairs_of(entry)
        return sorted(pairs, key=lambda pair: self._rows[pair.other.entry])

    def neighbours_of(self, entry: int) -> list[Standing]:
        """It and the bots around it in the standings, unless the league is small."""
        if len(self.standings) <= _FEW:
            return []
        row = self._rows[entry]
        around = self.standings[max(0, row - _NEIGHBOURS) : row + _NEIGHBOURS + 1]
        return [bot for bot in around if bot.mean is not None]

    @cached_property
    def _may_lead(self) -> list[Standing]:
        return [bot for bot in self.standings if not bot.provisional]

    def _mean_without_faults(self, bot: Standing) -> float:
        if self.plan.estimates:  # its total does not allow for the opponents that it drew
            return (bot.mean or 0) + (self._without_faults(bot) - bot.total) / bot.hands
        return self._without_faults(bot) / bot.hands
