"""Lines to messages and back, on both wires.

Whatever bytes a bot sends, the only outcomes are a message, a stray line, or `LineTooLong`.
Every Python bot imports this, so it leaves `typing` and `json` unimported until they are needed.
"""

from __future__ import annotations

from binascii import a2b_base64, b2a_base64

import msgpack

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    Message = Mapping[str, object]  # any of those in game/view.py, or one of a later release
    Reply = dict[str, object]  # from a bot, so it may hold anything

MAX_LINE = 1024 * 1024
_SHORT = 200  # bytes of msgpack that cannot make the decoder allocate much

_UNREADABLE = (ValueError, OverflowError, RecursionError, msgpack.UnpackException)

_BOM = b"\xef\xbb\xbf"  # with which some runtimes open a UTF-8 stream
# A key that was packed as `bin` is wrong, but its bot is now waiting, and should be told at once.
_KEYS = frozenset(["id", "type", "move", b"id", b"type", b"move"])
_NEWLINE = ord("\n")
_pack = msgpack.Packer().pack
_unpack = msgpack.unpackb


class LineTooLong(Exception):
    """A bot sent a line of more than `MAX_LINE` bytes."""


def _encode_msgpack(message: Message) -> bytes:
    return b2a_base64(_pack(message))


def _decode_msgpack(line: bytes) -> Any:
    packed = a2b_base64(line.removeprefix(_BOM).rstrip(), strict_mode=True)
    if len(packed) > _SHORT:
        # Nested headers can promise, and so allocate, thousands of times the line's size.
        # Skipping allocates nothing and fails unless every promised item is there.
        probe = msgpack.Unpacker()
        probe.feed(packed)
        probe.skip()
    return msgpack.unpackb(packed)


def _trust_msgpack(line: bytes) -> Any:
    return msgpack.unpackb(a2b_base64(line))


def _encode_json(message: Message) -> bytes:
    import json

    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


def _decode_json(line: bytes) -> Any:
    import json

    return json.loads(line.decode("utf-8-sig"))


ENCODERS = {"msgpack": _encode_msgpack, "json": _encode_json}
_DECODERS = {"msgpack": _decode_msgpack, "json": _decode_json}
# For a bot reading the referee's lines, which need none of the guards.
TRUSTING_DECODERS = {"msgpack": _trust_msgpack, "json": _decode_json}


def decode(wire: str, line: bytes) -> Any:
    """The value on a line, or None if there is none."""
    try:
        return _DECODERS[wire](line)
    except _UNREADABLE:
        return None


def is_message(value: Any) -> bool:
    return type(value) is dict and not _KEYS.isdisjoint(value)


def answers(reply: Reply, turn: Message) -> bool:
    """Whether a message is the reply that a turn awaits, be its move legal or not."""
    number = reply.get("id")
    return type(number) is int and number == turn["id"] and "move" in reply  # True == 1


class Reader:
    """Finds a bot's messages in its output, and hands every other line to `on_stray`."""

    def __init__(self, wire: str, on_stray: Callable[[bytes], None]) -> None:
        self.unfinished = b""  # the start of a line
        self.lines: list[bytes] = []  # whole but unread, the oldest last
        self._wire = wire
        self._on_stray = on_stray
        self._quick = False

    def read(self, output: bytes = b"") -> Reply | None:
        """The next message, if there is one yet. Give more output only once `lines` is empty."""
        if output:
            # Nearly every output is one short reply, which is worth a path of its own.
            if self._quick and output[-1] == _NEWLINE and len(output) < _SHORT:
                try:
                    reply: Reply = _unpack(a2b_base64(output[:-1], strict_mode=True))
                    if type(reply) is dict and "id" in reply:
                        return reply
                except _UNREADABLE:
                    pass
            self.lines = (self.unfinished + output).split(b"\n")
            self.unfinished = self.lines.pop()
            self.lines.reverse()
            self._quick = self._wire == "msgpack" and not self.unfinished
        while self.lines:
            line = self.lines.pop()
            if len(line) > MAX_LINE:
                raise LineTooLong
            message: Reply = decode(self._wire, line)
            if is_message(message):
                return message
            self._on_stray(line)
        if len(self.unfinished) > MAX_LINE:
            raise LineTooLong
        return None
