"""Bots whose true means are known."""

import numpy as np

_BASELINES = [0.3, 3.5, 9.0]  # points a hand behind a good student
_DEVIATION, _OPPOSITION = 3.4, 0.2  # of a series from both seats, about as for the samples


class MadeUpClass:
    def __init__(self, expected, students, seed):
        """`expected[a, b]` is a's penalty a hand against b."""
        self._expected, self.students = expected, students
        self.means = (expected.sum(1) - expected.diagonal()) / (len(expected) - 1)
        self._seed, self._dealt = seed, {}

    @classmethod
    def of(cls, students, seed):
        """Half of the class is close to the best, and each pair suit each other a little."""
        random = np.random.default_rng([students, seed])
        weak = random.exponential(3, students) * (random.random(students) < 0.5)
        behind = np.append(random.normal(0, 0.25, students) + weak, _BASELINES)
        suiting = np.triu(random.normal(0, 0.3, (len(behind),) * 2), 1)
        return cls(14 + behind[:, None] - behind / 2 + suiting - suiting.T, students, seed)

    @classmethod
    def with_means(cls, means, seed):
        return cls(np.repeat(np.array(means, float)[:, None], len(means), 1), len(means), seed)

    def play(self, league, table, series):
        """Adds series to the league's sums, and returns the hands. Results are skewed."""
        one, other = table.entries
        if (one, other) not in self._dealt:
            self._dealt[one, other] = np.random.default_rng([self._seed, one, other, 0, 1])
        luck = self._dealt[one, other].gamma(8, 8**-0.5, (series, 2)) - 8**0.5
        luck = _DEVIATION * (luck - _OPPOSITION / 2 * luck[:, ::-1])
        means = self._expected[one, other], self._expected[other, one]
        totals = np.rint(20 * (luck + means)).astype(int).T.tolist()
        league.spread.extend(table.deals, dict(zip(table.entries, totals, strict=True)))
        league.hands += 20 * series
        return 20 * series

    def carry_over(self, was, league, played_to_settle):
        """Ranks a new league by the sums of an earlier one."""
        league.spread, league.hands, league._fitted = was.spread, was.hands, None
        league.played_to_settle, league.bots[0].series["won"] = played_to_settle, was.hands // 5
        league.rank()

    def shortfall(self, league):
        """How far the first student is truly behind the best."""
        winner = next(bot.entry for bot in league.standings if bot.entry < self.students)
        return self.means[winner] - self.means[: self.students].min()
