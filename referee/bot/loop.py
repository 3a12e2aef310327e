"""A Python bot's side of the protocol."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` would cost every bot 6 ms, for `enum`
import builtins
import os
import sys

from referee.bot.view import Memory, View
from referee.protocol import ENCODERS, TRUSTING_DECODERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType

_INSTEAD = """\
run(choose) is for a bot's own file, which the referee starts, so it does nothing here.
To play your function from here:
    from referee import api
    api.duel(choose, "sample:keeper")
To try it on one position:
    from referee.bot import Game
    choose(Game.new().view())"""
_CALLS_SHOWN = 5


def run(choose: Callable[[View], str], *, reuse: bool = False) -> None:
    """Plays until the referee says goodbye, calling `choose` for each move.

    From here on, whatever the program prints goes to its log, so `print` is safe for debugging.
    `reuse` promises that `choose` keeps nothing from one match to the next, so that the referee
    may keep this process running.
    """
    if _at_a_prompt():
        print(_INSTEAD, file=sys.stderr)
        return
    if sys.stdin.isatty():
        sys.exit(f"This is a bot, for the referee to start. Try: referee check {sys.argv[0]}")
    if not callable(choose):
        sys.exit("Give run the function itself: write run(choose), and not run(choose()).")
    builtins.input = _no_input  # it would wait for ever, or swallow a message
    try:  # noqa: SIM105, since every bot would pay for importing contextlib
        _signal.signal(_signal.SIGINT, _say_where)
    except ValueError:  # only the main thread may set a handler
        pass
    replies = os.dup(1)
    os.dup2(2, 1)
    sys.stdout.flush()
    sys.stdout = sys.stderr  # line-buffered, so the last words of a killed bot are kept

    lines = sys.stdin.buffer
    first = lines.readline()
    if not first:
        return
    wire = "json" if first.startswith(b"{") else "msgpack"
    encode, decode = ENCODERS[wire], TRUSTING_DECODERS[wire]
    memory = Memory(decode(first))
    # The empty line ends anything half printed before `run` was called.
    ready = encode({"type": "ready", "reuse": True} if reuse else {"type": "ready"})
    os.write(replies, b"\n" + ready)
    for line in lines:
        message = decode(line)
        kind = message["type"]
        if kind == "turn":
            try:
                move = choose(View(memory, message))
            except Exception as error:
                # Start the traceback at the author's own function.
                error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
                sys.excepthook(type(error), error, error.__traceback__)
                sys.exit(1)
            if not isinstance(move, str):
                sys.exit(f"The bot's function must return one of view.legal, not {move!r:.200}")
            os.write(replies, encode({"id": message["id"], "move": str(move)}))
        elif kind == "hello":
            memory = Memory(message)
            os.write(replies, ready)
        elif kind == "bye":
            if not message.get("reuse"):
                return
            sys.stderr.flush()  # half a line belongs in this match's log


def _say_where(_: int, frame: FrameType | None) -> None:
    """The referee interrupts a bot whose time is up. A bare `except` would swallow an exception."""
    import traceback

    calls = [call for call in traceback.extract_stack(frame) if call.filename != __file__]
    where = "".join(traceback.format_list(calls[-_CALLS_SHOWN:]))
    # Not by `print`, which the bot may be in the middle of.
    os.write(
        2, f"\nIts time ran out here (most recent call last):\n{where}".encode(errors="replace")
    )
    os._exit(1)


def _at_a_prompt() -> bool:
    """In a notebook or an interactive session. IPython sets `ps1` even to run a bot's file."""
    in_a_file = hasattr(sys.modules["__main__"], "__file__")
    return hasattr(sys, "ps1") and ("ipykernel" in sys.modules or not in_a_file)


def _no_input(prompt: object = "", /) -> str:
    raise RuntimeError("nobody types to a bot, so remove input() and take what you need from view")
