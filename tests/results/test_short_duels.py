"""Run with -n 0 -s to see the measured rates."""

from random import Random
from statistics import fmean

import pytest

from referee.results.duel import RunningInterval


@pytest.mark.parametrize("series", [2, 5, 25])
@pytest.mark.parametrize("rare", [False, True])
def test_the_fixed_interval_covers_the_true_gap(series, rare):
    """Both true gaps are 1. In the rare one, the bots differ in one series in ten."""
    random, covered = Random(1), []
    for _ in range(1000):
        gaps = RunningInterval(guard=10)
        for _ in range(series):
            gaps.add(10 * (random.random() < 0.1) if rare else random.gauss(1, 5.3))
        covered.append(abs(gaps.mean - 1) <= gaps.fixed_radius)
    print(f"\n{series} series, rare {rare}: covered {fmean(covered):.1%}")
    assert fmean(covered) >= (0.92 if rare else 0.95)  # 25 series show no difference 7% of the time
