"""Accepts the site's connections, and has Hypercorn speak HTTP on each.

Hypercorn's own loop lets one connection's error end them all, and accepts until no file can be
opened. Here an error ends only its own connection. When there are too many, the one that has kept
the site waiting longest makes way, unless an entrant's upload is arriving on it.
"""

import socket
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import trio
from hypercorn.config import Config
from hypercorn.trio.tcp_server import TCPServer
from hypercorn.trio.worker_context import WorkerContext
from hypercorn.typing import ConnectionState
from hypercorn.utils import wrap_app
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_FILES = 4096
_SPARE_FILES = 256  # for the databases, which each thread opens for itself
_FILES_A_CONNECTION = 2  # its socket, and the file that holds a large upload as it arrives
_BACKLOG = 4096
_RETRY_SECONDS = 0.02
# A request has this many of a full site's waits in which to arrive. They are counted in place of
# seconds, because a busy site may itself take seconds to read what has come.
_GRACE_WAITS = 50
_UNREAD_SECONDS = 10  # a sender can make its own bytes wait, so it is allowed no more than this


class Connection:
    """The stream that Hypercorn is given. It knows when its bytes came, and who waits for whom."""

    def __init__(self, accepted: socket.socket, at: float) -> None:
        self._stream = trio.SocketStream(trio.socket.from_stdlib_socket(accepted))
        self.socket = self._stream.socket
        self.scope = trio.CancelScope()
        self.since = 0  # how often the site had waited when this was accepted, or last answered
        self.claims = 0  # with none, it may be cut to make room
        self._read_at = self._waited_until = at

    @property
    def arrived(self) -> float:
        """When the latest bytes came. The time that they then lay unread is not the sender's."""
        return max(self._waited_until, self._read_at - _UNREAD_SECONDS)

    def needed(self) -> AbstractContextManager[None]:
        """The site is working on it, or wants it kept."""
        return self._claiming(1)

    def waiting(self) -> AbstractContextManager[None]:
        """Undoes one `needed`, while the site waits for the other end."""
        return self._claiming(-1)

    def cut(self) -> None:
        self.scope.cancel()
        self.socket.close()  # since Hypercorn shields what it sends from being cancelled

    async def receive_some(self, most: int) -> bytes:
        was_there = self.socket.fileno() >= 0 and self.socket.is_readable()
        if received := await self._stream.receive_some(most):
            self._read_at = time.time()
            if not was_there:
                self._waited_until = self._read_at
        return received

    async def send_all(self, data: bytes) -> None:
        await self._stream.send_all(data)
        # Or a sender could date its next request back, by being slow to read this answer.
        self._waited_until = time.time()

    async def send_eof(self) -> None:
        await self._stream.send_eof()

    async def aclose(self) -> None:
        await self._stream.aclose()

    @contextmanager
    def _claiming(self, more: int) -> Iterator[None]:
        self.claims += more
        try:
            yield
        finally:
            self.claims -= more


def connection_of(request: Request) -> Connection:
    connection: Connection = request.state.connection
    return connection


def room_for_connections() -> int:
    """How many may be open. It raises our limit on open files, which is often only 1,024."""
    files = _FILES
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        files = min(files, hard) if hard >= 0 else files
        if 0 <= soft < files:
            resource.setrlimit(resource.RLIMIT_NOFILE, (files, hard))
    return max(files - _SPARE_FILES, files // 2) // _FILES_A_CONNECTION


class Connections:
    def __init__(self, app: ASGIApp, most: int) -> None:
        self._app, self._most = app, most
        self._open: set[Connection] = set()
        self._waits = 0  # for room
        self._config = Config()  # which keeps no log of requests, and so none of tokens
        self._config.loglevel, self._config.include_server_header = "ERROR", False

    async def serve(self, listener: socket.socket) -> None:
        listener.setblocking(False)
        listener.listen(_BACKLOG)
        async with trio.open_nursery() as tasks:
            try:
                while True:
                    await trio.lowlevel.wait_readable(listener)
                    await self._accept_all(listener, tasks)
            finally:
                for connection in self._open:
                    connection.cut()

    async def _accept_all(self, listener: socket.socket, tasks: trio.Nursery) -> None:
        """All in one step, since a busy loop would take long over a crowd, one at a time."""
        began = time.time()
        while True:
            try:
                accepted, _ = listener.accept()
            except BlockingIOError:
                return
            except OSError:  # it was given up, or the machine is short of files for now
                await trio.sleep(_RETRY_SECONDS)
                continue
            while len(self._open) >= self._most and not self._cut_one():
                await trio.sleep(_RETRY_SECONDS)
                self._waits += 1
            self._open.add(connection := Connection(accepted, began))
            connection.since = self._waits
            tasks.start_soon(self._speak, connection)

    def _cut_one(self) -> bool:
        due = self._waits - _GRACE_WAITS
        idle = [one for one in self._open if one.claims <= 0 and one.since < due]
        if idle:
            self._open.remove(oldest := min(idle, key=lambda one: one.since))
            oldest.cut()
        return bool(idle)

    async def _speak(self, connection: Connection) -> None:
        stream: Any = connection
        app: Any = self._respond
        state = ConnectionState({"connection": connection})
        http = TCPServer(wrap_app(app, 0, "asgi"), self._config, WorkerContext(None), state, stream)
        try:
            with connection.scope:
                await http.run()
        except* Exception:
            pass  # It comes from what was sent, and may quote it. Hypercorn prints our own bugs.
        connection.cut()
        self._open.discard(connection)

    async def _respond(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection: Connection = scope["state"]["connection"]

        async def listen() -> Message:
            with connection.waiting():
                return await receive()

        async def reply(message: Message) -> None:
            connection.since = self._waits
            with connection.waiting():
                await send(message)

        with connection.needed():
            await self._app(scope, listen, reply)
