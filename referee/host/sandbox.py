"""Confines a bot or its build with bubblewrap. What is not named here, it cannot see."""

import glob
import os
import platform
import secrets
import shutil
import subprocess
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

import msgpack
from msgspec import Struct

from referee.errors import BadInput
from referee.host import call_filter, toolchains
from referee.host.limits import Limits
from referee.host.remedies import why_it_failed, why_no_bubblewrap
from referee.host.scratch import PLACES

PACKAGE = Path(__file__).resolve().parent.parent
_SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32"]
_SHARED = [Path("/usr"), Path("/usr/local")]  # whose `bin` keeps its own place on the PATH
_SETTINGS = [
    "/etc/alternatives",
    "/etc/java*",
    "/etc/ld.so.*",
    "/etc/localtime",
    "/etc/maven/m2.conf",
    "/etc/maven/logging",
    "/etc/mono",
    "/etc/fpc*.cfg",
    "/var/lib/ghc",
]
_PACKAGES = [PACKAGE, Path(msgpack.__file__).resolve().parent]  # all that `referee.bot` needs
_MIB = 1024 * 1024
_USER = "bot"
_KEYS = "/proc/keys"  # lists the organiser's
BUILD_PROCESSES = 1024
BUILD_SCRATCH_MB = 2048


class _Handed(str):
    """A word that stands for a descriptor, from which bubblewrap reads these contents."""

    contents: bytes

    def __new__(cls, contents: bytes) -> "_Handed":
        word = super().__new__(cls, "FD")
        word.contents = contents
        return word


class Sandbox(Struct, frozen=True):
    extra: tuple[str, ...] = ()  # folders that the organiser lets every bot read

    def readable(self) -> list[Path]:
        """What every bot can read, besides its own files."""
        return [*_outermost(*_system_and_python(), *toolchains.folders(), *map(Path, self.extra))]

    def env(self) -> dict[str, str]:
        """bubblewrap itself gets only this, or the bot would find ours in /proc/1/environ."""
        readable = {*self.readable()}
        ours = [Path(folder) for folder in os.get_exec_path()]
        path = [
            *(Path(folder, "bin") for folder in self.extra),
            *(folder / "bin" for folder in toolchains.folders() if folder not in _SHARED),
            *(folder for folder in ours if readable & {folder, *folder.parents}),
            *map(Path, ["/usr/local/bin", "/usr/bin", "/bin"]),
        ]
        env = {"PATH": ":".join(map(str, path)), "HOME": "/tmp", "LANG": "C.UTF-8"}
        env |= {"USER": _USER, "LOGNAME": _USER}
        # A user or editable install is found through files that the sandbox hides.
        if apart := [folder.parent for folder in _PACKAGES if folder in readable]:
            env["PYTHONPATH"] = ":".join(map(str, apart))
        return env

    def confine(
        self,
        argv: list[str],
        home: Path,
        files: Path,
        limits: Limits,
        *,
        building: bool = False,
        shown: Path | None = None,
    ) -> list[str]:
        """The program finds `files`, a folder or a script, at the path `home`.

        It can also read `shown`, which holds its own requirements or a warm cache. Start the
        command with `handing_over`.
        """
        folder = home.parent if os.path.isfile(files) else home
        scratch = (BUILD_SCRATCH_MB if building else limits.scratch_mb) * _MIB
        processes = BUILD_PROCESSES if building else limits.processes
        if _is_real_root():
            user = group = _builder(home) if building else _stranger(secrets.randbits(32))
        else:
            user, group = os.getuid(), os.getgid()
        words = [shutil.which("bwrap") or "bwrap", "--cap-drop", "ALL"]
        words += ["--seccomp", _Handed(call_filter.program(_machine(), building=building))]
        words += [f"--unshare-{space}" for space in ("net", "pid", "ipc", "uts", "cgroup-try")]
        words += ["--proc", "/proc", "--dev", "/dev", "--dir", "/etc"]
        if os.path.exists(_KEYS):
            words += ["--ro-bind", os.devnull, _KEYS]
        for name, text in _accounts(user, group).items():
            words += ["--perms", "0644", "--file", _Handed(text.encode()), name]
        for place in PLACES:
            words += ["--perms", "1777", "--size", str(scratch), "--tmpfs", place]
        # bubblewrap makes missing parents for its own user alone, which would shut out any other.
        readable = self.readable() + ([shown] if shown else [])
        for parent in sorted({parent for path in [*readable, home] for parent in path.parents}):
            words += ["--dir", str(parent)]
        for path in readable:
            if path.is_symlink() and not path.is_dir():
                words += ["--symlink", os.readlink(path), str(path)]
            else:
                words += ["--ro-bind", str(path), str(path)]
        words += ["--bind" if building else "--ro-bind", str(files), str(home)]
        words += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", str(folder)]
        words += _as_user(user) if _is_real_root() else ["--unshare-user", "--disable-userns", "--"]
        # One more than asked for, since bubblewrap's own first process may count.
        allowed = _within_hard_limit(processes + 1)
        return [*words, "prlimit", f"--nproc={allowed}", "--core=0", "--", *argv]

    def builder(self, home: Path) -> int | None:
        """The user who must own a folder in order to build in it, if that is not ourselves."""
        return _builder(home) if _is_real_root() else None

    def trial(self) -> "subprocess.CompletedProcess[str]":
        """Runs a program of our own in the sandbox."""
        argv = [sys.executable, "-c", "import referee.bot"]
        with handing_over(self.confine(argv, PACKAGE, PACKAGE, Limits())) as (words, descriptors):
            return subprocess.run(
                words,
                pass_fds=descriptors,
                env=self.env(),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
            )

    def require(self) -> None:
        """Refuses to go on unless this machine really can confine a bot."""
        if not shutil.which("bwrap"):
            raise BadInput(why_no_bubblewrap())
        trial = self.trial()
        if trial.returncode:
            raise BadInput(why_it_failed(trial.stderr))


