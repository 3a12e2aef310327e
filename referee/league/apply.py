"""The theory of a league, and the one function that changes it.

A league is its results file. That file holds the settings, the entries, the tables that count,
and a row for every match, whether it has been played or not. Nothing else decides what is played.

An *entry* is a name. It plays if its status is "playing" and it has a *version*, which is one
state of its files, known by their digest. A *table* seats some entries, each in one version, so a
hand can only ever count for the version that played it. A table's series of hands are cut into
*blocks*. Each block is played once for every way of seating the bots, and each of those is a
*match*. The matches that have not been played are the *queue*.

There are two things to do to a league.

`apply` takes some changes from `changes.py`, such as a new version, a withdrawal, new settings or
a freeze. In one transaction it works out which tables should count now, retires the others, and
queues whatever the counting tables lack. It starts no bot, so it is quick and any process may call
it at any time. A table that counted before, such as that of a restored version, counts again with
its hands.

`play`, in `play.py`, drains the queue and stores each match in a transaction of its own. If a match
has left the queue meanwhile, its result is thrown away. When the queue is empty and the league is
still *deciding*, as a duel or a final is, `play` looks at the results and applies `PlayMore` or
`Conclude`.

So `run` is create and play, `resume` is play, and `update` is apply and play. On a site, an
accepted upload or a staff action is an apply, and the runner plays all the time.

Each apply is an *event*, and events are numbered. Nothing that an event decides is overwritten:
a row says from which event until which it holds. So the league can be read as it stood at any
event, and a freeze only notes the event that the public is shown.
A *round* is an event that changed who plays or what is to be
played. It has a seed of its own, from which the matches that it queued are dealt.

A *final* is a fresh start with a play-off, while uploads are closed. Its *field* is the versions
that began it. An upload that comes after that is a *late* version, which stands beside the field:
once its entry can upload no more it is seated against the field, at tables that count for it alone.
Taking an entry out, or putting it back, sets the final going again. Stopping one brings back the
tables that counted before it. Opening uploads to all, or asking for more play, ends it.

These promises hold after every transaction, and `tests/league/test_promises.py` checks them.

- Every counting table seats only entries that play, in their present versions, and one that has a
  late version seats nobody else but the field.
- Every counting table has played or queued all its series, in every seating.
- A queued match belongs to a counting table. When a table is retired, its unfinished blocks are
  dropped for good, with any seating that was played, because their cards may now be shown.
- A deal is secret while one of its matches is queued. A round's seed is secret until that round
  can play no more, and in a sandboxed league it cannot be worked out from an earlier round's.
- Hands that count together were played under the same rules and limits. Changing those is a fresh
  start, which retires every table.
- A final's table counts for as long as the final stands and all its seats are in the field. Once
  the final is played, its standings change only if it is set going again.

A new file is signed by its maker, and `apply` keeps that up. It never signs a file that was not.
"""

import secrets
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from hashlib import sha256
from math import inf
from pathlib import Path

from msgspec.structs import replace

from referee import __version__
from referee.bots.manifest import Version
from referee.bots.references import as_text
from referee.errors import BadInput
from referee.league.changes import Change, Wanted
from referee.schedule.designs import Meetings
from referee.schedule.final_field import (
    lacking_for_late,
    lacking_in_field,
    may_play_off,
    tables_among,
)
from referee.schedule.matches import MAX_MATCHES, Block, Table, blocks_after
from referee.schedule.opponents import more_for, thinned
from referee.schedule.plan import BASELINE_TIMES, Final, Plan, State, in_order, is_sample
from referee.schedule.settings import Settings
from referee.store import signature, writer
from referee.store.connection import blaming_the_file
from referee.store.events import LeagueEvent, put_event
from referee.store.schedule_reader import PlannedBlock, ScheduleReader
from referee.store.schema import Recap, Round
from referee.store.writer import Writer


def create(path: Path, settings: Settings, changes: Iterable[Change]) -> LeagueEvent:
    """Makes a results file, with round 1 in its queue. Hold `files.sole_writer` meanwhile."""
    first = foresee_creating(path, settings, changes)
    writer.create(path, first)
    return first


