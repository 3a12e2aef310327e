"""Thousands of random changes to a stored league, which must keep the promises in `apply.py`."""

import sqlite3
from collections import Counter, defaultdict
from contextlib import suppress
from copy import copy
from datetime import UTC, datetime, timedelta
from random import Random
from typing import NamedTuple

import pytest
from msgspec.structs import replace

from referee.host.sandbox import Sandbox
from referee.league import changes
from referee.league.apply import apply, foresee
from referee.league.play import further_change
from referee.results.standings import League
from referee.results.verify import verify
from referee.schedule.designs import Gauntlet
from referee.schedule.plan import Plan, State
from referee.store import events
from referee.store.reader import open_results, read_present
from referee.store.writer import open_writer
from tests import simulated_rounds
from tests.results.simulation import plan_for
from tests.simulated_rounds import bot, made_up

PAST, FUTURE = (datetime.now(UTC) + timedelta(days=days) for days in (-1, 1))
SMALL = {"series": 2, "series_per_match": 2, "sandbox": Sandbox()}
LEAGUES = {
    "everybody": plan_for(4, 2, **SMALL),
    "opponents": plan_for(9, 2, opponents=4, **SMALL),
    "sampled": plan_for(6, 3, max_tables=6, **SMALL),
    "gauntlet": plan_for(4, 2, design=Gauntlet((0, 2), (0, 1)), **SMALL),
}


class Seen(NamedTuple):
    plan: Plan
    state: State
    counted: list
    unplayed: list
    progress: tuple


