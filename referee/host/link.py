"""Messages to and from one running bot. Nothing here blocks for more than a millisecond."""

from __future__ import annotations

import os
import select
import sys
from binascii import b2a_base64
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec
import trio

from referee.host.log import Log
from referee.host.process import Transport, drain
from referee.protocol import ENCODERS, LineTooLong, Reader

if TYPE_CHECKING:
    from referee.protocol import Message, Reply

_LAST_WORDS_SECONDS = 0.25
_READING_SECONDS = 0.02  # allowed for a bot to read a message, where we cannot see that it has
_SIP = 2048  # bytes to decode between looks at the clock; each tiny line costs microseconds
_pack = msgspec.msgpack.Encoder().encode


def _encode_msgpack(message: Message) -> bytes:
    """The same bytes as the protocol's encoder, sooner. Bots are spared importing msgspec."""
    return b2a_base64(_pack(message))


class Link(trio.abc.AsyncResource):
    def __init__(self, process: Transport, wire: str, log: Log, nursery: trio.Nursery) -> None:
        self.process = process
        self.reader = Reader(wire, self._note_stray)
        self.stderr = Log()  # of this process alone
        self.stray = b""  # the latest line of stdout that was no message
        self.silenced = False  # its stdout has closed
        self._broken = False  # a write to its stdin has failed
        self._encode = _encode_msgpack if wire == "msgpack" else ENCODERS[wire]
        self._log = log
        self._nursery = nursery
        self._unsent: list[bytes] = []
        self._sent = trio.Event()
        self._drained = trio.Event()
        self._poll: select.poll | None = None
        if hasattr(select, "poll") and isinstance(process.stdin, trio.lowlevel.FdStream):
            assert isinstance(process.stdout, trio.lowlevel.FdStream)
            self._stdin, self._stdout = process.stdin.fileno(), process.stdout.fileno()
            self._poll = select.poll()
            self._poll.register(self._stdout, select.POLLIN)
        self._logging = trio.CancelScope()
        nursery.start_soon(self._drain_stderr)

    def exchange(self, message: Message, wait_ms: int = 1) -> Reply | None:
        """Sends a message, and gives the next from the bot if it comes almost at once.

        Most replies do, and for them a turn of trio's scheduler would cost more than all else.
        """
        line = self._encode(message)
        poll = self._poll
        if poll is None or self._unsent:
            self._queue(line)
            return None
        try:
            written = os.write(self._stdin, line)
        except (BlockingIOError, BrokenPipeError):
            written = 0
        if written < len(line):
            self._queue(line[written:])
        elif not self.reader.lines and poll.poll(wait_ms):
            return self.reader.read(os.read(self._stdout, 400))
        return None

    def send(self, message: Message) -> None:
        self._queue(self._encode(message))

    async def listen(self, seconds: float) -> Reply | None:
        """The next message, or None if time runs out or stdout closes."""
        message = self.reader.read()
        with trio.move_on_after(seconds):
            while message is None and not self.silenced:
                output = bytes(await self.process.stdout.receive_some(_SIP))
                self.silenced = not output
                message = self.reader.read(output)
        # If we were held up, time may have run out before the pipe was so much as tried.
        return await self.last_look() if message is None and self._poll else message

    async def last_look(self) -> Reply | None:
        """A punctual reply may be sitting in the pipe because we were the slow ones."""
        if self._poll is None:
            return await self.listen(0.005)
        ready = self._poll.poll(0)
        return self.reader.read(os.read(self._stdout, 16 * _SIP)) if ready else None

    @property
    def polls(self) -> bool:
        """Whether `last_look` takes no time."""
        return self._poll is not None

    @property
    def deaf(self) -> bool:
        """Whether the bot has closed its stdin."""
        if self._poll is None or self._broken:
            return self._broken
        poll = select.poll()
        poll.register(self._stdin, 0)  # an error is reported without being asked for
        return bool(poll.poll(0))

    async def hang_up(self, farewell: Message | None) -> None:
        """Sends a last message and closes the bot's stdin, logging whatever it still prints."""
        self._nursery.start_soon(self._drain_stdout)
        if farewell:
            self.send(farewell)
        await self.close_input()

    async def park(self, farewell: Message, seconds: float) -> bool:
        """Sends a last message, and suspends the bot once it is done with it, leaving it open.

        Returns False if it could not be kept, and must be hung up on.
        """
        process, began = self.process, trio.current_time()
        with suppress(LineTooLong):
            reply = self.exchange(farewell, 0)
            while reply is None and not self.silenced and process.status is None:
                late = (waited := trio.current_time() - began) > seconds
                if self._has_read(waited) and (late or not process.tree.runnable()):
                    process.tree.suspend()
                    if await self._last_words():
                        return True
                    process.tree.suspend(False)
                    break
                if late:
                    break
                reply = await self.listen(0.0005)
        return False

    def _has_read(self, waited: float) -> bool:
        if sys.platform != "linux" or self._poll is None:
            return not self._unsent and waited > _READING_SECONDS
        import fcntl
        import termios

        return not self._unsent and not any(fcntl.ioctl(self._stdin, termios.FIONREAD, bytes(4)))

    async def _last_words(self) -> bool:
        """Logs what a suspended bot has left in its pipes. False if it sent a message."""
        if await self.last_look() or self.reader.unfinished:
            return False
        self._logging.cancel()
        await self._drained.wait()
        self.read_stderr()
        return True

    def read_stderr(self) -> None:
        """Logs what is in the pipe now."""
        if self._poll is not None and isinstance(self.process.stderr, trio.lowlevel.FdStream):
            with suppress(BlockingIOError):
                self._note_stderr(os.read(self.process.stderr.fileno(), 1 << 20))

    async def close_input(self) -> None:
        if self._unsent:
            await self._sent.wait()
        await self.process.stdin.aclose()

    async def aclose(self) -> None:
        """Ends the bot, and collects the last of its stderr."""
        await self.process.stop()
        with trio.move_on_after(_LAST_WORDS_SECONDS, shield=True):
            await self._drained.wait()
        await self.process.aclose()
        self._log.add(self.reader.unfinished)

    def _queue(self, line: bytes) -> None:
        # A bot that stops reading fills the pipe, so the writing is a task of its own.
        if not self._unsent:
            self._sent = trio.Event()
            self._nursery.start_soon(self._flush)
        self._unsent.append(line)

    async def _flush(self) -> None:
        try:
            while self._unsent:
                await self.process.stdin.send_all(self._unsent[0])
                del self._unsent[0]
        except (trio.BrokenResourceError, trio.ClosedResourceError):
            self._broken = True
            self._unsent.clear()
        self._sent.set()

    async def _drain_stderr(self) -> None:
        with self._logging:
            await drain(self.process.stderr, self._note_stderr)
        self._drained.set()

    async def _drain_stdout(self) -> None:
        def sift(output: bytes) -> None:
            while self.reader.read():
                pass
            self.reader.read(output)

        with suppress(LineTooLong):
            await drain(self.process.stdout, sift)

    def _note_stderr(self, output: bytes) -> None:
        self._log.add(output)
        self.stderr.add(output)

    def _note_stray(self, line: bytes) -> None:
        if line.strip():
            self.stray = line
            self._log.add(line + b"\n")