def foresee_creating(path: Path, settings: Settings, changes: Iterable[Change]) -> LeagueEvent:
    """What `create` would do. It writes nothing."""
    settings = replace(settings, beside=as_text(path.resolve().parent))
    wanted = Wanted(settings, State(), {}, datetime.now(UTC), 1, lambda _: [], None)
    for change in changes:
        change.make(wanted)
    wanted.fresh = True
    return _Planner(None, wanted, settings.beside).event()


def apply(output: Writer, *changes: Change, mark: str | None = None) -> LeagueEvent | None:
    """Makes all the changes or none. Returns None if the league stood so already.

    With a `mark`, which names a staff action, an event is stored even then.
    """
    with output.transaction() as database:
        with blaming_the_file(output.path):
            league = ScheduleReader(output.path, database)
        event = foresee(league, changes)
        if not (mark or has_effect(event, league)):
            return None
        with signature.kept(database):
            put_event(database, event, mark)
    return event


def foresee(league: ScheduleReader, changes: Iterable[Change]) -> LeagueEvent:
    """What `apply` would do. It writes nothing."""
    moment = league.moment

    def versions_of(name: str) -> list[Version]:
        return league.versions_of(moment.ids[name]) if name in moment.ids else []

    entries, now = dict(moment.entries), datetime.now(UTC)
    before = cache(league.before_fresh_start)
    wanted = Wanted(
        moment.settings, moment.state, entries, now, moment.event + 1, versions_of, before
    )
    for change in changes:
        change.make(wanted)
    return _Planner(league, wanted, as_text(league.path.resolve().parent)).event()


def has_effect(event: LeagueEvent, league: ScheduleReader) -> bool:
    was = league.moment
    if (event.settings, event.state) != (was.settings, was.state) or event.opens_round:
        return True
    if event.renamed:
        return True
    written = league.written() if event.written else {}
    return bool(event.entries or event.versions or event.blocks or event.erased) or any(
        files != written.get(name, type(files)()) for name, files in event.written.items()
    )