class Walk:
    """Changes a league at random, and keeps its own account of who should be playing."""

    def __init__(self, path, plan, random):
        simulated_rounds.begin(path, plan)
        self.path, self.random, self.everybody = path, random, range(len(plan.lineup) + 2)
        self.digests = {f"bot{entry}": "1" for entry in plan.lineup}
        self.out, self.frozen, self.unplayed, self.seeds = set(), None, [], {}
        self.dropped, self.queued, self.played = set(), set(), set()
        self.last, self.made, self.before_final, self.seen = None, None, {}, Counter()

    def step(self, output):
        self.made = None
        if self.random.random() < 0.3:
            self.play(output)
        elif self.random.random() < 0.05:
            with pytest.MonkeyPatch.context() as patch, suppress(changes.BadInput, SystemExit):
                patch.setattr(events, "_seat", lambda *_: exit())
                apply(output, self.change())  # which is stopped half-way, and must leave no trace
        else:
            with suppress(changes.BadInput):
                apply(output, change := self.change())
                self.note(change)

    def play(self, output):
        """A worker may finish a match that was dropped while it played."""
        late = [one for one in self.earlier if one.id in self.dropped]
        some = self.random.sample(self.unplayed, self.random.randint(0, len(self.unplayed)))
        some = self.unplayed if self.random.random() < 0.4 else some
        stored = output.store(made_up([*late[:2], *some]))
        assert [one.summary.match for one in stored] == some
        self.played |= {one.id for one in some}
        if some == self.unplayed and read_present(self.path).state.deciding:
            apply(output, further_change(self.path))

    def change(self):
        pick, entry = self.random.choice, self.random.choice(self.everybody)
        name, settings = f"bot{entry}", read_present(self.path).settings
        setting = pick(
            [
                {"series": pick([1, 2, 3, 5])},
                {"about": pick("ab")},
                {"opponents": settings.opponents and pick([4, 6])},
                {"limits": replace(settings.limits, move_ms=pick([100, 100, 200]))},
            ]
        )
        return pick(
            [
                *[changes.Enter(bot(entry, pick([1, 2, 3])))] * 8,
                *[changes.SetStatus(name, "playing")] * 3,
                changes.SetStatus(name, pick(["withdrawn", "disqualified"])),
                changes.Remove(name),
                *[changes.PutSettings(replace(settings, **setting))] * 2,
                changes.SetFrozen(pick([True, False])),
                changes.SetDeadline(pick([None, PAST, PAST, FUTURE])),
                changes.Extend(name, pick([None, None, PAST])),
                changes.StopFinal(),
                pick([changes.StartFinal(1), changes.Settle(1, None, 200), changes.StartAfresh()]),
            ]
        )

    def note(self, change):
        self.made = change
        if isinstance(change, changes.Enter):
            self.digests[change.bot.name] = change.bot.digest
        elif isinstance(change, changes.Remove):
            self.digests.pop(change.name, None)
        elif isinstance(change, changes.SetStatus):
            (self.out.discard if change.status == "playing" else self.out.add)(change.name)

    def check(self):
        with open_results(self.path) as results:
            plan, self.earlier, self.unplayed = results.plan, self.unplayed, results.unplayed()
            latest = [results.version(*seat) for seat in (plan.lineup | plan.late).items()]
            playing = {one.bot.name: one.bot.digest for one in latest}
            assert playing == {n: d for n, d in self.digests.items() if n not in self.out}
            counted = [one.match for one in results.summaries()]
            aside = copy(results)
            aside.plan = replace(plan, tables=plan.late_tables)
            late = [one.match for one in aside.summaries()] if plan.late else []
            self.check_tables(plan, [*counted, *late, *self.unplayed])
            self.check_final(results, counted)
            rounds = {match.round for match in counted}
            assert all(
                results.settings_of(one).conditions == plan.settings.conditions for one in rounds
            )
            self.check_secrets(results)
            self.check_freeze(results, counted)

    def check_tables(self, plan, matches):
        blocks, series = Counter((one.table, one.block) for one in matches), Counter()
        assert set(blocks.values()) <= {plan.rules.players}
        for match in matches:
            table = plan.table_numbered[match.table]
            seats = {*zip(match.entries, match.versions, strict=True)}
            assert seats == {*zip(table.entries, table.versions, strict=True)}
            others = seats - plan.lineup.items()
            assert others <= plan.late.items()
            assert len(others) == (table in plan.late_tables)
            series[table.number] += match.series * (match.seating == 0)
        assert all(
            series[table.number] >= plan.settings.series for table in plan.table_numbered.values()
        )
        assert len({table.entries for table in plan.tables}) == len(plan.tables)
        if len(plan.lineup) >= plan.rules.players:
            assert {entry for table in plan.tables for entry in table.entries} == {*plan.lineup}
        dealt = defaultdict(set)
        for match in matches:
            dealt[match.deals, match.block].add((match.first_series, match.series))
        assert all(len(one) == 1 for one in dealt.values())

    def check_final(self, results, counted):
        plan, moment, made, last = results.plan, results.moment, self.made, self.last
        self.last = Seen(plan, moment.state, counted, self.unplayed, results.progress)
        seated = {seat for table in plan.late_tables for seat in table.seats - plan.lineup.items()}
        if not plan.final:
            assert not any(entry.late for entry in moment.entries.values())
        else:
            assert moment.state.deadline <= datetime.now(UTC)
            assert all(match.round >= plan.since > 1 for match in counted)
            assert results.hands_counted() <= plan.final.most_hands
            assert plan.final.played != moment.state.deciding
        if plan.final_state == "played":
            assert counted
            assert results.tables_to_play <= {table.number for table in plan.late_tables}
            due = {moment.ids[name] for name, entry in moment.entries.items() if entry.plays_late}
            assert {entry for entry, _ in seated} == due
        if not last:
            return
        if isinstance(made, changes.StartFinal) and plan.since != last.plan.since:
            assert plan.tables
            self.before_final[plan.since] = last
        if isinstance(made, changes.StopFinal):
            was = self.before_final[last.plan.since]
            assert (plan.since, moment.state.deadline) == (was.plan.since, was.state.deadline)
            if plan.lineup == was.plan.lineup:
                assert (plan.tables, counted) == (was.plan.tables, was.counted)
                self.seen["stopped"] += 1
            if last.state.freeze not in (None, was.state.freeze):  # it came during the final
                self.frozen = was.plan.lineup, was.counted, was.unplayed, was.progress
        elif plan.final and last.plan.final and plan.since == last.plan.since:
            assert {t for t in last.plan.tables if t.seats <= plan.lineup.items()} <= {*plan.tables}
            if plan.lineup != last.plan.lineup:
                assert not plan.final.played
                self.seen["ranked again"] += 1
            elif last.plan.final.played == plan.final.played:
                assert plan.final.most_hands == last.plan.final.most_hands
            if last.plan.final.played and plan.final.played:
                assert (plan.tables, counted) == (last.plan.tables, last.counted)
                self.seen["late"] += bool(seated)
            for entry, _ in seated - {s for table in last.plan.late_tables for s in table.seats}:
                if isinstance(made, changes.SeatLate):
                    assert moment.deadline_of(results.names[entry]) <= datetime.now(UTC)

    def check_secrets(self, results):
        queued = {one.id for one in self.unplayed}
        self.dropped |= self.queued - queued - self.played
        assert queued.isdisjoint(self.dropped | self.played)
        if not results.plan.design.keeps_deals:
            # A seed may be shown once its round is out of play, so nothing is dealt from it again.
            assert {one.round for one in self.unplayed} <= results.rounds_in_play
            assert not {self.seeds.get(one.round) for one in self.unplayed} & {"shown"}
            if results.complete:
                self.seeds = dict.fromkeys(results.rounds, "shown")
        self.queued = queued
        hidden = results.matches_with_deals_in_use()
        waiting = {(one.deals, one.block) for one in self.unplayed}
        for one in results.summaries():
            assert (one.match.id in hidden) == ((one.match.deals, one.match.block) in waiting)

    def check_freeze(self, results, counted):
        freeze = results.moment.state.freeze
        if not freeze:
            self.frozen = None
            return
        self.frozen = self.frozen or (results.plan.lineup, counted, self.unplayed, results.progress)
        results.cut_at(freeze)
        then = [one.match for one in results.summaries()]
        assert (results.plan.lineup, then, results.unplayed(), results.progress) == self.frozen


