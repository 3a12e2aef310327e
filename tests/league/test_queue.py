"""The order of play, on workers that only pretend to take time."""

from collections import Counter
from math import inf

import pytest
from msgspec.structs import replace

from referee.league.play import newcomers
from referee.league.queue import MatchQueue, Newcomer
from referee.schedule.designs import Duel, Gauntlet
from referee.store.reader import open_results
from referee.store.records import PlayedMatch, SeatRecord, Summary
from tests import simulated_rounds
from tests.results.simulation import plan_for

kept_or_not = pytest.mark.parametrize("kept", [0, 32])


class Pretended:
    """A site's workers, on which each seat takes its entry's time."""

    def __init__(self, matches, seconds=None, cores=1, kept=0, in_step=False):
        self.now, self.seconds, self.cores, self.busy = 0.0, seconds or {}, cores, {}
        self.queue = MatchQueue(kept, in_step=in_step, clock=lambda: self.now)
        self.queue.add(list(matches))
        self.started, self.ends, self.most = [], {}, 0

    def play(self, until=inf):
        while self.queue and self.now < until:
            self.step()
        return self

    def step(self):
        self.fill()
        self.now = min(self.now + 0.25, *(end for end, _ in self.busy.values()))
        for match in [one for one, (end, _) in self.busy.items() if end <= self.now]:
            self.queue.finish(self.busy.pop(match)[1])
            self.ends[match] = self.now
            self.fill()

    def fill(self):
        while True:
            extra = len(self.busy) >= self.cores
            if extra and not (len(self.busy) <= 2 * self.cores and self.queue.all_slow()):
                return
            if not (matches := self.queue.next(quick=extra)):
                return
            seats = [SeatRecord(e, 1, self.seconds.get(e, 0.1)) for e in matches[0].entries]
            played = PlayedMatch(Summary(matches[0], seats, []), [], [], [])
            self.busy[matches[0]] = self.now + sum(one.seconds for one in seats), played
            self.started += matches
            self.most = max(self.most, len(self.busy))

    def drop(self, unwanted):
        self.queue.drop({match.id for match in unwanted})
        self.busy = {match: rest for match, rest in self.busy.items() if match not in unwanted}

    def last_end_without(self, entry):
        return max(end for match, end in self.ends.items() if entry not in match.entries)


@kept_or_not
@pytest.mark.parametrize(("bots", "size"), [(2, 2), (17, 2), (8, 7)])
def test_every_match_is_played_once(bots, size, kept):
    matches = list(plan_for(bots, size, "switch", series=25, series_per_match=2).matches())
    started = Pretended(matches, cores=3, kept=kept).play().started
    assert sorted(started, key=lambda match: match.id) == matches


def test_a_duel_is_played_in_order():
    matches = list(plan_for(4, 3, design=Duel(1, 9), series=25, series_per_match=2).matches())
    assert Pretended(matches, cores=3, in_step=True).play().started == matches


def test_in_a_league_of_sixty_bots_are_seldom_started_and_are_soon_all_in_the_standings():
    started = Pretended(plan_for(60, 2).matches(), kept=32).play().started
    assert len({entry for match in started[:1700] for entry in match.entries}) == 60
    alive, starts = [], 0
    for seat in ((entry, match.seating) for match in started for entry in match.entries):
        starts += seat not in alive
        alive = [*(one for one in alive if one != seat), seat][-32:]
    assert starts / 60 < 20  # of its 236 matches


@kept_or_not
def test_no_table_of_a_long_league_waits_for_the_others_to_finish(kept):
    plan = plan_for(20, 2, series=400)
    started = Pretended(plan.matches(), kept=kept).play(600).started
    assert {match.table for match in started} == plan.table_numbered.keys()


@pytest.mark.parametrize(("candidates", "kept"), [(3, 0), (3, 32), (12, 32)])
def test_a_gauntlets_candidates_play_side_by_side(candidates, kept):
    design = Gauntlet(against=(0, 2), field=(0, 1))
    plan = plan_for(2 + candidates, 2, design=design, series=23, series_per_match=2)
    started = Pretended(plan.matches(), kept=kept, in_step=True).play().started
    assert sorted(started, key=lambda match: match.id) == list(plan.matches())
    played = Counter(dict.fromkeys(range(2, 2 + candidates), 0))
    for match in started:
        played[max(match.entries)] += 1
        several_at_a_time = candidates == 12 and match.block >= 5
        assert max(played.values()) - min(played.values()) <= (10 if several_at_a_time else 2)