class _Planner:
    """Works out the tables and the matches that bring a league to stand as it is wanted."""

    def __init__(self, league: ScheduleReader | None, wanted: Wanted, beside: str) -> None:
        self._league, self._wanted, self._beside = league, wanted, beside
        next_entry, self._next_table, self._next_match = (
            league.next_numbers() if league else (0, 0, 0)
        )
        ids = league.moment.ids if league else {}
        self._ids = {wanted.renamed.get(name, name): entry for name, entry in ids.items()}
        # Those that play come first, so that a seed's tables do not depend on who was excluded.
        new = [name for name in wanted.entries if name not in self._ids]
        new.sort(key=lambda name: not wanted.entries[name].plays)
        self._ids |= {name: number for number, name in enumerate(new, next_entry)}
        playing = {name: self._ids[name] for name, one in wanted.entries.items() if one.plays}
        self._lineup = dict(sorted((e, wanted.entry(n).version or 0) for n, e in playing.items()))
        design = wanted.settings.design.numbered(playing)
        self._settings = replace(wanted.settings, design=design)
        self._baselines = {playing[name] for name in wanted.settings.baselines if name in playing}
        # The plan to build on. It is the present one, unless a final has just been stopped.
        self._was = league.plan if league and not wanted.fresh else None
        self._goes_back = bool(self._was and self._was.since != wanted.state.since)
        if league and self._goes_back:
            self._was = league.plan_before_fresh_start()
        self._before = self._was.tables if self._was else []
        self._same_lineup = bool(self._was and self._was.lineup == self._lineup)
        self._seed = self._new_seed()

    def event(self) -> LeagueEvent:
        league, wanted = self._league, self._wanted
        after_start = wanted.state.final and not wanted.fresh
        if league and self._was and after_start:
            tables = self._final_tables(league, self._was)
        else:
            tables = self._tables()
        counted = league.plan.table_numbered if league else {}
        seated = [table for table in tables if table.number not in counted]
        retired = sorted(counted.keys() - {table.number for table in tables})
        more_series = league and self._settings.series > league.plan.settings.series
        blocks = list(self._lacking(tables if more_series else seated))
        if wanted.fresh and wanted.settling_asked:
            seated, blocks = self._with_more_for_baselines(seated, blocks)
        elif after_start and not self._is_sample(tables):
            blocks = self._longer_for_baselines(seated)
        opens = bool(wanted.fresh or seated or retired or blocks)
        opens = opens or self._goes_back or not self._same_lineup
        state = self._state_on_opening() if opens else wanted.state
        asked_again = league and state.deciding and not league.moment.state.deciding
        if after_start and (asked_again or not self._same_lineup):
            state = self._settling_again(state, tables, blocks)
        if wanted.more:
            extra = [self._new_table(company, None) for company in wanted.more.tables]
            seated += extra
            blocks += [*self._lacking(extra), *self._further(wanted.more.series.items())]
            if settling := state.settling:
                # The seed of a round that had finished may have been shown.
                opens = opens or not league or settling.round != league.plan.round
                first = self._next_match if settling.first_match is None else settling.first_match
                began = {**wanted.more.began_with, **settling.began_with}
                settling = replace(settling, first_match=first, began_with=began)
                state = replace(state, settling=settling)
        round = self._new_round() if opens or not league else league.round
        if opens:
            self._note_provisional()
            state = replace(state, since=round.number) if wanted.fresh else state
            if state.settling:
                state = replace(state, settling=replace(state.settling, round=round.number))
        was = league.moment.entries if league else {}
        decided = bool(league and league.moment.state.deciding and not state.deciding)
        return LeagueEvent(
            number=wanted.event,
            at=wanted.now,
            round=round,
            settings=self._settings,
            state=state,
            first_match=self._next_match,
            ids=self._ids,
            entries={name: one for name, one in wanted.entries.items() if was.get(name) != one},
            versions=list(self._versions()),
            written=wanted.written,
            erased=[self._ids[name] for name in wanted.erased],
            renamed=wanted.renamed,
            seated=seated,
            retired=retired,
            blocks=in_order(blocks, self._settings.design),
            empties_queue=decided and self._settings.design.ends_early,
            recap=self._recap(),
        )

    def _tables(self) -> list[Table]:
        """Those that are to count. One that has counted since the fresh start keeps its hands."""
        league, version_of = self._league, self._lineup.__getitem__
        if self._was and self._before and self._same_meetings(self._was):
            if self._same_lineup:
                return self._before
            shared = self._settings.design.shares_deals
            meetings: Meetings = [(t.entries, t.deals if shared else None) for t in self._before]
        else:
            meetings = self._new_meetings()
        known = {(table.entries, table.versions): table for table in self._before}
        seats = [(company, (*map(version_of, company),)) for company, _ in meetings]
        if league and self._was:
            others = (Table(0, 0, *one) for one in seats if one not in known)
            earlier = list(league.earlier_tables(others, self._was.since))
            known |= {(table.entries, table.versions): table for table in earlier}
        return [
            known.get(one) or self._new_table(*meeting)
            for one, meeting in zip(seats, meetings, strict=True)
        ]

    def _final_tables(self, league: ScheduleReader, was: Plan) -> list[Table]:
        """Those of its field, and then those at which the late versions meet that field."""
        lineup, drawing = self._lineup, (self._settings, self._seed)
        entries = [(self._ids[name], one) for name, one in self._wanted.entries.items()]
        late = {e: one.late.version for e, one in entries if one.late and one.plays_late}
        had = {seat for table in was.late_tables for seat in table.seats & was.late.items()}
        if self._same_lineup and had == late.items():
            return [*was.tables, *was.late_tables]
        ever, field = league.tables_since(was.since), was.tables
        if not self._same_lineup:
            lacking = lacking_in_field(lineup, ever, *drawing)
            field = [*tables_among(lineup, ever), *(self._new_table(one, None) for one in lacking)]
        tables = list(field)
        for entry, version in late.items():
            joined = lineup | {entry: version}
            tables += [table for table in tables_among(joined, ever) if entry in table.entries]
            lacking = lacking_for_late(entry, joined, ever, field, *drawing)
            tables += [self._new_table(company, None, joined) for company in lacking]
        return tables

    def _same_meetings(self, plan: Plan) -> bool:
        """A new version keeps the opponents of the old one."""
        was, now = plan.settings, self._settings
        same_entries = self._lineup.keys() == plan.lineup.keys()
        return same_entries and (was.design, was.sizes) == (now.design, now.sizes)

    def _new_meetings(self) -> Meetings:
        settings, before = self._settings, [table.entries for table in self._before]
        had = self._was.settings.opponents if self._was else None
        if settings.opponents and settings.opponents < (had or inf):
            present = (company for company in before if self._lineup.keys() >= {*company})
            before = thinned(present, settings.rules.players, settings.opponents, self._seed)
        return settings.design.meetings(before, list(self._lineup), settings.sizes, self._seed)

    def _new_table(
        self, company: tuple[int, ...], deals: int | None, lineup: dict[int, int] | None = None
    ) -> Table:
        number = self._next_table
        self._next_table += 1
        versions = tuple((lineup or self._lineup)[entry] for entry in company)
        return Table(number, number if deals is None else deals, company, versions)

    def _lacking(self, tables: list[Table], times: int = 1) -> Iterator[tuple[Table, Block]]:
        settings, planned = self._settings, self._blocks_at(table.number for table in tables)
        due, per_match = times * settings.series_ahead, settings.series_per_match
        self._require_room(tables, planned, due)
        league = None if self._wanted.fresh else self._league
        shared = league and tables and settings.design.shares_deals
        dealt = league.blocks_dealt(league.plan.since) if league and shared else {}
        for table in tables:
            own = planned.get(table.number, [])
            kept = [one.block for one in own if not one.dropped]
            if settings.design.shares_deals:
                # A bot's seed and bank go by the match, so a latecomer plays the others' blocks.
                earlier = dealt.get(table.deals, [])
                yield from ((table, block) for block in earlier if block not in kept)
                kept = earlier
            else:
                earlier = [one.block for one in own]
            more = due - sum(block.series for block in kept)
            yield from ((table, block) for block in blocks_after(earlier, more, per_match))

    def _with_more_for_baselines(
        self, tables: list[Table], blocks: list[tuple[Table, Block]]
    ) -> tuple[list[Table], list[tuple[Table, Block]]]:
        """A final's fresh round. Where opponents are sampled, more of them tell the most."""
        settings, lineup, times = self._settings, list(self._lineup), BASELINE_TIMES - 1
        if self._is_sample(tables):
            size, companies = settings.rules.players, [table.entries for table in tables]
            each = len(tables) * size // len(lineup)
            wanting = dict.fromkeys(sorted(self._baselines), times * each)
            drawn = more_for(wanting, companies, lineup, size, self._seed)
            extra = [self._new_table(company, None) for company in drawn]
            return [*tables, *extra], [*blocks, *self._lacking(extra)]
        return tables, self._longer_for_baselines(tables)

    def _longer_for_baselines(self, tables: list[Table]) -> list[tuple[Table, Block]]:
        usual = [table for table in tables if self._baselines.isdisjoint(table.entries)]
        longer = [table for table in tables if not self._baselines.isdisjoint(table.entries)]
        return [*self._lacking(longer, BASELINE_TIMES), *self._lacking(usual)]

    def _is_sample(self, tables: list[Table]) -> bool:
        field = tables_among(self._lineup, tables)
        return is_sample(self._settings, len(self._lineup), len(field))

    def _further(self, series: Iterable[tuple[int, int]]) -> Iterator[tuple[Table, Block]]:
        wanted, tables = dict(series), {table.number: table for table in self._before}
        planned = self._blocks_at(wanted)
        for number, more in wanted.items():
            earlier = [one.block for one in planned.get(number, [])]
            for block in blocks_after(earlier, more, self._settings.series_per_match):
                yield tables[number], block

    def _require_room(
        self, tables: Sequence[Table], planned: dict[int, list[PlannedBlock]], due: int
    ) -> None:
        blocks = len(tables) * -(-due // self._settings.series_per_match)
        matches = (blocks - sum(map(len, planned.values()))) * self._settings.rules.players
        if matches > MAX_MATCHES:
            raise BadInput(
                f"that would be {matches:,} matches, past the limit of {MAX_MATCHES:,} at once; "
                "have each bot meet only some others with `opponents`, or play fewer series"
            )

    def _blocks_at(self, tables: Iterable[int]) -> dict[int, list[PlannedBlock]]:
        return self._league.blocks_at(tables) if self._league else {}

    def _state_on_opening(self) -> State:
        """Settling ends when the league changes, unless it was asked for again or is a final's."""
        wanted = self._wanted
        state = wanted.state
        if wanted.settling_asked or state.final or (self._goes_back and self._same_lineup):
            return state
        return replace(state, settling=None, deciding=self._settings.design.ends_early)

    def _settling_again(
        self, state: State, tables: list[Table], blocks: list[tuple[Table, Block]]
    ) -> State:
        """A final whose field has changed is under way again, with a whole budget to settle it."""
        assert state.final
        settling, rules = state.settling, self._settings.rules
        if settling and not self._same_lineup:
            settling = replace(settling, first_match=None)
        field = {table.number for table in tables_among(self._lineup, tables)}
        planned = (one for own in self._blocks_at(field).values() for one in own)
        series = sum(one.block.series for one in planned if not one.dropped)
        series += sum(block.series for table, block in blocks if table.number in field)
        most = series * rules.players * rules.hands
        if settling and may_play_off(self._settings, self._wanted.playing, settling.places):
            most += settling.max_hands
        final = Final(state.final.places, most_hands=max(most, state.final.most_hands))
        return replace(state, final=final, settling=settling, deciding=True)

    def _recap(self) -> Recap | None:
        """Stopping a final, or seating a late version, does not change who has moved."""
        if self._was and (self._goes_back or (self._wanted.state.final and self._same_lineup)):
            return Recap(self._was.previous_ranks)
        return None if self._league else Recap()

    def _new_round(self) -> Round:
        number = self._league.plan.round + 1 if self._league else 1
        started = self._wanted.now.isoformat(timespec="seconds")
        return Round(number, self._wanted.event, __version__, started, self._seed)

    def _new_seed(self) -> str:
        """A finished round's seed is public, so in a contest the next must not follow from it."""
        league, settings = self._league, self._settings
        if league and settings.design.keeps_deals and not self._wanted.fresh:
            return league.plan.seed
        if settings.seed is None or (league and settings.sandbox):
            return secrets.token_hex(16)
        if not league:
            return settings.seed
        return sha256(f"{settings.seed}/round {league.plan.round + 1}".encode()).hexdigest()[:32]

    def _note_provisional(self) -> None:
        """A rival's upload takes tables away, so whoever has a rank as a round opens keeps it."""
        league, wanted = self._league, self._wanted
        had, noted = (self._was.lineup, self._was.provisional) if self._was else ({}, None)
        unranked = self._without_rank(league, noted) if league and noted else set()
        for name, entry in self._ids.items():
            was, now = wanted.entry(name), self._lineup.get(entry)
            provisional = now is not None and (entry in unranked or had.get(entry) != now)
            if was.provisional != provisional or (was.changed and wanted.fresh):
                changed = was.changed and (not wanted.fresh or name in wanted.bots)
                wanted.set_entry(name, provisional=provisional, changed=changed)

    def _without_rank(self, league: ScheduleReader, noted: frozenset[int]) -> set[int]:
        theirs = [table for table in self._before if not noted.isdisjoint(table.entries)]
        planned = league.blocks_at(table.number for table in theirs)
        due, played = Counter[int](), Counter[int]()
        for table in theirs:
            due.update(table.entries)
            if any(one.played for one in planned[table.number]):
                played.update(table.entries)
        return {entry for entry in noted if 2 * played[entry] < due[entry] or not self._before}

    def _versions(self) -> Iterator[Version]:
        for name, bot in self._wanted.bots.items():
            number = self._wanted.entry(name).latest or 0
            version = Version(self._ids[name], number, replace(bot, copy=""), self._beside)
            if number and version not in self._wanted.versions_of(name):
                yield version
