"""Leagues that play a sample of opponents, with results drawn from real bots' series.

Each entry is one of the real bots, so its mean in the full round robin is known exactly.
"""

from collections import Counter
from functools import cache
from math import comb, prod, sqrt
from random import Random
from statistics import fmean

from msgspec.structs import replace

from referee.game.match import SeriesTotals
from referee.schedule.matches import MatchRecord, Table
from referee.store.records import Summary
from tests.results.real_series import SIZES, pool
from tests.results.simulation import plan_for, standings


@cache
def _series(kinds, number):
    return [SeriesTotals(10, t, [0] * len(t), f) for t, f in pool(len(kinds))[kinds][number]]


def played(plan, kinds, random, depth=lambda table: 4):
    """`kinds` has the real bot of each entry. A table's series are one match in each seating."""
    size = plan.rules.players
    for table in plan.tables:
        company = tuple(sorted(kinds[entry] for entry in table.entries))
        entries = tuple(sorted(table.entries, key=kinds.__getitem__))
        drawn = [
            _dealt(company, random.randrange(SIZES[size][1]), _places(company, random))
            for _ in range(depth(table))
        ]
        for seating in range(size):
            place = table.number, table.deals, 0, seating, 0, len(drawn)
            match = MatchRecord(0, 1, *place, entries, table.versions)
            yield Summary(match, [], [one[seating] for one in drawn])


def _places(company, random):
    """Entries of one kind swap places, or the luck in the pool would stick to one of them."""
    return tuple(sorted(range(len(company)), key=lambda n: (company[n], random.random())))


@cache
def _dealt(company, number, places):
    return [
        SeriesTotals(10, [s.totals[n] for n in places], s.won, [s.faults[n] for n in places])
        for s in _series(company, number)
    ]


@cache
def _expected(size, preset):
    """For each kind, its mean in each company of others."""
    measure, means = plan_for(size, size, preset).measure, {}
    for company, series in pool(size).items():
        points = [measure.points(s) for n in range(len(series)) for s in _series(company, n)]
        for kind in set(company):
            at = company.index(kind)
            own = [one[n] for one in points for n in range(size) if company[n] == kind]
            others = Counter(company[:at] + company[at + 1 :])
            means.setdefault(kind, []).append((others, fmean(own) / measure.unit))
    return means


def truth(kinds, size, preset="classic"):
    """By kind, its mean in the full round robin among these."""
    means = {}
    for kind in set(kinds):
        rest = Counter(kinds) - Counter([kind])
        means[kind] = sum(
            mean * prod(comb(rest[other], times) for other, times in others.items())
            for others, mean in _expected(size, preset)[kind]
        ) / comb(len(kinds) - 1, size - 1)
    return means


def grown(bots, size, preset="classic", **given):
    """The plan of a league whose entries came one at a time."""
    plan = plan_for(size, size, preset, **given)
    tables = plan.tables
    for count in range(size + 1, bots + 1):
        plan = replace(plan, seed=f"{given['seed']}/{count}")
        wanted = plan.design.meetings(
            [t.entries for t in tables], range(count), plan.settings.sizes, plan.seed
        )
        tables = [Table(n, n, entries, (1,) * size) for n, (entries, _) in enumerate(wanted)]
    return replace(plan, lineup=dict.fromkeys(range(bots), 1), tables=tables)


def accuracy(size, opponents, leagues, bots=100, preset="classic", grow=False, **given):
    """The share of intervals that cover, and the typical errors of the fitted and plain means."""
    covered, fitted, plain = [], [], []
    for seed in range(leagues):
        random = Random(f"{size}/{opponents}/{seed}")
        kinds = [random.randrange(SIZES[size][0]) for _ in range(bots)]
        true = truth(kinds, size, preset)
        plan = (grown if grow else plan_for)(
            bots, size, preset, opponents=opponents, seed=f"{seed}"
        )
        if grow:
            kinds.sort(key=lambda kind: plan.measure.sign * true[kind])
        for bot in standings(plan, played(plan, kinds, random, **given)).bots:
            mean = true[kinds[bot.entry]]
            covered.append(bot.low - 1e-9 <= mean <= bot.high + 1e-9)
            fitted.append((bot.mean - mean) ** 2)
            plain.append((bot.raw_mean - mean) ** 2)
    return fmean(covered), sqrt(fmean(fitted)), sqrt(fmean(plain))


def wrongly_apart(size, opponents, leagues, bots=36, equal=False):
    """The share of leagues that put any bot surely ahead of one that is as good or better."""
    wrong = 0
    for seed in range(leagues):
        random = Random(f"apart/{size}/{opponents}/{seed}")
        kinds = [(seed if equal else random.randrange(60)) % SIZES[size][0] for _ in range(bots)]
        plan = plan_for(bots, size, opponents=opponents, seed=f"{seed}")
        true, league = truth(kinds, size), standings(plan, played(plan, kinds, random))
        wrong += any(
            true[kinds[one]] >= true[kinds[other]] and (one, other) in league.apart
            for one in range(bots)
            for other in range(bots)
        )
    return wrong / leagues