class WalkAroundFinals(Walk):
    """It spends most of its time in a final or after one, which `Walk` soon ends."""

    def change(self):
        pick, entry = self.random.choice, self.random.choice(self.everybody)
        name, now = f"bot{entry}", read_present(self.path)
        extended = [one for one in now.entries if now.entries[one].extension]
        if self.random.random() < 0.1:
            return super().change()
        if not now.state.final:
            lifted = [changes.Extend(one, None) for one in extended]
            return pick([changes.StartFinal(1), changes.SetDeadline(PAST), *lifted])
        late = int(pick(extended or [name]).removeprefix("bot"))
        return pick(
            [
                *[changes.Enter(bot(late, pick([1, 2, 3])))] * 3 * bool(extended),
                *[changes.Extend(f"bot{pick([late, entry])}", pick([PAST, PAST, FUTURE]))] * 3,
                *[changes.SeatLate()] * 3,
                *[changes.SetStatus(one, "playing") for one in now.out],
                pick([changes.SetStatus(name, "disqualified"), changes.SeatLate()]),
                pick([changes.StartFinal(1), changes.StopFinal(), changes.SetFrozen(False)]),
            ]
        )


def walked(walking, kind, path, monkeypatch):
    seeds = Random(kind)
    monkeypatch.setattr("secrets.token_hex", lambda _: str(seeds.random()))
    monkeypatch.setattr("referee.schedule.tables._EFFORT", 100)
    monkeypatch.setattr(changes, "SETTLING_HANDS", 100)
    walk = walking(path, LEAGUES[kind], Random(kind))
    walk.check()
    with open_writer(path) as output:
        output.begin_play()
        output._run("PRAGMA synchronous = OFF")
        for _ in range(500):
            walk.step(output)
            walk.check()
    with open_results(path) as results:
        assert next(verify(results)).problems == []
    return walk


@pytest.mark.parametrize("kind", LEAGUES)
def test_a_league_keeps_its_promises_through_random_changes(kind, tmp_path, monkeypatch):
    walked(Walk, kind, path := tmp_path / "r.db", monkeypatch)
    assert read_present(path).round > 80


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["everybody", "opponents", "sampled"])
def test_a_final_keeps_its_promises_through_random_changes(kind, tmp_path, monkeypatch):
    walk = walked(WalkAroundFinals, kind, tmp_path / "r.db", monkeypatch)
    assert {*+walk.seen} == {"stopped", "ranked again", "late"}


