import os

import pytest

from tests import held
from tests.support import Referee

# Hundreds of processes import the package, and each would compile it again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.fixture(scope="session", autouse=True)
def _shared_config(tmp_path_factory):
    """For the fixtures that outlive a test, so that nothing touches the real ~/.config."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        yield


@pytest.fixture
def referee(tmp_path):
    return Referee(tmp_path)


@pytest.fixture
def gate(tmp_path_factory):
    return tmp_path_factory.mktemp("gate")


@pytest.fixture
def project(tmp_path, gate):
    """A folder with a tournament that `held.held_run` can stop in the middle."""
    project = Referee(tmp_path / "my project")
    held.prepare(project, gate)
    return project
