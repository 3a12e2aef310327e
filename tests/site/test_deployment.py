"""The unit that `new --contest` writes, as systemd itself reads it."""

import os
import re
import subprocess

import pytest

from referee.errors import BadInput
from referee.site import contest_folder
from tests.support import COMMAND, require_programs


@pytest.mark.parametrize("name", ["cs101", 'Zoë\'s "%h" $HOME \\ class '])
def test_systemd_accepts_the_unit_and_finds_the_folder(tmp_path, name):
    require_programs("systemd-analyze")
    (file := tmp_path / "contest.service").write_text(contest_folder.unit(tmp_path / name), "utf-8")
    verify = ["systemd-analyze", "verify", file]
    done = subprocess.run(verify, capture_output=True, text=True)
    assert (done.returncode, file.name in done.stderr) == (0, False), done.stderr
    debug = os.environ | {"SYSTEMD_LOG_LEVEL": "debug"}  # which prints the unit as it was read
    read = subprocess.run(verify, capture_output=True, encoding="utf-8", env=debug).stdout
    assert re.search("WorkingDirectory: (.*)", read)[1].rstrip("/") == str(tmp_path / name)
    words = re.sub(r"\\(.)", r"\1", re.search("Command Line: (.*)", read)[1]).replace("$$", "$")
    assert str(tmp_path / name / "contest.toml") in words


def test_a_folder_that_would_break_a_line_of_the_unit_is_refused(tmp_path):
    with pytest.raises(BadInput, match="systemd cannot use"):
        contest_folder.unit(tmp_path / "a\nUser=root")


@pytest.mark.slow
def test_the_sandbox_works_under_an_imitation_of_the_units_restrictions(tmp_path):
    require_programs("bwrap", "setpriv", "unshare")
    settings = set(re.findall(r"^(\w+)=", contest_folder.unit(tmp_path), re.M))
    harmless = "Description After User WorkingDirectory ExecStart Environment Restart RestartSec "
    harmless += "KillMode SuccessExitStatus OOMPolicy TasksMax WantedBy"
    assert settings - set(harmless.split()) == {"NoNewPrivileges", "ProtectSystem"}
    read_only = (
        'for d in /usr /etc; do mount --rbind $d $d; mount -o remount,bind,ro $d; done; "$@"'
    )
    mounts = ["unshare", "--mount", *["--map-root-user"] * bool(os.getuid())]
    run = [*COMMAND, "run", "sample:keeper", "sample:dump", "--sandbox", "--strict", "--series=1"]
    command = [*mounts, "sh", "-ec", read_only, "sh", "setpriv", "--no-new-privs", *run]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
