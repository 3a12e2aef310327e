import os

import pytest

from tests.support import Referee

# Hundreds of processes import the package, and each would compile it again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.fixture
def referee(tmp_path):
    return Referee(tmp_path)
