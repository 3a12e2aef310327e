import pytest

from referee.jobs.rounds.playing import jobs_for
from referee.store.records import PlayedMatch, SeatRecord, Summary
from referee.workers import quickest_first
from tests.analysis.simulation import plan_for


class _Bot:
    reuse = False


@pytest.mark.parametrize("slow", [0, 3, 7])
def test_a_slow_bot_gets_one_block_before_all_the_others_are_done(monkeypatch, slow):
    clock = [0.0]
    monkeypatch.setattr(quickest_first, "monotonic", lambda: clock[0])

    def workers(runs):
        for job in (job for run in runs for job in run):
            seats = [SeatRecord(e, 1, 100.0 if e == slow else 0.1) for e in job.record.entries]
            clock[0] += sum(seat.seconds for seat in seats)
            yield PlayedMatch(Summary(job.record, seats, []), [], [], [])

    plan = plan_for(8, 2)
    jobs = jobs_for(plan, dict.fromkeys(range(8), _Bot()))
    played = [one.summary.match for one in quickest_first.QuickestFirst().play(workers, jobs)]
    assert sorted(match.id for match in played) == list(range(plan.match_count))
    last = max(place for place, match in enumerate(played) if slow not in match.entries)
    assert sum(slow in match.entries for match in played[:last]) <= 2
