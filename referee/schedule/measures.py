"""What bots are ranked by. One measure is chosen for a run, and passed on.

Points are whole numbers, so that equal bots come out exactly equal.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from math import inf, sqrt

from referee.game.match import SeriesTotals
from referee.game.presets import resolve
from referee.game.rules import Rules
from referee.game.series import series_winners

WHOLE_SERIES = 840  # any number of seats up to 8 can share it evenly
LUCK_PARTS = 10_000  # of a point


class Measure(ABC):
    key: str  # `ranked_by` in JSON
    sign: int  # multiply a mean by this, and more is better
    unit: int  # the points of one seating of one series that make a mean of 1
    step: int  # the least by which two observations could well differ
    mean_range: tuple[float, float]
    gap_range: tuple[float, float]
    margin: float  # a smaller gap counts as equal, unless the user says otherwise
    guard: float  # one imagined outlier, for versions that differ only in a rare choice
    percent: bool  # whether a mean is a share of series, and not the total over the hands

    name: str
    gap_words: str  # after a figure
    gap_name: str  # alone
    ranking: str
    _style: str

    @abstractmethod
    def points(self, series: SeriesTotals) -> list[int]:
        """What each seat adds to its bot's mean."""

    def write(self, value: float | None, *, signed: bool = False) -> str:
        return "-" if value is None else format(value, "+" * signed + self._style)

    def span(self, low: float | None, high: float | None) -> str:
        if low is None:
            return "-"
        return f"{self.write(low, signed=True)} to {self.write(high, signed=True)}"


class Score(Measure):
    key, step, gap_range, percent = "score", 1, (-inf, inf), False

    def __init__(self, rules: Rules) -> None:
        wins, lowest = rules.scoring == "wins", rules.sign < 0
        self.sign, self.unit = rules.sign, rules.hands
        self.mean_range = 0.0 if lowest else -inf, inf
        self.margin = 0.02 if wins else round(_point(rules), 1)
        self.guard = (0.35 if wins else 10 * _point(rules)) * sqrt(10 / rules.hands)
        self.name = "Penalty a hand" if lowest else "Wins a hand" if wins else "Score a hand"
        self.gap_words = self.gap_name = "wins a hand" if wins else "points a hand"
        self.ranking = "Lowest penalty wins." if lowest else "Highest score wins."
        self._style = "z.3f" if wins or rules.countdown else "z.2f"

    def points(self, series: SeriesTotals) -> list[int]:
        return series.totals


@dataclass
class LuckyTotals(SeriesTotals):
    luck: list[int]  # what it added to each total, in `LUCK_PARTS`

    @classmethod
    def of(cls, series: SeriesTotals, luck: list[int]) -> "LuckyTotals":
        counts = series.hands, series.totals, series.won, series.faults
        return cls(*counts, luck, stand_in_wins=series.stand_in_wins)


def luck_in(series: list[SeriesTotals]) -> list[list[int]]:
    """By series and seat, or nothing if it is not known."""
    return [one.luck for one in series if isinstance(one, LuckyTotals)]


class Adjusted(Score):
    """The score with luck taken out, for series whose luck is known."""

    step = LUCK_PARTS

    def __init__(self, rules: Rules) -> None:
        super().__init__(rules)
        self.unit *= LUCK_PARTS
        self.mean_range = -inf, inf

    def points(self, series: SeriesTotals) -> list[int]:
        assert isinstance(series, LuckyTotals)
        both = zip(series.totals, series.luck, strict=True)
        return [total * LUCK_PARTS - luck for total, luck in both]


class ShareOfSeries(Measure):
    """For series that run to a target, and so differ in length."""

    key, sign, unit, step, percent = "series", 1, WHOLE_SERIES, WHOLE_SERIES, True
    mean_range, gap_range, margin, guard = (0.0, 1.0), (-1.0, 1.0), 0.05, 1.0
    name, gap_words, gap_name = "Share of series", "of series", "share of series"
    ranking, _style = "Highest share of series wins.", "z.1%"

    def __init__(self, rules: Rules) -> None:
        self._rules = rules

    def points(self, series: SeriesTotals) -> list[int]:
        winners = series_winners(self._rules, series.totals, series.faults)
        seats = range(len(series.totals))
        return [WHOLE_SERIES // len(winners) if seat in winners else 0 for seat in seats]


def measure_for(rules: Rules) -> Measure:
    return ShareOfSeries(rules) if rules.target else Score(rules)


def within(bounds: tuple[float, float], middle: float, radius: float) -> tuple[float, float]:
    """An interval, cut off where no mean or gap can lie."""
    least, most = bounds
    return min(most, max(least, middle - radius)), min(most, max(least, middle + radius))


def _point(rules: Rules) -> float:
    """What one point of `classic` comes to under these rules."""
    if rules.countdown:
        return 0.1
    usual = resolve().card_values
    values = rules.card_values
    times = sum(values.values()) / len(values) / (sum(usual.values()) / len(usual))
    return 1.0 if 0.5 < times < 2 else max(0.1, times)
