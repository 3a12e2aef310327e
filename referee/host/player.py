"""A bot in its seat for one match: started, asked, timed, and stopped at any fault."""

from __future__ import annotations

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from time import perf_counter
from typing import TYPE_CHECKING

import trio

from referee.game.faults import Fault
from referee.game.view import Params, with_params
from referee.host.clock import FRESH, INSTANT, CpuMeter, Stopwatch, look_interval
from referee.host.diagnosis import (
    brief,
    choked_on_msgpack,
    drained_bank,
    excerpt,
    how_to_allow_more,
    not_ready,
    refused_in_sandbox,
    summary,
    too_big,
    too_long,
    why_unheard,
    wrong_reply,
    wrong_wire,
)
from referee.host.launch import Launch, Program, launch, why_it_ended
from referee.host.limits import Limits
from referee.host.link import Link
from referee.host.log import Log
from referee.host.process import CannotRun, Process, Transport, describe_exit
from referee.host.sandbox import Sandbox
from referee.host.slips import likely_slip
from referee.protocol import LineTooLong, answers

if TYPE_CHECKING:
    from referee.game.view import Bye, Hello, Turn
    from referee.protocol import Message, Reply

EXIT_SECONDS = 0.2
_PATROL_SECONDS = 0.05  # between samples
_WATCH_SECONDS = 0.001  # likewise, of a bot whose children end and leave no trace
_RESTING_SECONDS = 0.5  # likewise, while every bot rests
_RESTLESS_SECONDS = 0.25  # of CPU time, which is more than any bot takes to come to a stop
# A shell that becomes the command after it, once it has been sent a line.
_HELD = ["/bin/sh", "-c", 'read -r _ && exec "$@"', "sh"]