@pytest.fixture
def league(tmp_path):
    simulated_rounds.begin(path := tmp_path / "r.db", LEAGUES["everybody"])
    simulated_rounds.play(path)
    return path


def totals(path):
    with open_results(path) as results:
        return {one.bot: (one.hands, one.total) for one in League.of(results).bots}


@pytest.mark.parametrize(
    ("away", "back"),
    [
        (changes.Enter(bot(1, 2)), changes.Enter(bot(1, 1))),
        (changes.SetStatus("bot1", "disqualified"), changes.SetStatus("bot1", "playing")),
    ],
)
def test_a_version_that_returns_has_its_hands_again(league, away, back):
    before = totals(league)
    simulated_rounds.change(league, away)
    assert totals(league)["bot0"][0] < before["bot0"][0]
    simulated_rounds.change(league, back)
    assert (totals(league), simulated_rounds.unplayed(league)) == (before, [])


@pytest.mark.parametrize(("sandbox", "follows"), [(Sandbox(), False), (None, True)])
def test_only_without_a_sandbox_does_the_next_seed_follow_from_the_first(
    tmp_path, sandbox, follows
):
    simulated_rounds.begin(path := tmp_path / "r.db", plan_for(3, 2, sandbox=sandbox))
    with open_results(path) as results:
        seeds = {foresee(results, [changes.Enter(bot(3))]).round.seed for _ in range(2)}
    assert (len(seeds) == 1, "1" in seeds) == (follows, False)


def test_an_extension_that_ends_before_the_deadline_shortens_nothing(league):
    early, late = FUTURE - timedelta(hours=1), FUTURE + timedelta(hours=1)
    extensions = changes.Extend("bot0", early), changes.Extend("bot1", late)
    simulated_rounds.change(league, changes.SetDeadline(FUTURE), *extensions)
    now = read_present(league)
    assert [now.deadline_of(f"bot{entry}") for entry in range(3)] == [FUTURE, late, FUTURE]


def test_a_verdict_on_results_that_have_changed_since_is_ignored(league):
    simulated_rounds.change(league, changes.SetDeadline(PAST), changes.StartFinal(1))
    stale = changes.Conclude(read_present(league).event)
    simulated_rounds.change(league, changes.SetStatus("bot0", "disqualified"))
    simulated_rounds.change(league, stale)
    assert not read_present(league).state.final.played


def test_an_entrant_and_one_of_the_organisers_bots_never_take_each_others_name(league):
    simulated_rounds.change(league, changes.Enter(bot(7), "upload", 1))
    for change in (changes.Enter(bot(7, 2)), changes.Enter(bot(0, 2), "upload", 2)):
        with pytest.raises(changes.Conflict, match="both an entrant and"):
            simulated_rounds.change(league, change)


def test_an_upload_that_was_slow_to_check_does_not_replace_a_later_one(league):
    simulated_rounds.change(league, changes.Enter(bot(7, "later"), "upload", 9))
    simulated_rounds.change(league, changes.Enter(bot(7, "earlier"), "upload", 8))
    assert read_present(league).entries["bot7"].upload == 9


def test_an_entrys_logs_are_capped_over_all_its_versions_and_the_oldest_go(league, monkeypatch):
    monkeypatch.setattr("referee.store.writer.LOG_BYTES_AN_ENTRY", 10_000)
    log = Random(1).randbytes(1000)
    for version in range(2, 8):
        simulated_rounds.change(league, changes.Enter(bot(0, version)))
        played = made_up(simulated_rounds.unplayed(league))
        with open_writer(league) as output:
            output.store([one._replace(logs=[log, log]) for one in played])
    with open_results(league) as results:
        kept, own = results.matches_logged(0), results.match_ids()[12:]
        assert (kept, len(kept) in (8, 9)) == (own[-len(kept) :], True)
    with sqlite3.connect(league) as database:
        sizes = database.execute("SELECT sum(length(log)) FROM logs GROUP BY bot").fetchall()
    assert max(sizes)[0] <= 10_000
