"""Why the sandbox does not work on this machine, and the narrowest change that would mend it."""

import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

ROOT = Path("/")  # under which the system describes itself
_OLDEST = (0, 8)
_INSTALLERS = {
    "apt": "apt install",
    "dnf": "dnf install",
    "pacman": "pacman -S",
    "zypper": "zypper install",
    "apk": "apk add",
}
_REFUSAL = re.compile("not permitted|permission|namespace", re.I)
_PROFILE = "bwrap-userns-restrict"


def why_no_bubblewrap() -> str:
    """For when there is no `bwrap` to try."""
    if sys.platform == "linux":
        return f"the sandbox needs bubblewrap, and bwrap was not found: {_install('bubblewrap')}"
    linux = "WSL 2" if sys.platform == "win32" else "a Linux virtual machine"
    return f"the sandbox needs Linux: run referee in {linux}, with bubblewrap installed there"


def why_it_failed(said: str) -> str:
    """`said` is the stderr of a program of our own that was tried in the sandbox, never a bot's."""
    return (
        f"the sandbox does not work here: {said.strip()[-300:] or 'bwrap failed'}\n{_remedy(said)}"
    )


def _remedy(said: str) -> str:
    if (version := _version()) and version < _OLDEST:
        return (
            "This is bubblewrap {}.{}, and it needs {}.{} or later. ".format(*version, *_OLDEST)
            + "Upgrade it, or put a newer bwrap first on the PATH."
        )
    if re.search(r"execvp (prlimit|setpriv)|execute prlimit", said):
        return f"It needs prlimit and setpriv: {_install('util-linux')}."
    if _REFUSAL.search(said) and (remedy := _why_refused(said)):
        return remedy
    return "To see whether bubblewrap works at all, run: bwrap --unshare-all --ro-bind / / true"


def _why_refused(said: str) -> str:
    if _read("proc/sys/user/max_user_namespaces") == "0":
        return _turned_off("user.max_user_namespaces=15000")
    if _read("proc/sys/kernel/unprivileged_userns_clone") == "0":
        return _turned_off("kernel.unprivileged_userns_clone=1")
    if "ENOSPC" in said or "No space left" in said:
        return (
            "This user has as many namespaces as the system allows. End other sandboxes or "
            "containers, or play fewer matches at once."
        )
    # A container shows its host's AppArmor setting, but runs under a profile of its own.
    if container := _container():
        return _in_container(container)
    if _read("proc/sys/kernel/apparmor_restrict_unprivileged_userns") == "1":
        return _under_apparmor(said)
    return ""


def _under_apparmor(said: str) -> str:
    if "setpriv" in said:
        return (
            "AppArmor denies bubblewrap's children the capabilities that the sandbox needs when "
            "root runs it. Run referee as an ordinary user."
        )
    return (
        "AppArmor does not let bubblewrap make namespaces. Allow that for bubblewrap alone, and "
        "run referee as an ordinary user:\n"
        "  sudo apt install apparmor-profiles\n"
        f"  sudo cp /usr/share/apparmor/extra-profiles/{_PROFILE} /etc/apparmor.d/\n"
        f"  sudo apparmor_parser -r /etc/apparmor.d/{_PROFILE}"
    )


def _container() -> str:
    if (ROOT / "run/.containerenv").exists():
        return "podman"
    if (ROOT / ".dockerenv").exists():
        return "docker"
    if (ROOT / "run/secrets/kubernetes.io").exists():
        return "kubernetes"
    name = _read("run/systemd/container")
    return "" if name == "wsl" else name


def _in_container(kind: str) -> str:
    cause = f"This container ({kind}) does not let bubblewrap make namespaces or mount /proc."
    options = {
        "docker": ["seccomp=unconfined", "apparmor=unconfined", "systempaths=unconfined"],
        "podman": ["unmask=ALL", "label=disable"],
    }
    if kind not in options:
        return f"{cause} Allow nested user namespaces in this container, or run referee outside it."
    flags = " ".join(f"--security-opt {option}" for option in options[kind])
    return (
        f"{cause} Run referee outside it, or as an ordinary user in a container started with:\n"
        f"  {flags}"
    )


def _turned_off(setting: str) -> str:
    return (
        "User namespaces are turned off on this machine. Run referee in a virtual machine, or ask "
        f"the administrator to turn them on, which affects every user: sysctl {setting}"
    )


def _install(package: str) -> str:
    for program, command in _INSTALLERS.items():
        if (ROOT / "usr/bin" / program).exists() or (ROOT / "sbin" / program).exists():
            return f"install it with sudo {command} {package}"
    return f"install your system's {package} package"


def _version() -> tuple[int, int] | None:
    with suppress(OSError):
        said = subprocess.run([shutil.which("bwrap") or "bwrap", "--version"], capture_output=True)
        if found := re.match(rb"bubblewrap (\d+)\.(\d+)", said.stdout):
            return int(found[1]), int(found[2])
    return None


def _read(name: str) -> str:
    try:
        return (ROOT / name).read_text(errors="replace").strip()
    except OSError:
        return ""