class Player(trio.abc.AsyncResource):
    """`connect` starts its program, afresh each time, and `now` reads the wall clock."""

    _link: Link
    _meter: CpuMeter

    def __init__(
        self,
        connect: Callable[[], Awaitable[Transport]],
        wire: str,
        limits: Limits,
        nursery: trio.Nursery,
        now: Callable[[], float] = perf_counter,
    ) -> None:
        self.running = False
        self.log = Log()
        self.offers_reuse = False
        self.may_be_kept = False  # set this to have a bot that offers it parked, not ended
        self.parked: Transport | None = None  # to wake, and again once the match is over
        self.params: Params = ()
        self.starts = 0  # of a fresh process
        self.bank_left_ms = limits.bank_ms
        self.banks: list[tuple[int, int]] = []  # (turns so far, new bank), at each change
        self.decisions = 0
        self.seconds = 0.0  # used by all its decisions
        self.slowest = 0.0
        self.charged = 0.0  # seconds, for its starts and for each turn that was not instant
        self.resting = False
        self.woken = trio.Event()  # is set when its latest rest ends
        self._connect, self._wire, self._limits = connect, wire, limits
        self._nursery, self._now = nursery, now
        self._move_time = limits.move_ms / 1000
        self._bank = limits.bank_ms / 1000
        self._overtime = 0.0  # taken from the bank by moves that it made
        self._killed_for: Fault | None = None
        self._used_awake = 0.0  # on its meter as it went to rest
        self._next_pause = 0.0
        self._failed = 0  # turns that ended in a fault
        self._used = 0.0  # by the latest wait

    async def start(self, hello: Hello) -> Fault | None:
        hello = with_params(hello, self.params)
        if process := self.parked:
            self.parked, may_be_kept = None, self.may_be_kept
            process.tree.suspend(False)
            if not await self._greet(process, hello):
                return None
            # Whatever befell it between matches is no fault in this one.
            self.log, self.may_be_kept = Log(), may_be_kept
        try:
            process = await self._connect()
        except CannotRun as error:
            self.may_be_kept = False
            return Fault("start", str(error))
        self.starts += 1
        return await self._greet(process, hello)

    async def _greet(self, process: Transport, hello: Hello) -> Fault | None:
        self._link = Link(process, self._wire, self.log, self._nursery)
        self._meter = CpuMeter(process.tree, self._now)
        self.running, self._killed_for = True, None
        try:
            reply = self._link.exchange(hello, 0)
            outcome = await self._wait(reply, self._limits.start_ms / 1000, starting=True)
        except LineTooLong:
            outcome = too_long()
        timed_out = isinstance(outcome, Fault) and outcome.kind == "timeout"
        if isinstance(outcome, Fault):
            if timed_out:
                outcome.detail = f"no ready within {self._limits.start_ms} ms"
            elif outcome.kind == "crash":
                outcome.detail += " before it was ready"
            if outcome.kind in ("timeout", "crash"):
                outcome.kind = "start"
        elif outcome.get("type") != "ready":
            outcome = not_ready(outcome)
        elif fault := self._check_memory():
            outcome = fault
        else:
            self.offers_reuse = outcome.get("reuse") is True
            return None
        ended_well = process.status == 0 and not timed_out
        fault = await self._stop_for(outcome, hello)
        if fault.exit and self._wire == "msgpack" and choked_on_msgpack(fault.stderr):
            # The reason for a refusal quotes the detail, and leaves out advice after a crash.
            fault.detail += f". {wrong_wire(self._wire).removesuffix('.')}"
        if fault.kind == "start" and (
            slip := likely_slip(process.launch, fault.stderr, ended_well=ended_well)
        ):
            return Fault("start", slip.advice, stderr=fault.stderr, line=slip.line)
        advice = why_it_ended(process.launch, fault.stderr)
        return Fault("start", advice, stderr=fault.stderr) if advice and fault.exit else fault

    async def choose(self, turn: Turn) -> str | Fault:
        meter = self._meter
        asked = self._now()
        if asked - meter.read_at > FRESH:
            if asked > self._next_pause:
                # Bots that always answer at once would starve the tasks that watch logs and memory.
                await trio.lowlevel.checkpoint()
                self._next_pause = asked + _PATROL_SECONDS
            meter.read()
            asked = meter.read_at
        try:
            reply = self._link.exchange(turn)
            now = self._now()
            used = now - asked
            if reply is None or used > INSTANT or meter.used > self._move_time:
                outcome = await self._wait(reply, self._move_time + self._bank)
                if isinstance(outcome, Fault):
                    return await self._fail(outcome, turn, self._used)
                reply, used = outcome, self._used
            else:
                meter.used, meter.replied_at = 0.0, now
        except LineTooLong:
            return await self._fail(too_long(), turn, INSTANT)

        move = reply.get("move")
        if type(move) is not str or move not in turn["legal"] or not answers(reply, turn):
            return await self._fail(wrong_reply(reply, turn), turn, used)
        self.decisions += 1
        self.seconds += used
        if used > self.slowest:
            self.slowest = used
        if used > self._move_time:
            self._overtime += used - self._move_time
            self._spend(used)
        return move

    def rest(self) -> None:
        """Suspends all its processes, between turns, until `wake`. The wait costs it nothing."""
        self.resting, self.woken = True, trio.Event()
        if self.running:
            self._link.process.tree.suspend()
            self._meter.read()
            self._used_awake = self._meter.used

    def wake(self) -> None:
        self.resting = False
        self.woken.set()
        if self.running:
            self._link.process.tree.suspend(False)

    def tell(self, message: Message) -> None:
        """Sends a message that wants no reply."""
        self._link.send(message)

    async def leave(self, bye: Bye | None, *, hang_up: bool = True) -> bool:
        """Says goodbye and closes its stdin. Returns whether it then exited in time by itself."""
        if not self.running:
            return False
        if bye and self._worth_keeping():
            if await self._link.park({**bye, "reuse": True}, EXIT_SECONDS):
                self.running, self.parked = False, self._link.process
                return False
            bye = None
        async with trio.open_nursery() as nursery:
            if hang_up:
                nursery.start_soon(self._link.hang_up, bye)
            elif bye:
                self.tell(bye)
            exited = await self._exits()
            nursery.cancel_scope.cancel()
        await self.aclose()
        return exited

    async def aclose(self) -> None:
        if self.running:
            self.running = False
            await self._link.aclose()
        if parked := self.release():
            await parked.aclose()

    def release(self) -> Transport | None:
        """Hands over its parked process, which it then no longer closes."""
        parked, self.parked = self.parked, None
        return parked

    @property
    def stray(self) -> bytes:
        """The latest line on its stdout that was no message."""
        return self._link.stray if hasattr(self, "_link") else b""

    def catch_up(self) -> None:
        """Brings its log up to this moment."""
        if self.running:
            self._link.read_stderr()

    def inspect(self) -> None:
        """For between turns. A child that nobody waits for may leave no trace of its CPU time."""
        if self.running:
            self._meter.read()
            # A program can have a timer send it the signal that ends a suspension.
            if self.resting and self._meter.used - self._used_awake > _RESTLESS_SECONDS:
                self._killed_for = Fault("timeout", "went on running while it was suspended")
            self._check_memory()

    def needs_watching(self) -> bool:
        return self.running and self._link.process.tree.needs_watching()

    def _worth_keeping(self) -> bool:
        if not (self.may_be_kept and self.offers_reuse) or self._killed_for:
            return False
        # What one match left in it must not cost the next a fault.
        half = self._limits.memory_mb * 1024 * 512
        self.may_be_kept = not self._link.process.tree.holds_more_than(half)
        return self.may_be_kept

    def _check_memory(self) -> Fault | None:
        """Kills a bot that holds too much. The fault is charged when it is next asked."""
        limit = self._limits.memory_mb * 1024 * 1024
        tree = self._link.process.tree
        if not self._killed_for and tree.holds_more_than(limit):
            self._killed_for = too_big(
                self._limits.memory_mb, tree.programs(), confined=tree.confined
            )
        if self._killed_for:
            tree.strike()
        return self._killed_for

    async def _wait(
        self, reply: Reply | None, allowance: float, *, starting: bool = False
    ) -> Reply | Fault:
        """Waits on the fair clock, unless the reply is already here."""
        link = self._link
        link.stray = link.stray if reply else b""
        watch = Stopwatch(self._meter, allowance, look_interval(self._move_time))
        gone = expired = False
        try:
            while reply is None and not gone and not expired:
                reply = await link.listen(watch.next_look())
                watch.look(answered=reply is not None)
                if reply is None and link.polls and (reply := await link.last_look()) is None:
                    watch.still_silent()
                if reply is None:
                    gone = link.silenced or link.deaf or link.process.status is not None
                    expired = watch.expired
                    if gone or expired:
                        reply = await link.last_look()
        except LineTooLong:
            return too_long()
        finally:
            self._used, cpu = watch.used, watch.cpu
            self.charged += watch.used
            self._meter.used = 0.0
        if self._killed_for:
            return self._killed_for
        if reply is None and gone:
            return await self._crash()
        if reply is None or self._used > allowance + INSTANT:
            return await self._timeout(reply, allowance, cpu, max(0.0, watch.wall), starting)
        return reply

    async def _timeout(
        self, reply: Reply | None, allowance: float, cpu: float, wall: float, starting: bool
    ) -> Fault:
        link, limits = self._link, self._limits
        idle = cpu < min(allowance, wall) / 2
        if not starting and self._overtime > self._bank and not link.reader.unfinished:
            advice = drained_bank(limits.move_ms)
        elif reply is not None:
            advice = "It replied, but had used too much time, in or out of its turn."
        else:
            advice = why_unheard(self._wire, link.stray, link.reader.unfinished, idle)
        advice += " " + how_to_allow_more(starting=starting)
        fault = Fault("timeout", "no reply within the move time and the bank", cause=advice)
        fault.got = "" if reply is None else brief(reply)
        allowed = f"{limits.move_ms:,} ms for the move and {self.bank_left_ms:,} ms in the bank"
        fault.add_times(cpu, wall, f"{limits.start_ms:,} ms to start" if starting else allowed)
        # One that idles as it starts is waiting for input, and a traceback would hide the reason.
        if reply is None and not (starting and idle) and link.process.tree.interrupt_python():
            await self._exits()
        return fault

    async def _exits(self) -> bool:
        watch = Stopwatch(CpuMeter(self._link.process.tree, self._now), EXIT_SECONDS)
        while not watch.expired:
            with trio.move_on_after(watch.next_look()):
                while self._link.process.status is None:
                    await trio.sleep(0.001)
            if self._link.process.status is not None:
                return True
            watch.look()
        return False

    async def _crash(self) -> Fault:
        await self._exits()
        link, status = self._link, self._link.process.status
        if status is None:
            return Fault("crash", "closed its pipes", cause="Keep stdin and stdout open until bye.")
        ending = describe_exit(status, confined=link.process.launch.confined)
        cause = "" if status else "It must keep reading messages until bye or the end of its input."
        if link.stray and not status:
            cause = why_unheard(self._wire, link.stray, b"", True)
        return Fault("crash", ending, exit=ending, cause=cause)

    def _spend(self, used: float) -> None:
        if used > self._move_time:
            self._bank = max(0.0, self._bank - (used - self._move_time))
            if (left := int(self._bank * 1000)) != self.bank_left_ms:
                self.bank_left_ms = left
                self.banks.append((self.decisions + self._failed, left))

    async def _fail(self, fault: Fault, turn: Turn, used: float) -> Fault:
        self._failed += 1
        self._used = used
        self._spend(used)
        fault.legal = turn["legal"].copy()
        return await self._stop_for(fault, turn)

    async def _stop_for(self, fault: Fault, asked: Message) -> Fault:
        self.may_be_kept = False
        await self.aclose()
        link = self._link
        fault.asked = summary(asked)
        fault.got = fault.got or excerpt(link.reader.unfinished or link.stray)
        fault.used_ms = round(self._used * 1000, 1)
        fault.stderr = link.stderr.tail()
        if fault.exit and not fault.cause and link.process.launch.confined:
            fault.cause = refused_in_sandbox(fault.stderr)
        if fault.exit and not fault.cause:
            fault.cause = "The end of its stderr should say why." if fault.stderr else ""
        return fault