@kept_or_not
@pytest.mark.parametrize("cores", [1, 2])
@pytest.mark.parametrize("slow", [0, 3, 7])
def test_a_slow_bot_holds_up_no_table_but_its_own(slow, cores, kept):
    workers = Pretended(plan_for(8, 2).matches(), {slow: 100}, cores, kept).play()
    assert len(workers.started) == 112
    assert workers.last_end_without(slow) < 35
    assert workers.most <= 2 * cores + 1


@kept_or_not
def test_a_bot_that_is_nearly_slow_gets_little_more_than_its_share(kept):
    workers = Pretended(plan_for(8, 2).matches(), {0: 3}, kept=kept).play()
    assert workers.last_end_without(0) < 35 < workers.now


@kept_or_not
def test_quick_bots_that_never_run_out_do_not_starve_a_slow_one(kept):
    ends = Pretended(plan_for(6, 2, series=2000).matches(), {0: 20}, kept=kept).play(600).ends
    assert (sum(0 in match.entries for match in ends) >= 4, len(ends) > 1500) == (True, True)


@kept_or_not
@pytest.mark.parametrize("cores", [1, 2])
def test_a_slow_bot_that_is_uploaded_again_and_again_starves_nobody(cores, kept):
    workers, own = Pretended([], {0: 100}, cores, kept), []
    every = list(plan_for(5, 2).matches())
    for number in range(4):  # 0 has a new version every 20 seconds, and 4 arrives with its third
        workers.drop(own)
        later = (number + 1) * 100
        own = [
            replace(one, id=later + one.id, table=later + one.table, round=number + 2)
            for one in every
            if 0 in one.entries and (number > 1 or 4 not in one.entries)
        ]
        quick = [one for one in every if 4 in one.entries and 0 not in one.entries]
        workers.queue.add(own + quick * (number == 2))
        assert len(workers.play(20 * (number + 1)).ends) == (12 if number > 1 else 0)


def with_newcomers(plan, entries, **given):
    workers = Pretended(plan.matches(), **given)
    tables = {e: {one.number for one in plan.tables if e in one.entries} for e in entries}
    workers.queue.put_first(Newcomer(e, own, len(own) // 2) for e, own in tables.items())
    return workers


@kept_or_not
def test_newcomers_play_first_in_order_until_they_have_half_of_their_tables(kept):
    workers, queues = with_newcomers(plan_for(9, 2), [8, 7], kept=kept), []
    for _ in range(17):
        workers.step()
        queues.append(workers.queue.newcomers())
    assert queues == [[8, 7]] * 7 + [[7]] * 8 + [[]] * 2
    assert all(8 in one.entries for one in workers.started[:8])
    assert all(7 in one.entries for one in workers.started[8:16])
    assert len({one.table for one in workers.started[:16]}) == 8


@kept_or_not
@pytest.mark.parametrize("cores", [1, 2])
def test_a_slow_newcomer_is_not_starved_and_holds_up_nobody_behind_it(cores, kept):
    workers = with_newcomers(plan_for(9, 2), [8, 7], seconds={8: 100}, cores=cores, kept=kept)
    assert len(workers.play().ends) == 144
    assert workers.last_end_without(8) < 35


@kept_or_not
def test_newcomers_that_never_run_out_leave_time_for_the_rest(kept):
    new = dict.fromkeys(range(37, 40), 1.5)
    workers = with_newcomers(plan_for(40, 2), new, seconds=new, kept=kept).play(120)
    assert workers.queue.newcomers()
    assert 15 < 0.2 * sum(max(match.entries) < 37 for match in workers.ends) < 30


def test_newcomers_are_read_from_the_results_and_rivals_put_nobody_back_among_them(tmp_path):
    def waiting():
        with open_results(path) as results:
            return [one.entry for one in newcomers(results)]

    simulated_rounds.begin(path := tmp_path / "r.db", plan_for(3, 2))
    simulated_rounds.play(path)
    for lineup in (range(6), range(7)):
        simulated_rounds.open_round(path, dict.fromkeys(lineup, 1))
    assert waiting() == [3, 4, 5, 6]
    left = simulated_rounds.unplayed(path)
    simulated_rounds.play(path, [one for one in left if 5 in one.entries])
    simulated_rounds.open_round(path, dict.fromkeys(range(7), 1) | {3: 2})
    assert waiting() == [4, 6, 3]


def test_only_an_entry_with_more_tables_to_play_is_worth_keeping():
    matches = [one for one in plan_for(4, 2, series=1).matches() if 0 in one.entries]
    queue = MatchQueue(32)
    queue.add(matches)
    assert [queue.leaving_after(one) for one in matches] == [{1}, {1}, {2}, {2}, {3}, {3}]
