import pytest

from referee.game.match import SeriesTotals
from referee.game.presets import resolve
from referee.results.counts import counts_of
from referee.store.records import SeatRecord, Summary
from tests.results.simulation import seated


@pytest.mark.parametrize(
    ("scoring", "totals", "faults", "outcomes"),
    [
        ("penalty", [5, 9, 7], [0, 0, 0], "wll"),
        ("winner", [5, 9, 7], [0, 0, 0], "lwl"),
        ("penalty", [5, 9, 5], [0, 0, 0], "dld"),
        ("penalty", [5, 9, 7], [1, 0, 0], "llw"),
        ("penalty", [5, 9, 7], [1, 1, 1], "lll"),
    ],
)
def test_a_series_goes_to_the_best_total_with_no_fault(scoring, totals, faults, outcomes):
    series = SeriesTotals(10, totals, [4, 3, 2], faults, stand_in_wins=tuple(faults))
    summary = Summary(seated(7, 8, 9), [SeatRecord(bot, 20) for bot in (7, 8, 9)], [series] * 2)
    counts = counts_of(resolve("classic", 3, {"scoring": scoring}), summary)
    assert (counts.hands, counts.decisions, counts.no_winner) == (20, 60, 2)
    assert counts.seats == tuple(
        (bot, 2 * total, 2 * (won - fault), 2 * fault, *(2 * (outcome == one) for one in "wdl"))
        for bot, total, won, fault, outcome in zip(
            (7, 8, 9), totals, series.won, faults, outcomes, strict=True
        )
    )