async def _start_counted(how: Launch) -> Process:
    """It is held until the count has begun, since a child that it had by then would be missed."""
    process = await Process.start(how._replace(argv=[*_HELD, *how.argv]))
    process.tree.count_descendants()
    with trio.CancelScope(shield=True), suppress(trio.BrokenResourceError):
        await process.stdin.send_all(b"\n")
    return process


@asynccontextmanager
async def hosting(
    limits: Limits, sandbox: Sandbox | None
) -> AsyncIterator[Callable[[Program, str], Player]]:
    """Gives a function that seats a program on a wire. None of its processes outlives the block."""
    players: list[Player] = []

    def seat(program: Program, wire: str) -> Player:
        async def connect() -> Transport:
            how = launch(program, limits, sandbox)
            return await (_start_counted(how) if how.confined else Process.start(how))

        players.append(Player(connect, wire, limits, nursery))
        players[-1].params = program.params
        seated.push_async_exit(players[-1])
        return players[-1]

    async def patrol() -> None:
        while True:
            usual = max(_PATROL_SECONDS, look_interval(limits.move_ms / 1000))
            wary = sandbox and any(player.needs_watching() for player in players)
            if players and all(player.resting for player in players):
                with trio.move_on_after(_RESTING_SECONDS):
                    await players[0].woken.wait()
            else:
                await trio.sleep(_WATCH_SECONDS if wary else usual)
            for player in players:
                player.inspect()

    async with trio.open_nursery() as nursery:
        nursery.start_soon(patrol)
        async with AsyncExitStack() as seated:
            yield seat
        nursery.cancel_scope.cancel()
