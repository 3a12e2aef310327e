"""The promises of a schedule with sampled opponents, however the league has changed."""

from collections import Counter
from itertools import chain, combinations, count
from math import comb, sqrt
from random import Random

import pytest
from msgspec.structs import replace

from referee.schedule.matches import Table
from referee.schedule.opponents import draw, tables_each, thinned
from tests.league.test_queue import Pretended
from tests.results.simulation import plan_for


def following(last, lineup, **changes):
    """The next round's tables, as `apply` draws them."""
    number, settings, before = last.round + 1, replace(last.settings, **changes), companies(last)
    seed = f"{last.seed[:9]}/{number}"
    if settings.opponents < (last.settings.opponents or 1000):
        before = thinned(before, settings.rules.players, settings.opponents, seed)
    meetings = settings.design.meetings(before, list(lineup), settings.sizes, seed)
    tables = [Table(n, n, company, ()) for n, (company, _) in enumerate(meetings)]
    return replace(last, settings=settings, round=number, seed=seed, lineup=lineup, tables=tables)


def companies(plan):
    return [table.entries for table in plan.tables]


def neighbours(tables):
    met = {entry: [] for table in tables for entry in table}
    for one, other in chain.from_iterable(combinations(table, 2) for table in tables):
        met[one].append(other)
        met[other].append(one)
    return met


def in_camps(tables):
    """Walks of an even length reach everybody only if it is connected and not bipartite."""
    met = neighbours(tables)
    reached = edge = {min(met)}
    while edge:
        edge = {far for near in {n for one in edge for n in met[one]} for far in met[near]}
        edge, reached = edge - reached, reached | edge
    return len(reached) < len(met)


def slowest_mixing(tables):
    """The second largest eigenvalue of a random walk, in size. Camps would make it 1."""
    met, random = neighbours(tables), Random(1)
    values, seats = {one: random.gauss() for one in met}, sum(map(len, met.values()))
    for _ in range(100):
        mean = sum(values[one] * len(met[one]) for one in met) / seats
        length = sqrt(sum((value - mean) ** 2 for value in values.values()))
        values = {e: (sum(map(values.get, met[e])) / len(met[e]) - mean) / length for e in met}
    return length


def check(plan):
    size, entries, tables = plan.rules.players, len(plan.lineup), companies(plan)
    due = tables_each(plan.settings.opponents, size)
    assert all(len(plan.lineup.keys() & table) == size for table in tables)
    assert len({frozenset(table) for table in tables}) == len(tables)
    if entries < size or comb(entries - 1, size - 1) <= due:
        assert len(tables) == comb(entries, size)
        return
    seated = Counter(chain.from_iterable(tables))
    assert all(due <= seated[entry] <= due + 2 for entry in plan.lineup)
    assert not in_camps(tables)


def churn(size, opponents, start, steps, arrivals):
    """Returns the last round. `arrivals` is the weight of newcomers, where withdrawals have 1."""
    random, numbers = Random(size + opponents), count(start)
    plan, due = plan_for(start, size, opponents=opponents), tables_each(opponents, size)
    for _ in range(steps):
        last, lineup = plan, dict(plan.lineup)
        (event,) = random.choices(["upload", "withdrawal", "newcomer"], [1, 1, arrivals])
        if event == "newcomer" or not lineup:
            lineup[next(numbers)] = 1
        elif event == "upload":
            lineup[random.choice(list(lineup))] += 1
        else:
            del lineup[random.choice(list(lineup))]
        check(plan := following(last, lineup))
        if event == "upload" and last.lineup:
            assert sorted(companies(plan)) == sorted(companies(last))
        elif len(lineup) > 3 * opponents and due >= size:
            assert len({*companies(plan)} - {*companies(last)}) <= size * (due + 2)
    return plan


@pytest.mark.parametrize(
    ("size", "opponents"),
    [
        (2, 5),
        *(
            pytest.param(*one, marks=pytest.mark.slow)
            for one in [(2, 4), (2, 10), (3, 9), (4, 20), (5, 4)]
        ),
    ],
)
def test_a_thousand_changes_keep_every_promise(size, opponents):
    grown = churn(size, opponents, size, 1000, 1.4)
    assert len(grown.lineup) > 50
    fresh = [draw([], list(grown.lineup), size, opponents, seed) for seed in "abc"]
    assert slowest_mixing(companies(grown)) < max(map(slowest_mixing, fresh)) + 0.04


@pytest.mark.parametrize(("size", "opponents"), [(2, 4), (2, 7), (3, 12), (4, 30), (5, 4)])
def test_a_small_league_passes_between_no_tables_all_tables_and_a_sample(size, opponents):
    plan = plan_for(size - 1, size, opponents=opponents)
    assert plan.tables == []
    for entries in [*range(size, 14), *range(13, -1, -1), 40, 9, 3, 12]:
        check(plan := following(plan, dict.fromkeys(range(entries), 1)))


def test_few_entries_play_the_tables_of_a_plain_league():
    assert plan_for(6, 2, opponents=5).tables == plan_for(6, 2).tables
    assert plan_for(5, 3, opponents=12).tables == plan_for(5, 3).tables


def test_the_seed_draws_the_tables():
    first, again, other = (draw([], range(30), 2, 6, seed) for seed in "aab")
    assert first == again != other


def test_many_newcomers_at_once_mix_with_the_rest():
    plan = following(plan_for(60, 2, opponents=10), dict.fromkeys(range(120), 1))
    across = sum((one < 60) != (other < 60) for one, other in companies(plan))
    assert 0.43 < across / len(plan.tables) < 0.57


@pytest.mark.parametrize(
    "camps",
    [
        [*combinations(range(5), 2), *combinations(range(5, 10), 2)],
        [(one, other) for one in range(5) for other in range(5, 10)],
        [*combinations(range(5), 3), *combinations(range(5, 10), 3)],
    ],
)
def test_camps_are_joined(camps):
    assert in_camps(camps)
    assert not in_camps(draw(camps, range(10), len(camps[0]), 4, "seed"))


@pytest.mark.parametrize("size", [2, 4])
def test_another_number_of_opponents_keeps_most_of_what_it_can(size):
    plan = plan_for(24, size, max_tables=60)
    for opponents in (12, 18, 6, 7):
        last, plan = plan, following(plan, plan.lineup, opponents=opponents)
        check(plan)
        kept = set(companies(plan)) & set(companies(last))
        assert len(kept) >= 0.7 * min(len(plan.tables), len(last.tables))


@pytest.mark.parametrize(("size", "kept"), [(2, 0), (2, 32), (4, 32)])
def test_everybody_gets_on_evenly(size, kept):
    plan = plan_for(200, size, opponents=20, series=1)
    played = Pretended(plan.matches(), kept=kept).play().started
    assert sorted(played, key=lambda match: match.id) == list(plan.matches())
    halfway = Counter(entry for match in played[: len(played) // 2] for entry in match.entries)
    assert min(halfway[entry] for entry in plan.lineup) >= size * tables_each(20, size) / 4
