"""The bots shipped with the package, and the cache in which those with a build are built."""

from functools import cache
from pathlib import Path

from msgspec.structs import replace

from referee.bots.files import digest
from referee.bots.languages import BUILT_IN, SAMPLES, stamp_of
from referee.bots.manifest import Bot, carried_over, from_folder
from referee.bots.requirements.installing import cache_folder, packages_of
from referee.bots.sources import filled
from referee.errors import BadInput, unknown
from referee.host.launch import Program

FOLDER = SAMPLES
NEED_NETWORK = {"llm"}  # which no sandboxed bot has


def names() -> list[str]:
    return sorted(manifest.parent.name for manifest in FOLDER.glob("*/bot.toml"))


def sample(name: str) -> Bot:
    name = name.strip().lower()
    if name not in names():
        raise BadInput(unknown("sample", name, names()))
    return replace(from_folder(FOLDER / name), name=name, kind="sample", path=name)


def require_settings(bot: Bot) -> None:
    """A sample leaves a parameter empty if no default would last, as with a model's name."""
    for name, value in bot.params:
        if value == "":
            example = f"sample:{bot.path}@{name}=NAME"
            raise BadInput(f"sample:{bot.path} has no default {name}; give one, as in {example}")


def renewed(bot: Bot) -> Bot:
    """A stored sample as this release has it."""
    now = carried_over(bot, sample(bot.path))
    return replace(now, digest=bot.digest, likeness=bot.likeness, reuse=bot.reuse)


def home_of(bot: Bot) -> Path:
    """A bot's own files on this machine: a folder, one script, or an archive."""
    if bot.kind != "sample":
        return Path(bot.path)
    return _cached(bot.path) if bot.build else FOLDER / bot.path


def program_of(bot: Bot) -> Program:
    return Program(
        filled(bot.command, bot),
        home_of(bot),
        Path(bot.copy) if bot.copy else None,
        packages_of(bot),
        bot.params,
    )


@cache
def _cached(name: str) -> Path:
    toolchain = stamp_of(BUILT_IN[name])[:8] if name in BUILT_IN else ""
    return cache_folder() / f"{name}-{digest(FOLDER / name)[:16]}{toolchain}"
