"""Lends the terminal to a Python bot's `breakpoint()`, through the bot's environment."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from referee.host.sandbox import Sandbox

_FOLDER = Path(__file__).resolve().with_name("debugger")
_SANDBOXED = (
    "a sandboxed bot gets no terminal.\nIf you trust it, copy its files and give the copy to --into"
)
_NO_TERMINAL = "the referee's stdin is not a terminal. Run it in one"


@contextmanager
def debugging(sandbox: Sandbox | None) -> Iterator[Sandbox | None]:
    """Gives the sandbox to use. A bot with none inherits this process's environment."""
    if sandbox:
        yield _Explaining(sandbox.extra)
        return
    before = dict(os.environ)
    if before.get("PYTHONBREAKPOINT") != "0":
        os.environ.update(_hook(before) | _terminal())
    try:
        yield None
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update({name: before[name] for name in _hook(before) if name in before})


class _Explaining(Sandbox, frozen=True):
    def env(self) -> dict[str, str]:
        env = super().env()
        return env | _hook(env) | {"REFEREE_NO_DEBUGGER": _SANDBOXED}


def _hook(env: Mapping[str, str]) -> dict[str, str]:
    path = os.pathsep.join(filter(None, [env.get("PYTHONPATH"), str(_FOLDER)]))
    return {"PYTHONBREAKPOINT": "referee_debugger.start", "PYTHONPATH": path}


def _terminal() -> dict[str, str]:
    if not os.isatty(0):
        return {"REFEREE_NO_DEBUGGER": _NO_TERMINAL}
    # By its name, since a bot has a session of its own, in which /dev/tty is nothing.
    return {"REFEREE_TERMINAL": "CONIN$" if sys.platform == "win32" else os.ttyname(0)}
