"""The round that follows another: which tables still count, and what they lack."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from math import inf
from typing import Protocol

from msgspec.structs import replace

from referee.schedule.matches import Fixture, MatchRecord, Reached, Table
from referee.schedule.opponents import thinned
from referee.schedule.plan import Plan, Unplayed
from referee.schedule.tables import Company


class History(Protocol):
    """The rounds so far, as the results file gives them."""

    def earlier_tables(self, wanted: Iterable[Table], since: int) -> list[Table]: ...

    def matches_at(self, tables: Iterable[Table]) -> list[MatchRecord]: ...

    def unplayed(self) -> list[Unplayed]: ...


def progress_of(
    tables: Iterable[Table], matches: Iterable[MatchRecord], *, mixed: bool = False
) -> dict[int, Reached]:
    """By table. Unless `mixed`, one at which some other version has played is left out."""
    blocks: dict[int, dict[tuple[int, int], list[MatchRecord]]] = defaultdict(dict)
    for match in matches:
        blocks[match.table].setdefault((match.round, match.block), []).append(match)
    progress = {}
    for table in tables:
        own, size = blocks[table.number].values(), len(table.entries)
        if mixed or all(_seats(match) == _seats(table) for block in own for match in block):
            progress[table.number] = Reached(
                sum(block[0].series for block in own if len(block) == size),
                max((block[0].first_series + block[0].series for block in own), default=0),
                max((block[0].block + 1 for block in own), default=0),
                tuple(match.id for block in own if len(block) < size for match in block),
                frozenset(block[0].block for block in own if len(block) == size),
            )
    return progress


def with_tables(plan: Plan, last: Plan, history: History) -> Plan:
    """Fills in a new round's tables and fixtures. A table that it has had before keeps its hands.

    Each table of the last round has played all its series or is about to, so its matches are read
    only if it is to play more.
    """
    before = last.tables if plan.since < plan.round else []
    same = {entry for entry, _ in plan.lineup.items() & last.lineup.items()}
    version_of = plan.lineup.__getitem__
    staying = {
        table.entries: table
        for table in before
        if same.issuperset(table.entries) and table.versions == (*map(version_of, table.entries),)
    }
    if plan.opponents and plan.opponents < (last.opponents or inf):
        companies = (table.entries for table in before if plan.lineup.keys() >= {*table.entries})
        kept = set(thinned(companies, plan.rules.players, plan.opponents, plan.seed))
        before = [table for table in before if table.entries in kept]
    wanted = plan.design.next_tables(before, list(plan.lineup), plan)
    others = [Table(0, 0, e, (*map(version_of, e),)) for e, _ in wanted if e not in staying]
    old = history.earlier_tables(others, plan.since) if plan.since < plan.round else []
    old += staying.values() if plan.series > last.series else ()
    progress = progress_of(old, matches_planned(old, history))
    known = staying | {table.entries: table for table in old if table.number in progress}
    number = max([last.tables_made, *(table.number + 1 for table in last.tables)])
    tables, fixtures, torn = [], [], list[int]()
    for entries, deals in wanted:
        if not (table := known.get(entries)):
            versions = (*map(version_of, entries),)
            table = Table(number, number if deals is None else deals, entries, versions)
            progress[number] = Reached()
            number += 1
        tables.append(table)
        if (done := progress.get(table.number)) is not None:
            torn += done.torn
            fixtures += plan.design.lacking(table.number, done, plan)
    return replace(plan, tables=tables, fixtures=fixtures, torn=torn, tables_made=number)


def matches_planned(tables: list[Table], history: History) -> Iterator[MatchRecord]:
    """Those that have been played at these tables, and those that are going to be."""
    numbers = {table.number for table in tables}
    yield from history.matches_at(tables)
    for left in history.unplayed() if tables else ():
        if not numbers.isdisjoint(left.tables):
            yield from (m for m in left.plan.matches() if m.table in numbers and left.wants(m))


def extended(plan: Plan, more: Mapping[int, int], progress: Mapping[int, Reached]) -> Plan:
    """With this many more series at each of some tables, chosen by their results so far."""
    added = [Fixture(table, series, *progress[table][1:3]) for table, series in more.items()]
    return replace(plan, fixtures=[*plan.fixtures, *added], sequential=True)


def widened(plan: Plan, companies: list[Company]) -> Plan:
    """With these further tables, chosen by the results so far."""
    first = max([plan.tables_made, *(table.number + 1 for table in plan.tables)])
    added = [
        Table(number, number, entries, tuple(plan.lineup[entry] for entry in entries))
        for number, entries in enumerate(companies, first)
    ]
    return replace(
        plan,
        tables=[*plan.tables, *added],
        fixtures=[*plan.fixtures, *(Fixture(table.number, plan.series) for table in added)],
        tables_made=first + len(added),
        extra_tables=plan.extra_tables + len(added),
        sequential=True,
    )


def new_seed(plan: Plan, last: Plan, given: str | None) -> str:
    """A finished round's seed is public, so in a contest the next must not follow from it."""
    if plan.design.keeps_deals and plan.since < plan.round:
        return last.seed
    if given is None or plan.sandbox:
        return secrets.token_hex(16)
    return sha256(f"{given}/round {plan.round}".encode()).hexdigest()[:32]


def _seats(table: Table | MatchRecord) -> frozenset[tuple[int, int]]:
    return frozenset(zip(table.entries, table.versions, strict=True))
