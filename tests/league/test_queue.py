"""The site's order of play, on workers that only pretend to take time."""

from itertools import count

import pytest
from msgspec.structs import replace

from referee.league.fair_share import FairShare
from referee.league.newcomers import Newcomer, newcomers
from referee.league.playing import job_for
from referee.store.reader import open_results
from referee.store.records import PlayedMatch, SeatRecord, Summary
from tests import simulated_rounds
from tests.results.simulation import plan_for


class Pretended:
    """A pool in which each seat takes its entry's time."""

    def __init__(self, seconds):
        self.now, self.seconds, self.busy, self.tickets = 0.0, seconds, {}, count()
        self.started, self.most, self.until = [], 0, float("inf")

    def start(self, work, job):
        seats = [SeatRecord(e, 1, self.seconds.get(e, 0.1)) for e in job.record.entries]
        played = PlayedMatch(Summary(job.record, seats, []), [], [], [])
        self.busy[ticket := next(self.tickets)] = self.now + sum(s.seconds for s in seats), played
        self.started.append(job.record.id)
        self.most = max(self.most, len(self.busy))
        return ticket

    def stop(self, ticket):
        del self.busy[ticket]

    def finished(self):
        self.now = min(self.now + 0.25, *(end for end, _ in self.busy.values()))
        for ticket in [one for one, (end, _) in self.busy.items() if end <= self.now]:
            yield ticket, self.busy.pop(ticket)[1]
        if self.now > self.until:
            raise TimeoutError

    def close(self):
        assert not self.busy


def jobs_of(plan, wanted=bool):
    return [[job_for(plan, m, dict.fromkeys(plan.lineup))] for m in plan.matches() if wanted(m)]


def sharing(seconds, cores):
    pool = Pretended(seconds)
    return pool, FairShare(pool, cores, lambda: pool.now)


@pytest.mark.parametrize("cores", [1, 2])
@pytest.mark.parametrize("slow", [0, 3, 7])
def test_a_slow_bot_holds_up_no_table_but_its_own(slow, cores):
    pool, workers = sharing({slow: 100}, cores)
    plan = plan_for(8, 2)
    ends = {one.summary.match: pool.now for one in workers.play(jobs_of(plan))}
    assert sorted(pool.started) == list(range(plan.match_count))
    assert max(end for match, end in ends.items() if slow not in match.entries) < 35
    assert pool.most <= 2 * cores + 1


def test_quick_bots_that_never_run_out_do_not_starve_a_slow_one():
    pool, workers = sharing({0: 20}, 1)
    pool.until, slow = 600, []
    played = workers.play(jobs_of(plan_for(6, 2, series=2000)))
    with pytest.raises(TimeoutError):
        slow.extend(one for one in played if 0 in one.summary.match.entries)
    assert (len(slow) >= 4, len(pool.started) > 1500) == (True, True)


def test_a_match_under_way_outlasts_a_new_round_unless_its_table_is_gone():
    pool, workers = sharing({0: 3}, 2)
    plan = plan_for(3, 2, series=10)
    next(workers.play(jobs_of(plan, lambda match: match.seating == 0)))
    stays, goes = (played.summary.match for _, played in pool.busy.values())
    played = [one.summary.match for one in workers.play(jobs_of(plan, stays.__eq__))]
    assert (played, pool.started.count(stays.id), goes.id in pool.started) == ([stays], 1, True)


@pytest.mark.parametrize("cores", [1, 2])
def test_a_slow_bot_that_is_uploaded_again_and_again_starves_nobody(cores):
    pool, workers = sharing({0: 100}, cores)
    first, done = plan_for(5, 2), set()
    for number in range(4):  # 0 has a new version every 20 seconds, and 4 arrives with its third
        again = replace(first, round=number + 2, first_match=(number + 1) * 100)
        jobs = jobs_of(again, lambda m, n=number: 0 in m.entries and (n > 1 or 4 not in m.entries))
        quick = jobs_of(first, lambda m: 4 in m.entries and 0 not in m.entries and m not in done)
        pool.until = 20 * (number + 1)
        with pytest.raises(TimeoutError):
            done.update(one.summary.match for one in workers.play(jobs + quick * (number > 1)))
        assert len(done) == (12 if number > 1 else 0)


def waiting(plan, *entries):
    tables = {e: {one.number for one in plan.tables if e in one.entries} for e in entries}
    return [Newcomer(e, f"bot{e}", own, len(own) // 2) for e, own in tables.items()]


def test_newcomers_play_first_in_order_until_they_have_half_of_their_tables():
    _, workers = sharing({}, 1)
    plan, queues, met = plan_for(9, 2), [], []
    for one in workers.play(jobs_of(plan), waiting(plan, 8, 7)):
        queues.append(workers.queue())
        met.append(one.summary.match)
    assert queues[:17] == [["bot8", "bot7"]] * 7 + [["bot7"]] * 8 + [[]] * 2
    assert all(8 in one.entries for one in met[:8])
    assert all(7 in one.entries for one in met[8:16])
    assert len({one.table for one in met[:16]}) == 8


@pytest.mark.parametrize("cores", [1, 2])
def test_a_slow_newcomer_is_not_starved_and_holds_up_nobody_behind_it(cores):
    pool, workers = sharing({8: 100}, cores)
    plan = plan_for(9, 2)
    played = workers.play(jobs_of(plan), waiting(plan, 8, 7))
    ends = {one.summary.match: pool.now for one in played}
    assert len(ends) == plan.match_count
    assert max(end for match, end in ends.items() if 8 not in match.entries) < 35


def test_newcomers_that_never_run_out_leave_time_for_the_rest():
    pool, workers = sharing(dict.fromkeys(range(37, 40), 1.5), 1)
    plan, pool.until, rest = plan_for(40, 2), 120, []
    played = workers.play(jobs_of(plan), waiting(plan, 37, 38, 39))
    with pytest.raises(TimeoutError):
        rest.extend(one for one in played if max(one.summary.match.entries) < 37)
    assert workers.queue()
    assert 15 < 0.2 * len(rest) < 30


def test_the_queue_is_read_from_the_results_and_rivals_put_nobody_back_in_it(tmp_path):
    def queue():
        with open_results(path) as results:
            return [one.name for one in newcomers(results, {"bot4": 2, "bot5": 1})]

    simulated_rounds.begin(path := tmp_path / "r.db", plan_for(3, 2))
    simulated_rounds.play(path)
    for lineup in (range(6), range(7)):
        simulated_rounds.open_round(path, dict.fromkeys(lineup, 1))
    assert queue() == ["bot3", "bot5", "bot4", "bot6"]
    left = simulated_rounds.unplayed(path)
    simulated_rounds.play(path, [one for one in left if 5 in one.entries])
    simulated_rounds.open_round(path, dict.fromkeys(range(7), 1) | {3: 2})
    assert queue() == ["bot4", "bot6", "bot3"]
