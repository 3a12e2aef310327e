"""Each bot's thinking time, and its results by seat."""

from collections.abc import Iterable

from referee.schedule.plan import Plan
from referee.store.records import Summary


class Profile:
    def __init__(self, plan: Plan) -> None:
        self.decisions = 0
        self.seconds = self.slowest = 0.0
        self.points = [0] * plan.rules.players
        self.series = [0] * plan.rules.players
        self._unit = plan.measure.unit

    @property
    def usual(self) -> float | None:
        """Seconds a decision."""
        return self.seconds / self.decisions if self.decisions else None

    @property
    def by_seat(self) -> list[float | None]:
        """Its plain mean from each seat alone, with no allowance for its opponents."""
        return [
            points / (series * self._unit) if series else None
            for points, series in zip(self.points, self.series, strict=True)
        ]


def profiles(plan: Plan, summaries: Iterable[Summary]) -> dict[int, Profile]:
    """By entry."""
    bots = {entry: Profile(plan) for entry in plan.lineup}
    for summary in summaries:
        points = [plan.measure.points(series) for series in summary.series]
        for seat, record in enumerate(summary.seats):
            bot = bots[record.bot]
            bot.decisions += record.decisions
            bot.seconds += record.seconds
            bot.slowest = max(bot.slowest, record.slowest)
            bot.points[seat] += sum(earned[seat] for earned in points)
            bot.series[seat] += len(points)
    return bots
