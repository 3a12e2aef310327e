"""Works out from what a bot sent, or did not send, what its author should change."""

from __future__ import annotations

import json
import re
import reprlib
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from typing import TYPE_CHECKING, Any

import msgpack

from referee.game.faults import Fault
from referee.protocol import ENCODERS, answers, decode, is_message

HOW_TO_INSTALL = (
    ", which takes --install-requirements, or install_requirements = true in the tournament file"
)
if TYPE_CHECKING:
    from referee.game.view import Turn
    from referee.protocol import Message, Reply


# Base64 of hello starts with a letter, so a parser fails at the very start of the line.
_JSON_ERROR = re.compile(
    r"JSONDecodeError: Expecting value: line 1 column 1 |JSON::ParserError"
    r"|Unexpected token .{1,30} (?:in JSON at position 0|is not valid JSON)"
    r"|invalid character '.' looking for beginning of value"
)
_brief = reprlib.Repr()  # plain `repr` raises on a deeply nested value
_brief.maxstring = _brief.maxother = 80
_brief.maxlevel = 3


def brief(value: Any) -> str:
    return _brief.repr(value)[:300]


def excerpt(line: bytes) -> str:
    return line[:200].decode(errors="backslashreplace").rstrip() + ("…" if len(line) > 200 else "")


def summary(message: Message) -> str:
    """A message that we sent, less its longer parts."""
    left_out = ("events", "legal", "rules", "limits", "bank_left_ms")
    return json.dumps({key: value for key, value in message.items() if key not in left_out})


def too_long() -> Fault:
    return Fault("protocol", "sent a line over 1 MiB", cause="End every line with a newline.")


def not_ready(reply: Reply) -> Fault:
    detail, cause = "did not answer hello with ready", 'Answer hello with {"type": "ready"}.'
    return _packed_as_bin(reply) or Fault("protocol", detail, got=brief(reply), cause=cause)


def wrong_reply(reply: Reply, turn: Turn) -> Fault:
    if fault := _packed_as_bin(reply):
        return fault
    got = brief(reply)
    if answers(reply, turn):
        cause = "Send one of the strings in legal, exactly as it is."
        return Fault("illegal", f"{brief(reply['move'])} is not a legal move", got=got, cause=cause)
    if reply.get("type") == "ready" or reply.get("id") == turn["id"] - 1:
        detail, cause = "answered an earlier message", "It answered one message twice."
    elif "move" not in reply:
        detail, cause = "replied with no move", 'Answer a turn with {"id": …, "move": …}.'
    else:
        detail, cause = "replied with the wrong id", "Copy the turn's id, as an integer."
    return Fault("protocol", detail, got=got, cause=cause)


def _packed_as_bin(reply: Reply) -> Fault | None:
    texts = {type(reply.get("type")), type(reply.get("move"))}
    if bytes not in texts and {b"id", b"type", b"move"}.isdisjoint(reply):
        return None
    cause = "Pack every key and every string as msgpack's str."
    return Fault("protocol", "packed a string as bin", got=brief(reply), cause=cause)


def choked_on_msgpack(stderr: str) -> bool:
    """Whether it ended as a JSON parser does when it is given base64."""
    of_a_file = re.search(r", in load$|\.read(?:_text|_bytes|FileSync)?\(", stderr, re.M)
    return bool(_JSON_ERROR.search(stderr)) and not of_a_file


def other_wire(wire: str) -> str:
    return "json" if wire == "msgpack" else "msgpack"


def wrong_wire(wire: str) -> str:
    """For a bot that seems to read the other one."""
    sent, read = ("base64 of msgpack", "JSON") if wire == "msgpack" else ("JSON", "msgpack")
    return (
        f"It seems to read {read}, but was sent {sent}. "
        f'Set wire = "{other_wire(wire)}" in its bot.toml.'
    )


def why_unheard(wire: str, stray: bytes, unfinished: bytes, idle: bool) -> str:
    """The likely reason that no message came, going by what did."""
    other = other_wire(wire)
    for line in (stray, unfinished):
        if _is_utf16(line):
            return "Its stdout is in UTF-16. Set its encoding to UTF-8, or write bytes."
        if is_message(decode(other, line)):
            return (
                f"It sent {'JSON' if other == 'json' else 'msgpack'} on the {wire} wire. "
                f'Set wire = "{other}" in its bot.toml.'
            )
        if _is_raw_msgpack(line):
            return "It sent raw msgpack. Encode each message as base64 and end it with a newline."
    if is_message(decode(wire, unfinished)):
        return "Its reply was not ended with a newline."
    if unfinished:
        return "It began a line on stdout and never ended it."
    value = decode(wire, stray)
    if isinstance(value, list):
        return "It sent a list, not a map. (In Rust, use to_vec_named.)"
    if isinstance(value, dict):
        return "It sent a map with none of the string keys type, id and move."
    if stray:
        return (
            "Its stdout held no message. Text printed without a newline spoils the reply that "
            "follows it: print to stderr."
        )
    if idle:
        return "It sat idle: its output was probably not flushed, or it is waiting for something."
    return (
        "It was still computing, so it probably loops. If not, think for less time, and not "
        "during other players' turns."
    )


def drained_bank(move_ms: int) -> str:
    return (
        "Its earlier moves drained the bank, which is its spare time. Keep each move within "
        f"{move_ms:,} ms, or think for less time as the bank runs low."
    )


def how_to_allow_more(*, starting: bool) -> str:
    if starting:
        return "The limit can be raised with start_ms under [limits] in a tournament file."
    return "The limit can be raised with --move-ms, or move_ms under [limits] in a tournament file."


def for_entrant(text: str) -> str:
    """Without the advice that only an organiser can follow."""
    for starting in (True, False):
        text = text.replace(f" {how_to_allow_more(starting=starting)}", "")
    return text.replace(HOW_TO_INSTALL, "")


def too_big(memory_mb: int, programs: set[str], *, confined: bool = False) -> Fault:
    cause = "The limit is for all its processes together."
    if confined:
        cause += " In the sandbox, each file in /tmp or /dev/shm counts as 1 KB."
    if programs & {"java", "java.exe"}:
        cause += (
            " Java sizes its heap by the machine's memory, and lets garbage fill it: put "
            f"-Xmx{max(memory_mb // 2, 8)}m after java in its command."
        )
    return Fault("memory", f"held more than {memory_mb} MB of memory", cause=cause)


def refused_in_sandbox(stderr: str) -> str:
    """Advice for a sandboxed program whose last words are an error that the filter gives."""
    last_words = stderr[-2000:]
    if re.search("function not implemented|ENOSYS", last_words, re.IGNORECASE):
        return (
            "It may need a system call that the sandbox refuses, such as memfd_create, inotify, "
            "io_uring, keyrings or System V IPC. Use pipes, or files in /tmp or /dev/shm."
        )
    if re.search("address family not supported|EAFNOSUPPORT", last_words, re.IGNORECASE):
        return "The sandbox has no network, and allows only Unix and loopback sockets."
    return ""


def _is_utf16(line: bytes) -> bool:
    narrow = line.removeprefix(BOM_UTF16_LE).removeprefix(BOM_UTF16_BE).replace(b"\0", b"")
    return line.count(0) >= len(narrow) - 1 and any(
        is_message(decode(wire, narrow)) for wire in ENCODERS
    )


def _is_raw_msgpack(line: bytes) -> bool:
    try:
        return len(line) < 200 and is_message(msgpack.unpackb(line))
    except (ValueError, OverflowError, msgpack.UnpackException):
        return False
