"""Installs a bot's requirements, and builds it in its copy, where it lies, or in the cache."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from referee.bots import copies, files, folders, go_cache, samples, sources
from referee.bots.manifest import Bot
from referee.bots.requirements.installing import install
from referee.bots.versions import files_of
from referee.errors import BadInput, CannotContinue
from referee.game.faults import Fault
from referee.host.build import run_build
from referee.host.event_loop import run_async
from referee.host.launch import Program
from referee.host.limits import Limits
from referee.host.sandbox import Sandbox
from referee.host.slips import error_line


def build(bot: Bot, limits: Limits, sandbox: Sandbox | None) -> Fault | None:
    if fault := install(bot, limits):
        return fault
    if bot.language:
        sources.stage(bot)
    if not bot.build:
        return None
    home = samples.home_of(bot)
    if bot.kind != "sample":
        fault = _build_own(bot, limits, sandbox)
        return fault or install(bot, limits)  # the build may have written requirements.txt
    if home.exists():
        return None
    # A sample is our own code, so its build is not sandboxed.
    # It is built aside and then renamed, so that two runs at once never see half a build.
    try:
        home.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home.parent) as aside:
            copy = Path(aside, bot.path)
            shutil.copytree(samples.FOLDER / bot.path, copy, copy_function=shutil.copyfile)
            copy.chmod(0o755)
            fault = run_async(run_build, Program(bot.build, copy), limits, None)
            if not fault:
                copy.rename(home)
            return fault
    except OSError as error:
        if home.exists():
            return None
        raise CannotContinue(
            f"cannot build sample:{bot.path} in {home.parent}: {error.strerror}; "
            "set XDG_CACHE_HOME to a folder you can write"
        ) from None


def _build_own(bot: Bot, limits: Limits, sandbox: Sandbox | None) -> Fault | None:
    program = samples.program_of(bot)._replace(words=sources.filled(bot.build, bot))
    if sandbox and bot.build[0] == "go":
        program = program._replace(go_cache=go_cache.warm(sandbox))
    fault = run_async(run_build, program, limits, sandbox)
    if fault and bot.language:
        fault.stderr = sources.in_authors_terms(fault.stderr, bot)
        fault.line = error_line(fault.stderr, sources.authors_name(bot))
    return fault


def too_large(bot: Bot) -> Fault | None:
    """For one that has been built."""
    try:
        files_of(replace(bot, kind="folder") if bot.language else bot, None)
    except files.TooLarge as error:
        return Fault("build", str(error))
    return None


@contextmanager
def preparing(
    bot: Bot, limits: Limits, sandbox: Sandbox | None
) -> Iterator[tuple[Bot, Fault | None]]:
    """Unpacks and builds any bot for a command that stores no round, and says why that failed."""
    # A league builds a sandboxed folder in its copy, so it would take anything that was built in
    # the folder itself for the author's work, and for a new version.
    if not (copies.is_needed(bot, None) or (bot.kind == "folder" and bot.build and sandbox)):
        yield bot, build(bot, limits, sandbox)
        return
    with folders.scratch() as aside:
        try:
            ready = copies.copied(bot, aside)
        except files.TooLarge as error:
            yield bot, Fault("build", str(error))
            return
        yield ready, build(ready, limits, sandbox)


@contextmanager
def prepared(bot: Bot, limits: Limits, sandbox: Sandbox | None) -> Iterator[Bot]:
    """The same, for a command that cannot do without this bot."""
    with preparing(bot, limits, sandbox) as (ready, fault):
        if fault:
            raise BadInput(f"{bot.name}: {fault.detail}\n{fault.stderr}".strip())
        yield ready
