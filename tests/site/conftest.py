"""Results that are played once. A test works on its own copy of them."""

import pytest

from referee.site.staff_changes import StaffChanges
from tests.support import Referee


def results_of(tmp_path_factory, *bots):
    referee = Referee(tmp_path_factory.mktemp("played"))
    referee("run", *bots, "--series=1", "--out=r.db")
    return referee.folder / "r.db"


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    return results_of(tmp_path_factory, "sample:keeper", "sample:dump", "sample:random")


@pytest.fixture(scope="module")
def played_by_two(tmp_path_factory):
    return results_of(tmp_path_factory, "sample:keeper", "sample:dump")


@pytest.fixture
def staff(private):
    """For the fixture `private` of the test's own module."""
    return StaffChanges(private, "tess", playing=True)
