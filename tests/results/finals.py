"""Finals at tables of two whose truth is known, judged by the real standings and settling.

Series go straight into the sums, with no summaries, so that a league of 500 takes seconds.
"""

from itertools import combinations
from statistics import median

import numpy as np
from msgspec.structs import replace

from referee.results.settling import further_play, may_take_a_prize, places
from referee.results.standings import League
from referee.schedule.matches import Table
from referee.schedule.opponents import more_for
from referee.schedule.plan import BASELINE_TIMES, Settling
from tests.results.made_up_class import MadeUpClass
from tests.results.simulation import plan_for


class Season:
    """It begins with a final's fresh round. The last bots of the class are its baselines."""

    def __init__(self, truth, series=4, opponents=None, baseline_times=BASELINE_TIMES):
        self.truth, self.names = truth, {bot: f"bot{bot}" for bot in range(len(truth.means))}
        self.baselines = {*self.names} - {*range(truth.students)}
        baselines = [self.names[bot] for bot in sorted(self.baselines)]
        self.plan = plan_for(
            len(self.names), 2, series=series, opponents=opponents, baselines=baselines
        )
        self.league, self.extra, self.by_contenders = League(self.plan, self.names, []), 0, 0
        times = baseline_times
        if self.plan.estimates:
            wanting = dict.fromkeys(sorted(self.baselines), (times - 1) * opponents)
            tables, times = [table.entries for table in self.plan.tables], 1
            self._seat(more_for(wanting, tables, [*self.names], 2, "1"))
        for table in self.plan.tables:
            usual = self.baselines.isdisjoint(table.entries)
            truth.play(self.league, table, series * (1 if usual else times))
        self._rank()

    def settle(self, places_, margin=1, max_hands=100_000):
        began = self.plan.settling.began_with if self.plan.settling else {}
        asked, self.extra = Settling(places_, margin, max_hands, began_with=began), 0
        self.plan = replace(self.plan, settling=asked)
        self._rank()
        while further := further_play(self.league, asked):
            new = dict.fromkeys(self._seat(further.tables), self.plan.settings.series)
            for number, series in (further.series | new).items():
                table = self.plan.tables[number]
                hands = self.truth.play(self.league, table, series)
                self.extra += hands
                self.by_contenders += hands * any(e in further.contenders for e in table.entries)
            asked = replace(asked, began_with=further.contenders | asked.began_with)
            self.plan = replace(self.plan, settling=asked)
            self._rank()
        return places(self.league, asked)

    def wrongly_sure(self):
        """Whether any order that it calls sure is untrue."""
        means, apart = self.truth.means, self.league.apart
        order = [bot.entry for bot in self.league.standings]
        pairs = combinations(order, 2)
        return any(means[a] >= means[b] - 1e-9 and (a, b) in apart for a, b in pairs)

    def figures(self):
        league, means = self.league, self.truth.means
        students = may_take_a_prize(league)
        gaps = [league.gap(one, league.by_entry[b]) for one in students for b in self.baselines]
        pairs = [pair for bot in students[:5] for pair in league.pairs_of(bot.entry)]
        covers = [bot.low <= means[bot.entry] <= bot.high for bot in students]
        return {
            "covered": np.mean(covers),
            "first five covered": np.mean(covers[:5]),
            "widths": np.array([bot.high - bot.low for bot in league.bots]),
            "pair's width": median(pair.high - pair.low for pair in pairs),
            "unsure": np.mean([abs(gap) <= league.bounds.radius(error) for gap, error in gaps]),
            "wrongly sure": self.wrongly_sure(),
            "shortfall": self.truth.shortfall(league),
        }

    def _seat(self, companies):
        first = len(self.plan.tables)
        new = [Table(n, n, company, (1, 1)) for n, company in enumerate(companies, first)]
        self.plan = replace(self.plan, tables=[*self.plan.tables, *new])
        return [table.number for table in new]

    def _rank(self):
        was, self.league = self.league, League(self.plan, self.names, [])
        self.truth.carry_over(was, self.league, self.extra)


def measure(students, finals, opponents=None, places_=3):
    """The mean of each figure before the play-off, and after it."""
    before, after = [], []
    for seed in range(finals):
        season = Season(MadeUpClass.of(students, seed), opponents=opponents)
        before.append(first := season.figures())
        ran_out = season.settle(places_).reason == "max_hands"
        after.append(last := season.figures())
        last["most widened"] = max(last.pop("widths") / first.pop("widths"))
        last["by contenders"] = season.by_contenders / season.extra if season.extra else 1
        last |= {"extra hands": season.extra, "ran out": ran_out}
    return [{key: np.mean([x[key] for x in some]) for key in some[0]} for some in (before, after)]
