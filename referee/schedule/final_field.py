"""The tables of a final once it has begun, as entries leave it, come back, or come late.

Nothing is drawn again for those who stay. A table of the final counts whenever all its seats are
there, so putting an entry back undoes taking it out.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from math import comb

from referee.schedule.matches import Table
from referee.schedule.opponents import plays_every_table, tables_each
from referee.schedule.plan import BASELINE_TIMES, SETTLING_HANDS
from referee.schedule.settings import Settings
from referee.schedule.tables import Company, table_count

Lineup = Mapping[int, int]  # the version of each entry


def tables_among(lineup: Lineup, tables: Iterable[Table]) -> list[Table]:
    return [table for table in tables if table.seats <= lineup.items()]


def lacking_in_field(
    lineup: Lineup, ever: list[Table], settings: Settings, seed: str
) -> list[Company]:
    """`ever` has all the final's tables. A sample is added to only for those left with too few."""
    kept = [table.entries for table in tables_among(lineup, ever)]
    return _lacking(lineup, ever, kept, settings, seed)


def lacking_for_late(
    entry: int, lineup: Lineup, ever: list[Table], field: list[Table], settings: Settings, seed: str
) -> list[Company]:
    """`lineup` has its late version. That meets the opponents of any version that it replaced."""
    own = [table for table in ever if (entry, lineup[entry]) in table.seats]
    before = [table.entries for table in (*field, *tables_among(lineup, own))]
    return [one for one in _lacking(lineup, own, before, settings, seed) if entry in one]


def tables_due(settings: Settings, entries: int) -> int:
    """How many a round robin of so many entries has when it starts afresh."""
    size, opponents = settings.rules.players, settings.opponents
    if not opponents:
        return table_count(entries, size, settings.max_tables)
    if plays_every_table(entries, size, opponents):
        return comb(entries, size)
    return -(-entries * tables_each(opponents, size) // size)


def may_play_off(settings: Settings, playing: Collection[str], places: int) -> bool:
    """It takes a prize, and two who could win it."""
    return places > 0 and len({*playing} - {*settings.baselines}) > 1


def most_hands_of_final(settings: Settings, playing: Collection[str], places: int = 1) -> int:
    """Its fresh round and its play-off. This is known before any table is drawn."""
    size, entries = settings.rules.players, len(playing)
    if entries < size:
        return 0
    tables, every = tables_due(settings, entries), comb(entries, size)
    baselines, times = len({*settings.baselines} & {*playing}), BASELINE_TIMES - 1
    if tables < every:
        tables = min(every, tables + times * baselines * (tables * size // entries))
    else:  # a table that plays longer is counted that many times
        tables += times * (every - comb(entries - baselines, size))
    play_off = SETTLING_HANDS if may_play_off(settings, playing, places) else 0
    return tables * settings.series * size * settings.rules.hands + play_off


def _lacking(
    lineup: Lineup, ever: list[Table], before: list[Company], settings: Settings, seed: str
) -> list[Company]:
    kept = {table.entries for table in tables_among(lineup, ever)}
    meetings = settings.design.meetings(sorted({*before}), sorted(lineup), settings.sizes, seed)
    drawn = [company for company, _ in meetings if company not in kept]
    if tables_due(settings, len(lineup)) == comb(len(lineup), settings.rules.players):
        return drawn
    had = Counter(seat for table in ever for seat in table.seats)
    has = Counter(entry for company in kept for entry in company)
    short = {entry for entry in lineup if 2 * has[entry] < max(1, had[entry, lineup[entry]])}
    return [company for company in drawn if not short.isdisjoint(company)]
