"""One game, seen from both ends of its socket. Each message is a line of JSON."""

import socket
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from math import inf
from typing import Any, Literal

import msgspec
import trio
from msgspec import Struct

from referee.tools.game_state import GameState

IDLE_MINUTES = 15
_QUICK_SECONDS = 1  # after which slow bots give up their turn at the cores, and go on
_LOST = "This game was cut short by trouble on the server. It counts for nothing, so start another."

Turn = Callable[[], AbstractAsyncContextManager[object]]


class Update(Struct, tag=True):
    """The person is to move, or the series is over."""

    news: dict[str, Any]


class NotBegun(Struct, tag=True):
    """The game cannot begin, for a reason that the person can mend."""

    text: str


class SocketLine:
    """The end at which the game is played."""

    def __init__(self, end: socket.socket) -> None:
        self._end, self._lines = end, end.makefile("rb")

    def send(self, update: dict[str, Any]) -> None:
        self.tell(Update(update))

    def tell(self, message: Update | NotBegun) -> None:
        with suppress(ConnectionError):  # the person has left, which `recv` will show
            self._end.sendall(msgspec.json.encode(message) + b"\n")

    def recv(self, kind: Any = str) -> Any:
        with suppress(ConnectionError):
            if (line := self._lines.readline()).endswith(b"\n"):
                return msgspec.json.decode(line, type=kind)
        raise EOFError


class LiveGame:
    """The web process's end. Only `follow` uses the socket, so a request may be cut off safely."""

    def __init__(self, number: str, idle_minutes: float = IDLE_MINUTES) -> None:
        self._idle_minutes = idle_minutes
        self.state = GameState(number)
        self.refusal = ""
        self.ended_for = ""  # the reason that was given, if it was left
        self.begun = False
        self.changed_at = trio.current_time()
        self._to_send, self._unsent = trio.open_memory_channel[object](inf)
        self._settled, self._following = trio.Event(), trio.CancelScope()

    def send(self, message: object) -> None:
        """For a message that the other end will answer."""
        self._following.deadline, self.changed_at = inf, trio.current_time()
        if self._settled.is_set():
            self._settled = trio.Event()
        self._to_send.send_nowait(message)

    async def settled(self) -> None:
        """Waits until the person is to move, or the game is over."""
        await self._settled.wait()

    async def answer(self, body: dict[str, Any]) -> dict[str, Any]:
        """A move or a goodbye. Raises `BadInput`, and changes nothing, if it is neither."""
        if body.get("leave") is True:
            self.end("left")
        else:
            self.send(self.state.accept(body))
            await self.settled()
        return self.state.step()

    def end(self, kind: Literal["left", "idle", "failed"], text: str = "") -> None:
        if not self.state.over:
            self.state.end(kind, text)
            self.ended_for = text if kind == "left" else ""
            self.changed_at = trio.current_time()
        self._following.cancel()
        self._settled.set()

    async def follow(self, stream: trio.abc.Stream, turn: Turn = nullcontext) -> None:
        """Until the game is over. The bots are set to work only within a `turn`."""
        try:
            with self._following:
                async with stream, trio.open_nursery() as tasks:
                    tasks.start_soon(self._speak, stream, turn)
                    await self._listen(stream)
                    tasks.cancel_scope.cancel()
            if self._following.cancelled_caught:
                self.end("idle", f"This game ended after {self._idle_minutes} idle minutes.")
        finally:
            self.end("failed", _LOST)

    async def _speak(self, stream: trio.abc.Stream, turn: Turn) -> None:
        with suppress(trio.BrokenResourceError):  # which `_listen` will find too
            while True:
                message, settled = await self._unsent.receive(), self._settled
                async with turn():
                    await stream.send_all(msgspec.json.encode(message) + b"\n")
                    del message  # the first may hold a large file
                    with trio.move_on_after(_QUICK_SECONDS):
                        await settled.wait()

    async def _listen(self, stream: trio.abc.Stream) -> None:
        begun = b""
        with suppress(trio.BrokenResourceError):
            async for more in stream:
                *lines, begun = (begun + more).split(b"\n")
                for line in lines:
                    message = msgspec.json.decode(line, type=Update | NotBegun)
                    if isinstance(message, NotBegun):
                        self.refusal = message.text
                        return
                    self.state.add(message.news)
                    self.begun, self.changed_at = True, trio.current_time()
                    self._following.deadline = self.changed_at + self._idle_minutes * 60
                    self._settled.set()
                    if self.state.over:
                        return
