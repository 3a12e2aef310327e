"""Runs a build command."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import trio

from referee.game.faults import Fault
from referee.host.launch import Program, launch, why_it_ended
from referee.host.limits import Limits
from referee.host.log import Log
from referee.host.process import CannotRun, Process, describe_exit, drain
from referee.host.sandbox import Sandbox
from referee.host.written import WriteLimit

LEAST_MEMORY_MB = 4096  # compilers need more than bots do
_END_BYTES = 1500
_PATIENCE = 10  # times its limit, after which a build is ended however busy the machine is


async def run_build(program: Program, limits: Limits, sandbox: Sandbox | None) -> Fault | None:
    async with _lending(program.files, sandbox.builder(program.home) if sandbox else None):
        return await _run(program, limits, sandbox)


@asynccontextmanager
async def _lending(home: Path, user: int | None) -> AsyncIterator[None]:
    """A build must own its files, for `chmod` and `touch`. Giving them back clears setuid."""
    if user is None or not home.exists():
        yield
        return
    was = home.stat()
    try:
        await trio.run_process(["chown", "-Rhf", str(user), home], check=False)
        yield
    finally:
        with trio.CancelScope(shield=True):
            await trio.run_process(
                ["chown", "-Rhf", f"{was.st_uid}:{was.st_gid}", home], check=False
            )


async def _run(program: Program, limits: Limits, sandbox: Sandbox | None) -> Fault | None:
    how = launch(program, limits, sandbox, building=True)
    writing = WriteLimit(program.files, limits.build_mb) if sandbox else None
    try:
        process = await Process.start(how)
    except CannotRun as error:
        return Fault("build", f"build failed: {error}")
    output = Log()
    memory_mb = max(limits.memory_mb, LEAST_MEMORY_MB)
    problem = f"took more than {limits.build_ms} ms"
    async with process, trio.open_nursery() as nursery:
        nursery.start_soon(drain, process.stdout, output.add)
        nursery.start_soon(drain, process.stderr, output.add)
        await process.stdin.aclose()
        allowed, began, queued = limits.build_ms / 1000, trio.current_time(), 0.0
        with trio.move_on_after(_PATIENCE * allowed):
            while (status := process.status) is None:
                if process.tree.holds_more_than(memory_mb * 1024 * 1024):
                    problem = f"held more than {memory_mb} MB of memory"
                    break
                if writing and (breach := writing.look(process.tree)):
                    problem = breach
                    break
                queued += process.tree.waiting()  # behind others' builds, which is not its doing
                if trio.current_time() - began - queued > allowed:
                    break
                await trio.sleep(0.02)
        await process.stop()
        nursery.cancel_scope.relative_deadline = 1
    if writing and status is not None and (breach := writing.verdict()):
        status, problem = None, breach
    if status == 0:
        return None
    if status is not None:
        if advice := why_it_ended(how, output.tail()):
            return Fault("build", f"build failed: {advice}", stderr=_both_ends(output))
        problem = describe_exit(status, confined=how.confined)
    return Fault("build", f"build failed: {how.program} {problem}", stderr=_both_ends(output))


def _both_ends(output: Log) -> str:
    """A compiler's first error matters most, and a build tool's last line does."""
    if output.size <= 2 * _END_BYTES:
        return output.tail(2 * _END_BYTES)
    start = output.contents()[:_END_BYTES].decode(errors="replace")
    return f"{start}\n[…]\n{output.tail(_END_BYTES)}"
