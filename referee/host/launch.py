"""The command line, folder and environment with which a bot or its build is started."""

import errno
import os
import sys
from pathlib import Path
from typing import NamedTuple

from referee.host.limits import Limits
from referee.host.sandbox import Sandbox

_TOOLCHAINS = {
    "node": "Node.js",
    "npm": "Node.js, which includes npm",
    "cargo": "Rust 1.85 or later (with rustup)",
    "go": "Go (Debian: golang)",
    "java": "a JDK (Debian: default-jdk)",
    "javac": "a JDK (Debian: default-jdk)",
    "mvn": "Maven (Debian: maven)",
    "make": "make (Debian: build-essential)",
    "cc": "a C compiler (Debian: build-essential)",
    "pkg-config": "pkg-config and msgpack-c (Debian: pkg-config libmsgpack-dev)",
}
_SHELL_WORDS = {"cd", "source", ".", "export", "exec"}


class Program(NamedTuple):
    words: tuple[str, ...]
    home: Path  # its folder, or its one script
    copy: Path | None = None  # what the sandbox shows it there, if not the files themselves

    @property
    def files(self) -> Path:
        return self.copy or self.home


class Launch(NamedTuple):
    program: str  # as the author wrote it
    argv: list[str]
    folder: Path
    env: dict[str, str]
    confined: bool


def launch(
    program: Program, limits: Limits, sandbox: Sandbox | None, *, building: bool = False
) -> Launch:
    words, home, files = program.words, program.home, program.files
    argv = [word.replace("{python}", sys.executable) for word in words]
    folder = files.parent if os.path.isfile(files) else files
    if sandbox:
        argv, env = sandbox.confine(argv, home, files, limits, building=building), sandbox.env()
    else:
        # With PYTHONUNBUFFERED, a bot that never flushes would pass here and fail elsewhere.
        env = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    # A Python bot that loops over a set should play the same way every time.
    return Launch(words[0], argv, folder, env | {"PYTHONHASHSEED": "0"}, sandbox is not None)


def why_not_run(launch: Launch, reason: str) -> str:
    """Advice for when the system would not start the program, and gave this reason."""
    # Unlike `Path`, these do not raise at a name that is too long or a folder that is shut.
    program, is_file = launch.program, os.path.isfile(launch.folder / launch.program)
    if not os.path.isdir(launch.folder):
        return "its folder is gone"
    if program in _SHELL_WORDS:
        return f'no shell is run, so {program} does not work; use ["sh", "-c", "…"]'
    if " " in program and not is_file:
        return f"there is no program named {program!r:.100}; give each word its own quotes"
    if reason != os.strerror(errno.ENOENT):
        return f"{program:.100} could not be run: {reason}" + "; try chmod +x" * is_file
    if os.path.isabs(program) and launch.confined:
        return f"{program} is not in the sandbox; list its folder in sandbox_read"
    if "/" not in program and is_file:
        return f"{program} is not on the PATH; write ./{program} for the file in the bot's folder"
    if is_file:
        return f"the interpreter on the #! line of {program} is missing, or the line ends in CRLF"
    if "/" in program:
        return f"there is no {program}" + " in the bot's folder" * (not os.path.isabs(program))
    advice = not_installed(program)
    return advice + (", or list its folder in sandbox_read" if launch.confined else "")


def why_not_run_confined(launch: Launch, stderr: str) -> str:
    """The same if that is what happened in the sandbox, which can only print it; or else ""."""
    _, found, reason = stderr.partition(f"prlimit: failed to execute {launch.program}: ")
    return why_not_run(launch, reason.strip()) if found and launch.confined else ""


def not_installed(program: str) -> str:
    return f"{program} was not found; install {_TOOLCHAINS.get(program, 'it')}"
