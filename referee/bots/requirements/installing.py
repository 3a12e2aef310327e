"""Gives a Python bot the packages in its requirements.txt, from a cache with a folder a set."""

import hashlib
import os
import re
import sys
import sysconfig
from pathlib import Path

import filelock

from referee.bots import folders
from referee.bots.manifest import Bot
from referee.bots.requirements import parsing
from referee.bots.requirements.parsing import Unmet
from referee.errors import CannotContinue
from referee.game.faults import Fault
from referee.host.launch import Program
from referee.host.limits import Limits

MAX_BYTES = 2 * 1024**3
_FETCH = Path(__file__).with_name("fetch.py")
_PYTHON = re.compile(r"python|\.py\b", re.I)
# What pip says when the packages themselves are at fault. Any other failure is not the author's.
_UNUSABLE = re.compile(
    r"requires a different Python|is invalid|invalid metadata|Invalid requirement|"
    r"ResolutionTooDeep|resolution-too-deep|not a supported wheel"
)


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "referee"


def packages_of(bot: Bot) -> Path | None:
    """The folder from which it imports, once `install` has filled it."""
    try:
        wanted = _wanted(bot)
    except Unmet:
        return None
    if wanted is None:
        return None
    if not (place := _place(wanted)).is_dir():  # to play on would cost it points for our loss
        raise CannotContinue(
            f"the requirements of {bot.name} have changed, or are gone from {place.parent}"
        )
    return place


def install(bot: Bot, limits: Limits) -> Fault | None:
    try:
        wanted = _wanted(bot)
    except Unmet as error:
        return Fault("build", f"requirements.txt: {error}")
    if wanted is None or (place := _place(wanted)).is_dir():
        return None
    try:
        place.parent.mkdir(parents=True, exist_ok=True)
        if not wanted:
            place.mkdir(exist_ok=True)
            return None
        with filelock.FileLock(place.with_suffix(".lock")):
            return None if place.is_dir() else _fetch(wanted, place, limits)
    except OSError as error:
        raise CannotContinue(
            f"cannot install the requirements of {bot.name} in {place.parent}: {error.strerror}; "
            "set XDG_CACHE_HOME to a folder you can write"
        ) from None


def _wanted(bot: Bot) -> tuple[str, ...] | None:
    # An inline bot's folder is the tournament's, and not its own.
    if not bot.install_requirements or bot.kind in ("sample", "inline"):
        return None
    if not any(map(_PYTHON.search, bot.command + bot.build)):
        return None
    return parsing.read(Path(bot.copy or bot.path))


def _place(wanted: tuple[str, ...]) -> Path:
    # Machines and Pythons that need different wheels may share a home folder.
    key = repr((sys.implementation.cache_tag, sysconfig.get_platform(), wanted))
    return cache_folder() / "requirements" / hashlib.sha256(key.encode()).hexdigest()[:24]


def _fetch(wanted: tuple[str, ...], place: Path, limits: Limits) -> Fault | None:
    """Works aside and then renames, so that no bot sees half a set."""
    # Here, since commands that only read would otherwise wait for trio to load.
    from referee.host.build import run_build
    from referee.host.event_loop import run_async

    aside = place.with_suffix(".partial")
    folders.remove(aside)  # left by a run that was killed
    aside.mkdir()
    try:
        words = ("{python}", "-P", str(_FETCH), os.getcwd(), str(MAX_BYTES), *wanted)
        if fault := run_async(run_build, Program(words, aside), limits, None):
            return Fault("build", f"requirements.txt: {_why(fault, aside)}", stderr=fault.stderr)
        (aside / "packages").rename(place)
        return None
    finally:
        folders.remove(aside)


def _why(fault: Fault, aside: Path) -> str:
    """Raises `CannotContinue` unless the requirements are to blame."""
    if (aside / "reason").exists():
        return (aside / "reason").read_text(encoding="utf-8")
    if (aside / "outage").exists():
        raise CannotContinue(
            f"cannot install a bot's requirements, since the package index "
            f"{(aside / 'outage').read_text()}; try again when it is back"
        )
    refused = (aside / "refused").read_text() if (aside / "refused").exists() else ""
    if missing := re.search(r"No matching distribution found for (\S+)", fault.stderr):
        return (
            f"no wheel of {missing[1]} was found for Python {sysconfig.get_python_version()} on "
            f"{sysconfig.get_platform()}; check its name, or allow a version that has one"
        ) + (refused and f" (the package index {refused})")
    if refused and (
        wheel := re.search(r"HTTP error 4\d\d while getting \S*/([^/\s#?]+)", fault.stderr)
    ):
        return f"the package index {refused} for {wheel[1]}; use another package or version"
    if "ResolutionImpossible" in fault.stderr:
        return "its versions conflict with each other, or with what they need; loosen them"
    detail = fault.detail.replace("build failed: {python}", "pip")
    too_slow = "took more than" in detail
    if too_slow and (aside / "asked").exists():
        raise CannotContinue(
            f"cannot install a bot's requirements, since {detail} with the package index; try "
            "again when that is quicker, or raise limits.build_ms"
        )
    if too_slow or _UNUSABLE.search(fault.stderr):
        return detail
    last_line = fault.stderr.strip().rpartition("\n")[2][:300]
    raise CannotContinue(f"cannot install a bot's requirements: {detail}. {last_line}".strip())
