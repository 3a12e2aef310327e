"""The command line, folder and environment with which a bot or its build is started."""

import errno
import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from referee.errors import CannotContinue
from referee.game.view import Params
from referee.host import toolchains
from referee.host.diagnosis import HOW_TO_INSTALL
from referee.host.limits import Limits
from referee.host.sandbox import Sandbox

_TOOLCHAINS = {
    "node": "Node.js",
    "npm": "Node.js, which includes npm",
    "cargo": "Rust 1.85 or later (with rustup)",
    "rustc": "Rust (with rustup, or Debian: rustc)",
    "g++": "a C++ compiler (Debian: g++)",
    "mcs": "Mono (Debian: mono-mcs)",
    "mono": "Mono (Debian: mono-mcs)",
    "ruby": "Ruby (Debian: ruby)",
    "ghc": "GHC (Debian: ghc)",
    "go": "Go (Debian: golang)",
    "java": "a JDK (Debian: default-jdk)",
    "javac": "a JDK (Debian: default-jdk)",
    "mvn": "Maven (Debian: maven)",
    "make": "make (Debian: build-essential)",
    "cc": "a C compiler (Debian: build-essential)",
    "pkg-config": "pkg-config and msgpack-c (Debian: pkg-config libmsgpack-dev)",
}
_SHELL_WORDS = {"cd", "source", ".", "export", "exec"}
_SHELLS = {"sh", "bash", "dash", "zsh"}
_PYTHON = re.compile(r"(python[\d.]*|py)(\.exe)?")
_NO_PROCESS = re.compile("(bwrap|setpriv|prlimit): .*Resource temporarily unavailable")
_USE_OURS = "write {python} for the referee's own Python, which has msgpack and referee.bot"
_WITH_GO_CACHE = 'export GOCACHE=/tmp/go-cache; cp -R "$0" $GOCACHE && exec "$@"'
_ONLY_ORGANISER = "which shows only the folders that a tournament's organiser allows"
_USE_LF = "save it with LF line endings"


class Program(NamedTuple):
    words: tuple[str, ...]
    home: Path  # its folder, or its one script
    copy: Path | None = None  # what the sandbox shows it there, if not the files themselves
    packages: Path | None = None  # where its requirements are installed
    params: Params = ()  # for its hello
    go_cache: Path | None = None  # of which a sandboxed build starts with a copy

    @property
    def files(self) -> Path:
        return self.copy or self.home


class Launch(NamedTuple):
    program: str  # as the author wrote it
    argv: list[str]
    folder: Path
    env: dict[str, str]
    confined: bool
    arguments: tuple[str, ...] = ()  # as the author wrote them
    packages: Path | None = None


def launch(
    program: Program, limits: Limits, sandbox: Sandbox | None, *, building: bool = False
) -> Launch:
    words, home, files, packages = program.words, program.home, program.files, program.packages
    argv = [_filled(word, limits) for word in words]
    folder = files.parent if os.path.isfile(files) else files
    if sandbox:
        if program.go_cache:
            argv = ["sh", "-c", _WITH_GO_CACHE, str(program.go_cache), *argv]
        shown = program.go_cache or packages
        argv = sandbox.confine(argv, home, files, limits, building=building, shown=shown)
        env = sandbox.env()
    else:
        # With PYTHONUNBUFFERED, a bot that never flushes would pass here and fail elsewhere.
        env = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
        env["PATH"] = toolchains.search_path()
        env["PWD"] = str(folder)  # make believes this, and not the system
    if packages:  # first, so that its own versions win over ours
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(packages), env.get("PYTHONPATH")]))
    if sys.platform == "win32":
        env["PYTHONUTF8"] = "1"  # or its log and the files it opens are in a local code page
    # A Python bot that loops over a set should play the same way every time.
    env["PYTHONHASHSEED"] = "0"
    return Launch(words[0], argv, folder, env, sandbox is not None, words[1:], packages)


