from collections import Counter
from itertools import combinations

import pytest

from referee.schedule.next_tables import extend_sample
from referee.schedule.tables import choose_tables


def spreads(tables, entries):
    seated = Counter(entry for table in tables for entry in table)
    met = Counter(pair for table in tables for pair in combinations(table, 2))
    counts = [seated[one] for one in entries], [met[pair] for pair in combinations(entries, 2)]
    return [max(some) - min(some) for some in counts]


@pytest.mark.parametrize(
    ("bots", "size", "most"),
    [(9, 3, 30), (20, 4, 52), pytest.param(30, 5, 100, marks=pytest.mark.slow)],
)
@pytest.mark.parametrize(("gone", "new"), [(0, 0), (0, 1), (1, 0), (2, 3)])
def test_tables_that_still_count_are_kept_and_meetings_stay_nearly_even(
    bots, size, most, gone, new
):
    before, entries = choose_tables(bots, size, most, "1"), range(gone, bots + new)
    tables = extend_sample(before, entries, size, most, "2")
    kept = {table for table in before if min(table) >= gone}
    assert kept <= set(tables)
    assert len(set(tables)) == len(tables) <= len(before) * (1 + 1.3 * size * new / bots)
    seats, meetings = spreads(tables, entries)
    assert (seats <= 2, meetings <= 4) == (True, True), (seats, meetings)
    assert extend_sample(tables, entries, size, most, "3") == tables


def test_a_sample_stays_bounded_as_entries_keep_coming():
    tables = choose_tables(10, 4, 20, "1")
    for bots in range(11, 40):
        tables = extend_sample(tables, range(bots), 4, 20, str(bots))
        assert (len(tables) <= 2 * max(20, bots) + 10, spreads(tables, range(bots))[0] <= 2) == (
            True,
            True,
        )
