import os

import psutil
import pytest

from referee.errors import CannotContinue
from referee.league.pool import Pool


def worker_id(_):
    return os.getpid()


def test_a_closed_pool_has_no_workers_left_and_hires_new_ones():
    with Pool(2) as pool:
        first = set(pool.map(worker_id, range(6)))
        assert set(pool.map(worker_id, range(6))) == first
        pool.close()
        assert not any(map(psutil.pid_exists, first))
        second = set(pool.map(worker_id, range(6)))
    assert (len(first), len(second), first & second) == (2, 2, set())


def test_a_pool_closed_in_the_middle_gives_no_stale_results():
    with Pool(2) as pool:
        next(pool.map(abs, range(100, 110)))
        pool.close()
        assert sorted(pool.map(abs, [-1, -2, -3])) == [1, 2, 3]


def test_a_job_that_kills_every_worker_is_given_up():
    with Pool(1) as pool, pytest.raises(CannotContinue, match="killed 3 times"):
        list(pool.map(os._exit, [1]))
