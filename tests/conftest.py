import pytest

from tests.support import Referee


@pytest.fixture
def referee(tmp_path):
    return Referee(tmp_path)
