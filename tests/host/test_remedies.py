"""A stand-in for bubblewrap fails as the real one does, on a system made of a few files."""

import shlex
import sys

import pytest

from referee.errors import BadInput
from referee.host import remedies
from referee.host.sandbox import Sandbox

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the stand-in is for Linux")

LOOPBACK = "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted"
REFUSED = "bwrap: No permissions to create new namespace"
EXHAUSTED = "bwrap: Creating new namespace failed: nesting depth or limit exceeded (ENOSPC)"
APPARMOR = {"proc/sys/kernel/apparmor_restrict_unprivileged_userns": "1\n"}


@pytest.fixture
def advice(tmp_path, monkeypatch):
    monkeypatch.setattr(remedies, "ROOT", tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))

    def given(files, said=None, version="0.9.0"):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        if said is not None:
            (tmp_path / "bwrap").write_text(
                f'#!/bin/sh\n[ "$1" = --version ] && echo bubblewrap {version} && exit\n'
                f"echo {shlex.quote(said)} >&2\nexit 1\n"
            )
            (tmp_path / "bwrap").chmod(0o755)
        with pytest.raises(BadInput) as raised:
            Sandbox().require()
        return str(raised.value)

    return given


@pytest.mark.parametrize(
    ("files", "said", "remedy"),
    [
        ({"usr/bin/apt": ""}, None, "sudo apt install bubblewrap"),
        ({"usr/bin/dnf": ""}, None, "sudo dnf install bubblewrap"),
        ({}, None, "your system's bubblewrap package"),
        (APPARMOR, LOOPBACK, "apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"),
        (APPARMOR, "bwrap: setting up uid map: Permission denied", "bwrap-userns-restrict"),
        (APPARMOR, "setpriv: setresuid failed: Operation not permitted", "when root runs it"),
        (APPARMOR, "bwrap: Can't find source path /x: No such file", "works at all"),
        (APPARMOR | {".dockerenv": ""}, REFUSED, "--security-opt seccomp=unconfined"),
        ({"run/.containerenv": ""}, REFUSED, "--security-opt unmask=ALL"),
        ({"run/systemd/container": "lxc\n"}, REFUSED, "This container (lxc)"),
        ({"run/systemd/container": "wsl\n"}, REFUSED, "works at all"),
        ({".dockerenv": ""}, EXHAUSTED, "as many namespaces as"),
        ({"sbin/apk": ""}, "bwrap: execvp prlimit: No such file", "apk add util-linux"),
        ({}, "setpriv: failed to execute prlimit: No such file", "util-linux"),
    ],
)
def test_each_cause_has_a_remedy_that_leaves_the_rest_of_the_machine_alone(
    advice, files, said, remedy
):
    message = advice(files, said)
    assert remedy in message
    assert (said or "bwrap was not found") in message
    assert "sysctl" not in message
    assert "privileged" not in message


def test_only_a_version_that_is_too_old_is_blamed(advice):
    assert "bubblewrap 0.6, and it needs 0.8" in advice({}, "bwrap: Unknown option", "0.6.1")
    assert "Upgrade" not in advice({}, "bwrap: Unknown option", "0.10.0")


@pytest.mark.parametrize(
    ("setting", "said"),
    [("user/max_user_namespaces", EXHAUSTED), ("kernel/unprivileged_userns_clone", REFUSED)],
)
def test_a_sysctl_is_named_only_when_it_is_the_cause_and_then_last(advice, setting, said):
    message = advice(APPARMOR | {f"proc/sys/{setting}": "0\n"}, said)
    assert message.index("virtual machine") < message.index(f"sysctl {setting.replace('/', '.')}=")


@pytest.mark.parametrize(("system", "remedy"), [("win32", "WSL 2"), ("darwin", "virtual machine")])
def test_another_system_is_told_where_to_find_linux(monkeypatch, system, remedy):
    monkeypatch.setattr(sys, "platform", system)
    assert remedy in remedies.why_no_bubblewrap()