def _filled(word: str, limits: Limits) -> str:
    # A virtual machine needs room beside its heap, for its own code and for its threads.
    heap_mb = max(16, min(limits.memory_mb * 3 // 4, limits.memory_mb - 64))
    word = word.replace("{memory_mb}", str(limits.memory_mb)).replace("{heap_mb}", str(heap_mb))
    return word.replace("{python}", sys.executable)


def why_not_run(launch: Launch, reason: str) -> str:
    """Advice for when the system would not start the program, and gave this reason."""
    # Unlike `Path`, these do not raise at a name that is too long or a folder that is shut.
    program, is_file = launch.program, os.path.isfile(launch.folder / launch.program)
    if not os.path.isdir(launch.folder):
        return "its folder is gone"
    if program in _SHELL_WORDS:
        return f'no shell is run, so {program} does not work; use ["sh", "-c", "…"]'
    if re.match(r"\w+=", program):
        return f"no shell is run, so {program:.100} sets nothing; put env before it"
    if " " in program and not is_file and not os.path.isabs(program):
        return f"there is no program named {program!r:.100}; give each word its own quotes"
    if reason != os.strerror(errno.ENOENT):
        if sys.platform == "win32" and is_file:
            return (
                f"Windows could not run {program:.100}: {reason.replace('%1', 'it').rstrip('.')}; "
                'name a script\'s interpreter first, as in ["{python}", "bot.py"]'
            )
        return f"{program:.100} could not be run: {reason}" + "; try chmod +x" * is_file
    if _PYTHON.fullmatch(program):
        return f"{program} was not found{' in the sandbox' * launch.confined}; {_USE_OURS}"
    if os.path.isabs(program) and launch.confined:
        return f"{program} is not in the sandbox, {_ONLY_ORGANISER}"
    if not os.path.dirname(program) and is_file:
        return f"{program} is not on the PATH; write ./{program} for the file in the bot's folder"
    if _first_line(launch.folder / program).endswith(b"\r\n"):
        return f"the #! line of {program} ends in CRLF; {_USE_LF}"
    if is_file:
        return f"the interpreter on the #! line of {program} is missing"
    if os.path.dirname(program):
        return f"there is no {program}" + " in the bot's folder" * (not os.path.isabs(program))
    if launch.confined and toolchains.find(program):
        return f"{program} is installed, but not in the sandbox, {_ONLY_ORGANISER}"
    if launch.confined:  # its reader may be an entrant, who cannot install anything on a site
        return f"{program} was not found; this machine lacks {_TOOLCHAINS.get(program, 'it')}"
    return not_installed(program)


def why_it_ended(launch: Launch, stderr: str) -> str:
    """Advice for a program that ended at once, because the sandbox, a shell or `env` could not
    run what it named, or because its Python lacks a module. Otherwise "".

    Raises `CannotContinue` if the machine had no process to spare for the sandbox.
    """
    if launch.confined and _NO_PROCESS.match(stderr):
        _require_spare_processes()
    _, found, reason = stderr.partition(f"prlimit: failed to execute {launch.program}: ")
    if found and launch.confined:
        return why_not_run(launch, reason.strip())
    if script := _crlf_script(launch):
        return f"{script} has CRLF line endings; {_USE_LF}"
    if re.search(r"env: .*\\r['\u2019]", stderr):
        return f"the #! line of a script that it runs ends in CRLF; {_USE_LF}"
    # The last is from the stand-in that Windows has for a Python that is not installed.
    lacking = re.search("No module named '(referee|msgpack)[\\w.]*'|Python was not found", stderr)
    if lacking and _PYTHON.fullmatch(os.path.basename(launch.program)):
        return f'{launch.program} said "{lacking[0]}"; {_USE_OURS}'
    lacking = re.search(r"No module named '[\w.]{1,80}'", stderr)
    if lacking and not launch.packages and os.path.isfile(launch.folder / "requirements.txt"):
        return f'it said "{lacking[0]}"; its requirements.txt was not installed{HOW_TO_INSTALL}'
    return ""


def not_installed(program: str) -> str:
    return f"{program} was not found; install {_TOOLCHAINS.get(program, 'it')}"


def _require_spare_processes() -> None:
    """A bot can print what bubblewrap would, so only a trial of our own is believed."""
    with suppress(BlockingIOError):
        if not _NO_PROCESS.match(Sandbox().trial().stderr):
            return
    raise CannotContinue(
        "could not start the sandbox, as this user may start no more processes: raise ulimit -u"
    )


def _crlf_script(launch: Launch) -> str:
    """The script that was run, if a shell or `env` has taken its CRs for parts of words."""
    if os.path.basename(launch.program) in _SHELLS:
        script = next((word for word in launch.arguments if not word.startswith("-")), "")
        return script if _first_line(launch.folder / script).endswith(b"\r\n") else ""
    line = _first_line(launch.folder / launch.program)
    return launch.program if re.match(rb"#! *\S*(/env|sh)\b.*\r\n", line) else ""


def _first_line(file: Path) -> bytes:
    if os.path.isfile(file):  # opening a named pipe would hang
        with suppress(OSError), file.open("rb") as opened:
            return opened.readline(1000)
    return b""