@contextmanager
def handing_over(argv: list[str]) -> Iterator[tuple[list[str], list[int]]]:
    """Gives the words to run, and the descriptors that they name, which the child must inherit.

    These are pipes, so nothing is left on disk. Each holds less than a page, so no write waits.
    """
    words, descriptors = list(argv), []
    with ExitStack() as opened:
        for index, word in enumerate(argv):
            if isinstance(word, _Handed):
                reader, writer = os.pipe()
                opened.callback(os.close, reader)
                with open(writer, "wb") as pipe:
                    pipe.write(word.contents)
                words[index] = str(reader)
                descriptors.append(reader)
        yield words, descriptors


def _machine() -> str:
    """A 32-bit system may run on a 64-bit kernel, and the filter would kill all its programs."""
    return platform.machine() if sys.maxsize > 2**32 else f"32-bit {platform.machine()}"


def _within_hard_limit(processes: int) -> int:
    """Asking for more than `ulimit -u` allows would fail, as if the bot had."""
    if sys.platform != "win32":
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_NPROC)
        if hard != resource.RLIM_INFINITY:
            return min(processes, hard)
    return processes


def _stranger(number: int) -> int:
    return 1_500_000_000 + number % 500_000_000


def _builder(home: Path) -> int:
    return _stranger(zlib.crc32(bytes(home)))


def _accounts(user: int, group: int) -> dict[str, str]:
    """The kernel shows as 65534 any owner that it hides from the bot."""
    passwd = f"{_USER}:x:{user}:{group}::/tmp:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n"
    return {"/etc/passwd": passwd, "/etc/group": f"{_USER}:x:{group}:\nnogroup:x:65534:\n"}


def _as_user(user: int) -> list[str]:
    """Root is exempt from the cap on processes, so each bot becomes a user of its own.

    It keeps the right to ignore file modes. That reaches only what is mounted, read-only stays
    read-only, and without it a folder that root alone may read could not play or build.
    """
    needed = ["CAP_SETUID", "CAP_SETGID", "CAP_SETPCAP", "CAP_DAC_OVERRIDE"]
    return [
        *(word for capability in needed for word in ("--cap-add", capability)),
        *("--", "setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups"),
        *("--securebits=+no_setuid_fixup", "--inh-caps=-all,+dac_override"),
        *("--ambient-caps=-all,+dac_override", "--"),
    ]


@cache
def _is_real_root() -> bool:
    """Root of a container's user namespace is an ordinary user to the kernel."""
    whole_range = ["0", "0", str(2**32 - 1)]
    return os.geteuid() == 0 and Path("/proc/self/uid_map").read_text().split() == whole_range


@cache
def _system_and_python() -> list[Path]:
    paths = [Path(found) for pattern in _SYSTEM + _SETTINGS for found in glob.glob(pattern)]
    prefixes = [Path(sys.prefix), Path(sys.base_prefix)]
    paths += [*prefixes, *(prefix.resolve() for prefix in prefixes), *_PACKAGES]
    link = Path(sys.executable)  # may reach the real one through links outside both prefixes
    while link.is_symlink():
        link = Path(os.path.normpath(link.parent / os.readlink(link)))
        paths.append(link)
    return paths


@cache
def _outermost(*paths: Path) -> list[Path]:
    return sorted({path for path in paths if not any(parent in paths for parent in path.parents)})
