"""Part of `to_4`. Format 3 had a row only for a match that was played, and fixtures for the rest.

A fixture was some series that one table was to play in one round. A round's matches were numbered
through its fixtures in order, so each unplayed match gets the id that it would have had.
"""

import json
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, product

from referee.game.chance import Seeded
from referee.schedule.matches import MAX_MATCHES
from referee.store.migrations.rows import STILL, Json, Rows, block_count
from referee.store.schema import as_json

_BLOCKS_AHEAD = 500  # of an unfinished duel, or of each table in a round that is too long
_COLUMNS = "match round table_number deals block seating first_series series entries versions"


class OldMatches:
    def __init__(self, old: Rows, plans: dict[int, Json], cutoff: Json | None) -> None:
        self._old, self._plans, self._cutoff = old, plans, cutoff
        self._finished = {one["id"]: one["finished"] for one in old["matches"]}
        self._tables = {one["number"]: one for one in old["tables"]}
        self._torn = {one["match"]: one["round"] for one in reversed(old["torn"])}
        present = (one for one in old["lineups"] if one["last_round"] == STILL)
        self._lineup = {one["entry"]: one["version"] for one in present}
        self._any_changed = any(plan["changed"] for plan in plans.values())
        self._spans = defaultdict(list)  # by table: its first round, and the one after its last
        for one in old["counting"]:
            self._spans[one["table_number"]].append((one["first_round"], one["last_round"] + 1))
        self._stored = {
            one["match"]: tuple(one[column] for column in _COLUMNS.split())
            for one in old["seatings"]
        }
        self._matches: list[tuple[object, ...]] = []
        self._queue: list[tuple[object, ...]] = []
        self._breaks = defaultdict[int, set[int]](set)  # by table, the rounds that dropped a block
        self._mixed: set[int] = set()  # the tables at which another version than their own played
        # By round, the first match that settling added, and the last to finish before it opened.
        self.first_to_settle: dict[int, int] = {}
        self.finished_before: dict[int, int] = {}
        self._plan_all()

    def opened(self, number: int) -> int:
        """The event that opens a round."""
        return number + 2 * bool(self._cutoff and number > self._cutoff["round"])

    def rows(self) -> dict[str, list[tuple[object, ...]]]:
        tables: list[tuple[object, ...]] = []
        for number, one in self._tables.items():
            # A table is found again by its fresh start, which a mixed one must never be.
            start = 0 if number in self._mixed else self._plans[one["round"]]["since"]
            seats = as_json(one["entries"]), as_json(one["versions"])
            tables.append((number, one["deals"], *seats, start))
        return {
            "tables": tables,
            "counting": list(self._counting()),
            "matches": self._matches,
            "queue": self._queue,
        }

    def _plan_all(self) -> None:
        fixtures = defaultdict(list)
        for one in sorted(self._old["fixtures"], key=lambda one: one["place"]):
            fixtures[one["round"]].append(one)
        complete = {one["number"] for one in self._old["rounds"] if one["complete"]}
        first_finished = {}
        for number, plan in self._plans.items():
            size, finished = plan["rules"]["players"], []
            for place, fixture, block in self._blocks(plan, fixtures[number], number in complete):
                own = [plan["first_match"] + place * size + seating for seating in range(size)]
                self._plan_block(plan, fixture, block, own)
                finished += [self._finished[one] for one in own if one in self._finished]
            first_finished[number] = min(finished, default=STILL)
            self._note_settling(plan, fixtures[number])
        # `verify` names a match that is in no fixture.
        self._matches += [(*row, self.opened(row[1]), None) for row in self._stored.values()]
        before = max(self._finished.values(), default=0)
        for number in reversed(self._plans):
            before = self.finished_before[number] = min(before, first_finished[number] - 1)

    def _blocks(
        self, plan: Json, fixtures: list[Json], complete: bool
    ) -> Iterator[tuple[int, Json, int]]:
        """Each with its place in the round, and counted from the first of its fixture."""
        size, per_match = plan["rules"]["players"], plan["series_per_match"]
        counts = [block_count(one["series"], per_match) for one in fixtures]
        if plan["design"]["type"] == "duel":
            reached = len(self._finished) // (size * len(fixtures)) + 1
            planned = range(min(counts[0], reached + (0 if complete else _BLOCKS_AHEAD)))
            for place, (block, fixture) in enumerate(product(planned, fixtures)):
                yield place, fixture, block
            return
        # A round that is too long to be queued keeps what it played, and is cut short after that.
        too_long = size * sum(counts) > len(self._finished) + MAX_MATCHES
        ahead = min(_BLOCKS_AHEAD, max(1, MAX_MATCHES // size // max(1, len(fixtures))))
        played = sorted((one - plan["first_match"]) // size for one in self._finished if too_long)
        for first, fixture, blocks in zip(accumulate([0, *counts]), fixtures, counts, strict=False):
            if too_long:
                own = played[bisect_left(played, first) : bisect_left(played, first + blocks)]
                blocks = min(blocks, (own[-1] + 1 - first if own else 0) + ahead)
            yield from ((first + block, fixture, block) for block in range(blocks))

    def _plan_block(self, plan: Json, fixture: Json, place: int, ids: list[int]) -> None:
        table, number = self._tables[fixture["table_number"]], plan["round"]
        planned = self.opened(number)
        if (cutoff := self._cutoff_in(number)) and fixture["place"] >= cutoff["fixtures"]:
            planned += 2
        played = [one for one in ids if one in self._finished]
        dropped = None
        if fixture["dropped_in"] and played != ids:
            dropped = self.opened(self._dropping(table["number"], fixture, played))
        ends_early = plan["design"]["type"] in ("duel", "play")
        seats = dict(zip(table["entries"], table["versions"], strict=True))
        if fixture["unplayed"] and played != ids:
            # `resume --allow-changed` gave a changed bot a new version, and left it its seats.
            seats = {entry: self._lineup[entry] for entry in seats}
        stored = [self._stored.pop(one, None) for one in ids]
        rows = [] if all(stored) else self._seatings(plan, fixture, place, seats, ids)
        for seating, match in enumerate(ids):
            row, left = stored[seating] or rows[seating], None
            if match not in self._finished and fixture["unplayed"]:
                row = rows[seating] if rows else row
                self._queue.append((match, number))
            elif match not in self._finished and ends_early and match >= len(self._finished):
                left = planned
            self._matches.append((*row, planned, dropped or left))
            if self._any_changed:
                self._note_mixed(table, row)

    def _seatings(
        self, plan: Json, fixture: Json, place: int, seats: dict[int, int], ids: list[int]
    ) -> list[tuple[object, ...]]:
        table, done = self._tables[fixture["table_number"]], place * plan["series_per_match"]
        block = fixture["first_block"] + place
        series = min(plan["series_per_match"], fixture["series"] - done)
        order = Seeded(plan["seed"], f"order/{table['deals']}/{block // 2}").shuffled(list(seats))
        if block % 2:
            order.reverse()
        rows: list[tuple[object, ...]] = []
        for seating, match in enumerate(ids):
            entries = order[seating:] + order[:seating]
            where = plan["round"], table["number"], table["deals"], block, seating
            who = as_json(entries), as_json([seats[entry] for entry in entries])
            rows.append((match, *where, fixture["first_series"] + done, series, *who))
        return rows

    def _dropping(self, table: int, fixture: Json, played: list[int]) -> int:
        """The round that dropped a block. A public copy dates that too early, so it is last."""
        retired = [end for _, end in self._spans[table] if fixture["round"] < end <= STILL]
        torn = [self._torn[match] for match in played if match in self._torn]
        number: int = min([*retired, *torn], default=0) if played else 0
        number = number or fixture["dropped_in"]
        self._breaks[table].add(number)
        return number

    def _counting(self) -> Iterator[tuple[object, ...]]:
        """Blocks are dropped only with their table, so one that counted on is seated again."""
        for table, spans in self._spans.items():
            for first, end in spans:
                since = self.opened(first)
                if (cutoff := self._cutoff_in(first)) and table > cutoff["last_table"]:
                    since += 2
                for number in sorted(n for n in self._breaks[table] if first < n < end):
                    yield self.opened(number), table, since
                    since = self.opened(number)
                yield STILL if end > STILL else self.opened(end), table, since

    def _cutoff_in(self, number: int) -> Json | None:
        """What settling added to a round after a freeze belongs to the second event after it."""
        return self._cutoff if self._cutoff and self._cutoff["round"] == number else None

    def _note_settling(self, plan: Json, fixtures: list[Json]) -> None:
        """Settling added fixtures at the end: further series, and further tables."""
        tables = sorted({one["table_number"] for one in fixtures}, reverse=True)
        extra = set(tables[: plan.get("extra_tables", 0)])
        match = plan["first_match"]
        for one in fixtures if plan.get("settling") else ():
            if one["first_series"] >= plan["series"] or one["table_number"] in extra:
                self.first_to_settle.setdefault(plan["round"], match)
            else:
                self.first_to_settle.pop(plan["round"], None)
            match += plan["rules"]["players"] * block_count(one["series"], plan["series_per_match"])

    def _note_mixed(self, table: Json, row: tuple[object, ...]) -> None:
        entries, versions = (json.loads(str(column)) for column in row[-2:])
        own = zip(table["entries"], table["versions"], strict=True)
        if {*zip(entries, versions, strict=True)} != {*own}:
            self._mixed.add(table["number"])
