"""The round that follows another: which tables still count, and what they lack."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Mapping
from hashlib import sha256

from msgspec.structs import replace

from referee.schedule.matches import Fixture, MatchRecord, Reached, Table
from referee.schedule.plan import Plan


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


def reusable(earlier: Iterable[Table], lineup: Mapping[int, int]) -> list[Table]:
    """The tables at which every entry has the version that it has now."""
    now = set(lineup.items())
    return [*{table.number: table for table in earlier if _seats(table) <= now}.values()]


def with_tables(plan: Plan, last: Plan, old: list[Table], progress: Mapping[int, Reached]) -> Plan:
    """Fills in a new round's tables and fixtures. Those of `old` that it wants keep their hands."""
    known = {_seats(table): table for table in old if table.number in progress}
    before = last.tables if plan.since < plan.round else []
    number = max(last.tables_made, *(table.number + 1 for table in last.tables))
    tables, fixtures, torn = [], [], list[int]()
    for entries, deals in plan.design.next_tables(before, list(plan.lineup), plan):
        versions = tuple(plan.lineup[entry] for entry in entries)
        new = Table(number, number if deals is None else deals, entries, versions)
        tables.append(table := known.get(_seats(new), new))
        number += table is new
        done = progress.get(table.number, Reached())
        torn += done.torn
        fixtures += plan.design.lacking(table.number, done, plan)
    return replace(plan, tables=tables, fixtures=fixtures, torn=torn, tables_made=number)


def extended(plan: Plan, more: Mapping[int, int], progress: Mapping[int, Reached]) -> Plan:
    """With this many more series at each of some tables."""
    added = [Fixture(table, series, *progress[table][1:3]) for table, series in more.items()]
    return replace(plan, fixtures=[*plan.fixtures, *added])


def new_seed(plan: Plan, last: Plan, given: str | None) -> str:
    """A finished round's seed is public, so in a contest the next must not follow from it."""
    if plan.design.keeps_deals and plan.since < plan.round:
        return last.seed
    if given is None or plan.sandbox:
        return secrets.token_hex(16)
    return sha256(f"{given}/round {plan.round}".encode()).hexdigest()[:32]


def _seats(table: Table | MatchRecord) -> frozenset[tuple[int, int]]:
    return frozenset(zip(table.entries, table.versions, strict=True))
