import os
import secrets
import shutil
import tempfile

import pytest

from referee.bots import trust
from tests import held, trusting
from tests.support import Referee

# Hundreds of processes import the package, and each would compile it again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.fixture(scope="session", autouse=True)
def _shared_config(tmp_path_factory):
    """For the fixtures that outlive a test, so that nothing touches the real ~/.config."""
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("config")
        (folder / "referee").mkdir()
        (folder / "referee" / "secret").write_text(secrets.token_hex(16))
        patch.setenv("XDG_CONFIG_HOME", str(folder))
        patch.setenv(trusting.SWITCH, "1")
        patch.setattr(f"{trusting.MODULE}.is_own", trusting.is_own)
        yield folder


@pytest.fixture(autouse=True)
def _own_config(_shared_config):
    """A copy, so that what the shared fixtures made is still this user's."""
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        shutil.copytree(_shared_config, folder, dirs_exist_ok=True)
        patch.setenv("XDG_CONFIG_HOME", folder)
        yield


@pytest.fixture
def real_default(monkeypatch):
    """No bot is the user's own unless the product says so."""
    monkeypatch.delenv(trusting.SWITCH)
    monkeypatch.setattr(f"{trusting.MODULE}.is_own", trust.is_own)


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
