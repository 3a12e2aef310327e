"""Runs a bot's build command."""

import shutil
import tempfile
from contextlib import nullcontext
from pathlib import Path

import trio

from referee.errors import BadInput, CannotContinue
from referee.host import samples
from referee.host.child import CannotRun, Child, describe_exit, drain
from referee.host.fault import Fault
from referee.host.launch import launch, why_not_run_confined
from referee.host.limits import Limits
from referee.host.log import Log
from referee.host.manifest import Bot
from referee.host.sandbox import Sandbox

LEAST_MEMORY_MB = 4096  # compilers need more than bots do


async def build(bot: Bot, limits: Limits, sandbox: Sandbox | None) -> Fault | None:
    if not bot.build:
        return None
    home = samples.home_of(bot)
    if bot.kind != "sample":
        with sandbox.lending(home) if sandbox else nullcontext():
            return await _run(bot, home, limits, sandbox)
    if home.exists():
        return None
    # A sample is our own code and must fetch its library, so its build is not confined.
    # It is built aside and then renamed, so that two runs at once never see half a build.
    try:
        home.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home.parent) as aside:
            copy = Path(aside, bot.path)
            shutil.copytree(samples.FOLDER / bot.path, copy, copy_function=shutil.copyfile)
            copy.chmod(0o755)
            fault = await _run(bot, copy, limits, None)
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


async def require_built(bot: Bot, limits: Limits, sandbox: Sandbox | None) -> None:
    """For a command that cannot do without this bot."""
    if fault := await build(bot, limits, sandbox):
        raise BadInput(f"{bot.name}: {fault.detail}\n{fault.stderr}".strip())


async def _run(bot: Bot, home: Path, limits: Limits, sandbox: Sandbox | None) -> Fault | None:
    how = launch(bot.build, home, limits, sandbox, building=True)
    try:
        child = await Child.start(how)
    except CannotRun as error:
        return Fault("build", f"build failed: {error}")
    output = Log()
    memory_mb = max(limits.memory_mb, LEAST_MEMORY_MB)
    problem = f"took more than {limits.build_ms} ms"
    try:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(drain, child.stdout, output.add)
            nursery.start_soon(drain, child.stderr, output.add)
            await child.stdin.aclose()
            with trio.move_on_after(limits.build_ms / 1000):
                while (status := child.status) is None:
                    if child.family.holds_more_than(memory_mb * 1024 * 1024):
                        problem = f"held more than {memory_mb} MB of memory"
                        break
                    await trio.sleep(0.02)
            await child.stop()
            nursery.cancel_scope.relative_deadline = 1
    finally:
        await child.stop()
        await child.close()
    if status == 0:
        return None
    if advice := why_not_run_confined(how, output.tail()):
        return Fault("build", f"build failed: {advice}")
    if status is not None:
        problem = describe_exit(status, confined=how.confined)
    return Fault("build", f"build failed: {bot.build[0]} {problem}", stderr=output.tail())
