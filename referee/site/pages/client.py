"""The server's end of the page process. It keeps the front page at hand for its readers."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

import trio
from msgspec import msgpack

from referee.errors import BadInput, CannotContinue
from referee.site.pages.messages import (
    HEADER_BYTES,
    PageFailure,
    PageReply,
    PageRequest,
    PageStatus,
    Refresh,
    framed,
    reply_type,
)
from referee.site.pages.snapshot import Front
from referee.site.supervisor import ChildPipes, Supervisor
from referee.site.terms import Terms

R = TypeVar("R")
_PAGE_SECONDS = 60
_SNAPSHOT_SECONDS = 600
_QUIET_SECONDS = 30  # with no word from the process for this long, its pages count as stale
_MESSAGES = msgpack.Decoder(PageReply | PageFailure | PageStatus)


@dataclass
class _Pending:
    request: bytes
    reply: PageReply | PageFailure | None = None
    over: trio.Event = field(default_factory=trio.Event)


class PageClient:
    front: Front  # from the latest snapshot, once `run` has started

    def __init__(self, supervisor: Supervisor, terms: Terms | None) -> None:
        self._supervisor, self._terms = supervisor, terms
        self.health = supervisor.health
        self.problem = ""  # why the pages are out of date, if they are. It may name files
        self._submit, self._queue = trio.open_memory_channel[_Pending](0)
        self._asked: _Pending | None = None
        self._started = trio.Event()
        self._current_at = time.monotonic()

    def stale_seconds(self) -> int:
        """How long ago the pages were last known to be current, or 0 if they still are."""
        age = time.monotonic() - self._current_at
        return max(1, round(age)) if self.problem or age > _QUIET_SECONDS else 0

    async def run(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        """For `nursery.start`, which returns once there is a front page."""
        async with trio.open_nursery() as tasks:
            tasks.start_soon(lambda: self._supervisor.keep_running("pages", talk=self._talk))
            await self._started.wait()
            if not hasattr(self, "front"):
                raise BadInput(self.problem)
            task_status.started()

    async def make(self, request: PageRequest[R]) -> R:
        pending = _Pending(framed(request))
        with trio.move_on_after(_PAGE_SECONDS):
            await self._submit.send(pending)
            await pending.over.wait()
        if pending.reply is None:
            raise CannotContinue("the process that makes pages did not answer")
        if isinstance(pending.reply, PageFailure):
            raise CannotContinue(pending.reply.reason)
        made: R = msgpack.decode(pending.reply.value, type=reply_type(type(request)))
        return made

    async def refresh(self) -> None:
        """Brings a freeze or a change of status onto the pages. A failure leaves them stale."""
        with suppress(CannotContinue):
            await self.make(Refresh())

    async def _talk(self, child: ChildPipes) -> None:
        try:
            with trio.fail_after(_SNAPSHOT_SECONDS) as silence:
                await child.stdin.send_all(framed(self._terms))
                self._take(await _receive(child))  # no request is sent before the first status
                async with trio.open_nursery() as tasks:
                    tasks.start_soon(self._send_requests, child)
                    while True:
                        self._take(message := await _receive(child))
                        if isinstance(message, PageStatus):
                            silence.relative_deadline = _SNAPSHOT_SECONDS
        finally:
            self.problem = "the process that makes pages ended"
            self._started.set()

    async def _send_requests(self, child: ChildPipes) -> None:
        async for pending in self._queue:
            self._asked = pending
            try:
                with trio.fail_after(_PAGE_SECONDS):
                    await child.stdin.send_all(pending.request)
                    await pending.over.wait()
            finally:
                pending.over.set()

    def _take(self, message: PageReply | PageFailure | PageStatus) -> None:
        if isinstance(message, PageStatus):
            if message.front:
                self.front = message.front
            if self._started.is_set():
                said = message.problem and f"the standings are out of date: {message.problem}"
                self.health.report("pages", said)
            self.problem = message.problem
            if not self.problem:
                self._current_at = time.monotonic()
            self._started.set()
        elif self._asked:
            self._asked.reply = message
            self._asked.over.set()


async def _receive(child: ChildPipes) -> PageReply | PageFailure | PageStatus:
    size = int.from_bytes(await _read(child, HEADER_BYTES))
    message: PageReply | PageFailure | PageStatus = _MESSAGES.decode(await _read(child, size))
    return message


async def _read(child: ChildPipes, size: int) -> bytearray:
    data = bytearray()
    while len(data) < size:
        if not (more := await child.stdout.receive_some(size - len(data))):
            raise EOFError
        data += more
    return data
