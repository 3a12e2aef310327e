"""Finds compilers and interpreters where they really are, which the PATH may not say."""

import os
import shutil
import tomllib
from functools import cache
from pathlib import Path

# For each program, something that its toolchain's own folder holds beside `bin`.
_MARKS = {
    "rustc": "lib/rustlib",
    "go": "pkg/tool",
    "javac": "lib/modules",
    "java": "lib/modules",
    "node": "include/node",
    "ruby": "lib/ruby",
    "mono": "lib/mono",
    "ghc": "lib/*ghc*",
}


def search_path() -> str:
    """The PATH, and then where installers put toolchains, which a service's PATH leaves out."""
    cargo = os.environ.get("CARGO_HOME") or os.path.expanduser("~/.cargo")
    homes = [os.environ.get("JAVA_HOME"), os.environ.get("GOROOT"), "/usr/local/go", cargo]
    usual = [os.path.join(home, "bin") for home in homes if home]
    found = [*os.get_exec_path(), *filter(os.path.isdir, usual)]
    return os.pathsep.join(dict.fromkeys(found))


def find(program: str) -> Path | None:
    """The program itself, behind any links and behind rustup."""
    if not (found := shutil.which(program, path=search_path())):
        return None
    real, rustup = Path(found).resolve(), Path(found).with_name("rustup")
    if real.name == "rustup" or (rustup.exists() and rustup.samefile(real)):
        return _behind_rustup(real, program)
    return real


@cache
def folders() -> list[Path]:
    """The toolchains' own folders, each of which has a `bin`."""
    roots = (_root_of(program, mark) for program, mark in _MARKS.items())
    return list(dict.fromkeys(root for root in roots if root))


def stamp(program: str) -> str:
    """It changes when the program is installed, upgraded or removed."""
    if not (real := find(program)):
        return ""
    status = real.stat()
    return f"{real} {status.st_size} {status.st_mtime_ns}"


def _root_of(program: str, mark: str) -> Path | None:
    real = find(program)
    if not real or real.parent.name != "bin":
        return None
    root, home = real.parent.parent, Path(os.path.realpath(os.path.expanduser("~")))
    # A toolchain can be installed straight into a folder that holds its user's other files too.
    personal = [home, home / ".local", home / ".cargo", home / ".config", home / ".cache"]
    if any(folder.is_relative_to(root) for folder in personal):
        return None
    return root if any(root.glob(mark)) else None


def _behind_rustup(rustup: Path, program: str) -> Path | None:
    """Its settings are read, since to run rustup may start a download."""
    beside = rustup.parent.parent.with_name(".rustup")
    usual = beside if beside.is_dir() else os.path.expanduser("~/.rustup")
    home = Path(os.environ.get("RUSTUP_HOME") or usual)
    try:
        settings = tomllib.loads((home / "settings.toml").read_text(encoding="utf-8"))
        name = os.environ.get("RUSTUP_TOOLCHAIN") or settings["default_toolchain"]
        # A short name, such as "stable", leaves out the machine's kind.
        toolchains = sorted((home / "toolchains").iterdir())
        chosen = next(one for one in toolchains if f"{one.name}-".startswith(f"{name}-"))
        return (chosen / "bin" / program).resolve(strict=True)
    except (OSError, ValueError, KeyError, StopIteration):
        return None
